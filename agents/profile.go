package agents

import (
	"bytes"
	"embed"
	"fmt"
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
	// Command is the user's own argv, which replaces Programs and Args.
	Command []string `toml:"-"`
	// Folders lists where to look after PATH. See Expand for how they are written.
	Folders []string
	// Env holds NAME=value entries that the agent is started with.
	Env []string
	// Package is the npm package, at the version that we test, that provides the program; Install is for the others.
	Package, Install string
	// KeyVariable is the variable from which the agent takes an API key.
	KeyVariable string `toml:"key_variable"`
	// State lists the folders that the agent must be able to write to.
	State []string

	Stances map[Stance]Native
	// Compact is the slash command that shortens a conversation.
	Compact     string
	Tools       Tools
	Permissions Permissions
	Usage       Metering
	Failures    Failures
}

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
	profile.overlay(id)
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
