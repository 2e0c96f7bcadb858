package agents

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"lanehand/server/proc"
)

// Find returns the argv that starts the agent, looking on env's PATH and then in the usual install folders.
// A relative path in the user's own command is taken from dir. The error is ErrNotFound.
func (p Profile) Find(env proc.Env, dir string) ([]string, error) {
	programs, args := p.Programs, p.Arguments()
	if len(p.Command) > 0 {
		programs, args = []string{cmp.Or(Expand(p.Command[0], env), p.Command[0])}, p.Command[1:]
	}
	path, err := p.locate(programs, env, dir)
	if err != nil {
		return nil, err
	}
	return append([]string{path}, args...), nil
}

// Arguments lists what makes the agent's program speak ACP on this system.
func (p Profile) Arguments() []string { return slices.Concat(p.Args, p.SystemArgs[runtime.GOOS]) }

func (p Profile) locate(programs []string, env proc.Env, dir string) (string, error) {
	folders := append(filepath.SplitList(env.Get("PATH")), filepath.Join(p.InstallFolder(env), "node_modules", ".bin"))
	for _, folder := range p.Folders {
		// Version managers keep a folder for each version, and the last is most likely the newest.
		matches, _ := filepath.Glob(Expand(folder, env))
		slices.Reverse(matches)
		folders = append(folders, matches...)
	}
	wider := env.With("PATH=" + strings.Join(folders, string(os.PathListSeparator)))
	for _, program := range programs {
		if path, err := wider.LookPath(program, dir); err == nil {
			return path, nil
		}
	}
	if filepath.Base(programs[0]) != programs[0] {
		return "", p.failure(ErrNotFound, fmt.Sprintf("was not found: %s is missing or not executable", programs[0]))
	}
	return "", p.failure(ErrNotFound, fmt.Sprintf("was not found: %s is neither on PATH nor in the usual install folders", programs[0]))
}

// Detect returns the first known agent that is installed. The error is ErrNotFound.
func Detect(env proc.Env) (Profile, error) {
	return detect(func(p Profile) ([]string, error) { return p.Find(env, "") })
}

func detect(find func(Profile) ([]string, error)) (Profile, error) {
	for _, profile := range Profiles() {
		if _, err := find(profile); err == nil {
			return profile, nil
		}
	}
	return Profile{}, &Error{
		Kind: ErrNotFound, Agent: "No coding agent", Cause: "was found on PATH or in the usual install folders",
		Next: "Run `lanehand setup` to install or pick one.",
	}
}

// InstallFolder is where Lanehand installs the agent's Package for the user.
func (p Profile) InstallFolder(env proc.Env) string {
	return Expand("$XDG_DATA_HOME/lanehand/agents/"+p.ID, env)
}

// defaultFolders gives the folders that variables stand for when they are not set.
var defaultFolders = map[string]string{
	"XDG_CONFIG_HOME": "~/.config", "XDG_DATA_HOME": "~/.local/share", "XDG_STATE_HOME": "~/.local/state", "XDG_CACHE_HOME": "~/.cache",
	"CLAUDE_CONFIG_DIR": "~/.claude", "CODEX_HOME": "~/.codex", "COPILOT_HOME": "~/.copilot",
	"NPM_CONFIG_PREFIX": "/usr/local", "HOMEBREW_PREFIX": "/opt/homebrew",
}

// Expand resolves a path that starts with "~/" or "$VARIABLE". It is "" if that is unset and has no default.
func Expand(path string, env proc.Env) string {
	head, rest, _ := strings.Cut(path, "/")
	switch {
	case head == "~" && runtime.GOOS == "windows":
		head = env.Get("USERPROFILE")
	case head == "~":
		head = env.Get("HOME")
	case strings.HasPrefix(head, "$"):
		head = cmp.Or(env.Get(head[1:]), Expand(defaultFolders[head[1:]], env))
	default:
		return path
	}
	if head == "" {
		return ""
	}
	return filepath.Join(head, rest)
}

func (p Profile) installAdvice() string {
	switch {
	case len(p.Command) > 0:
		return fmt.Sprintf("Correct the command under [agents.%s] in your settings, or run `lanehand setup`.", p.ID)
	case p.Package != "":
		return fmt.Sprintf("Run `lanehand setup --agent %s --install` to install %s.", p.ID, p.Package)
	}
	return p.Install
}
