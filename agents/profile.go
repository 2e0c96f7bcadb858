package agents

import (
	"bytes"
	"embed"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Profile is all that sets one agent apart. The known ones are the files in profiles/, each laid over generic.toml.
type Profile struct {
	ID      string `toml:"-"`
	Name    string
	Support Support

	// Programs lists the names that the agent's ACP program goes by, and Args makes it speak ACP.
	Programs, Args []string
	// SystemArgs adds to Args on one operating system.
	SystemArgs map[string][]string `toml:"system_args"`
	// Command is the user's own argv, which replaces Programs and Args.
	Command []string `toml:"-"`
	// Folders lists where to look after PATH. See Expand for how they are written.
	Folders []string
	// Env holds NAME=value entries that the agent is started with.
	Env []string
	// TaskEnv adds to that for a task, whose work must be over when its turn is.
	TaskEnv []string `toml:"task_env"`
	// Package is the npm package, at the version that we test, that provides the program; Install is for the others.
	Package, Install string
	// Node is the oldest major version of Node.js that runs the package, if it needs one.
	Node int
	Key  Key
	// SignIn gives the program's arguments for sign-in methods that need a terminal and say so only in words.
	SignIn map[string][]string `toml:"sign_in"`
	// State lists the folders that the agent must be able to write to.
	State   []string
	Sandbox Confinement

	Stances map[Stance]Native
	NoTools NoTools `toml:"no_tools"`
	Judge   Judge
	// Gaps says, by the name of a Lanehand mode, what the agent can do in it beyond what the mode allows.
	Gaps map[string]string
	// Compact is the slash command that shortens a conversation.
	Compact     string
	Tools       Tools
	Permissions Permissions
	Usage       Scope
	// Chatter and Notices match pieces of the answer that the model did not write: to drop, and to show as a Notice.
	Chatter, Notices []Pattern
	// Extensions is keyed by method.
	Extensions map[string]Extension
	// PrefersStdio gives it MCP servers by command, though it speaks HTTP.
	PrefersStdio bool `toml:"prefers_stdio"`
	// SessionMeta is the JSON for _meta when a session is opened.
	SessionMeta string `toml:"session_meta"`
	Terminal    Terminal
	Registry    Registry
	Failures    Failures
}

// Pattern is a regular expression in a profile.
type Pattern = *regexp.Regexp

// Support is how a profile was checked.
type Support string

// The levels of support.
const (
	// Tested profiles pass the conformance suite with the real program.
	Tested Support = "tested"
	// Documented profiles follow the maker's documentation, and were tried only against scripted replies.
	Documented Support = "documented"
	// Unknown is an agent that we know only by the user's command.
	Unknown Support = "unknown"
)

//go:embed profiles/*.toml
var profileFiles embed.FS

// knownIDs is in the order in which an agent is picked for a user who has chosen none.
var knownIDs = []string{"claude", "codex", "antigravity", "copilot", "cursor", "goose", "opencode", "gemini", "qwen"}

// Profiles lists the known agents, in order of preference.
func Profiles() []Profile {
	profiles := make([]Profile, len(knownIDs))
	for i, id := range knownIDs {
		profiles[i], _ = Lookup(id)
	}
	return profiles
}

// Lookup returns a known agent's profile.
func Lookup(id string) (Profile, bool) {
	if !slices.Contains(knownIDs, id) {
		return Profile{}, false
	}
	profile := Profile{ID: id}
	profile.overlay("generic")
	// The generic stances are guesses, which a known agent has no need of.
	profile.Stances = nil
	common := profile.Failures
	profile.Failures = Failures{}
	profile.overlay(id)
	profile.Failures = common.with(profile.Failures)
	return profile, true
}

// Resolve returns the profile for an agent's name and the command, if any, that the settings give it.
func Resolve(name string, command []string) (Profile, error) {
	profile, known := Lookup(name)
	if !known && len(command) == 0 {
		return Profile{}, &Error{
			Kind: ErrNotFound, Agent: fmt.Sprintf("%q", name), Cause: "is not a known agent",
			Next: fmt.Sprintf("Choose one of %s, or give its command under [agents.%s] in your settings.", strings.Join(knownIDs, ", "), name),
		}
	}
	if !known {
		profile = Profile{ID: name, Name: name}
		profile.overlay("generic")
	}
	profile.Command = command
	return profile, nil
}

// overlay panics on a bad file: the files are compiled in, and the tests read each of them.
func (p *Profile) overlay(name string) {
	text, err := profileFiles.ReadFile("profiles/" + name + ".toml")
	if err == nil {
		err = toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(p)
	}
	if err != nil {
		panic(fmt.Errorf("profile %s: %w", name, err))
	}
}
