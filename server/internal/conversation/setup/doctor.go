package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/rules/policy"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/settings"
	"lanehand/server/internal/storage/userdir"
	"lanehand/server/proc"
	"lanehand/server/proc/sandbox"
)

// Doctor checks all that a session with the named agent, or the default one, depends on.
func (m Machine) Doctor(ctx context.Context, name string) []ext.Check {
	checks := []ext.Check{m.checkGit(ctx)}
	loaded, err := settings.Load(m.Scope)
	if err != nil {
		return append(checks, ext.Check{Name: "settings", Level: ext.LevelError, Detail: err.Error(), Next: "Correct that line; no agent starts until then."})
	}
	checks = append(checks, m.checkSettings(loaded), m.checkSandbox(loaded))
	a, err := m.agent(name)
	if err != nil {
		return append(checks, fault("agent", err.Error()))
	}
	command, err := a.Find(m.Env, loaded.ProjectDir)
	if err != nil {
		return append(checks, fault("agent", err.Error()))
	}
	checks = append(checks, fine("agent", a.Name+": "+strings.Join(command, " ")))
	// Some agents also come as a program that needs no Node.js, and npm puts the others in node_modules.
	if program, _ := filepath.EvalSymlinks(command[0]); a.Node > 0 && strings.Contains(program, "node_modules") {
		checks = append(checks, m.checkNode(ctx, a.Name, a.Node))
	}
	checks = append(checks, m.checkSession(ctx, a))
	if program := a.Registered(m.Env, session.ServerName); program != "" {
		checks = append(checks, m.checkRegistration(a, program))
	}
	return checks
}

func fine(name, detail string) ext.Check {
	return ext.Check{Name: name, Level: ext.LevelInfo, Detail: detail}
}

// fault takes a message that ends with the next step, on a line or in a sentence of its own.
func fault(name, message string) ext.Check {
	at := strings.LastIndex(message, "\n")
	if at < 0 {
		at = strings.LastIndex(message, ". ") + 1
	}
	if at <= 0 {
		return ext.Check{Name: name, Level: ext.LevelError, Detail: message, Next: "Run `lanehand setup`.", Remedy: ext.RemedySetup}
	}
	return ext.Check{Name: name, Level: ext.LevelError, Detail: message[:at], Next: message[at+1:], Remedy: ext.RemedySetup}
}

func (m Machine) version(ctx context.Context, program string) (string, error) {
	out, err := proc.Output(ctx, proc.Cmd{Argv: []string{program, "--version"}, Env: m.Env})
	return strings.TrimSpace(string(out)), err
}

func (m Machine) checkGit(ctx context.Context) ext.Check {
	version, err := git.Version(ctx, m.Env)
	if err != nil {
		why, next, _ := strings.Cut(err.Error(), "; ")
		return ext.Check{Name: "git", Level: ext.LevelError, Detail: why, Next: cmp.Or(next, "Install git, and put it on PATH.")}
	}
	return fine("git", version)
}

func (m Machine) checkSettings(loaded settings.Loaded) ext.Check {
	for _, notice := range loaded.Notices() {
		return ext.Check{Name: "settings", Level: ext.LevelWarning, Detail: notice.Text, Next: "Run `lanehand trust`.", Remedy: ext.RemedyTrust}
	}
	return fine("settings", "valid; yours go in "+m.UserFile())
}

// checkSandbox says what holds, and gives the remedy for the first thing that does not.
func (m Machine) checkSandbox(loaded settings.Loaded) ext.Check {
	weak := func(err error, otherwise string) ext.Check {
		at := strings.LastIndex(err.Error(), "; ")
		if at < 0 {
			return ext.Check{Name: "sandbox", Level: ext.LevelWarning, Detail: err.Error(), Next: otherwise}
		}
		return ext.Check{Name: "sandbox", Level: ext.LevelWarning, Detail: err.Error()[:at], Next: err.Error()[at+2:]}
	}
	if !loaded.Sandbox.Enabled {
		return weak(errors.New("your settings turn it off"), "Remove `enabled = false` under [sandbox].")
	}
	backend, err := sandbox.Find(m.Env, userdir.Sandbox(m.Env))
	if err != nil {
		return weak(err, "Agents ask more often without it, and have all your rights.")
	}
	box, isBubblewrap := backend.(*sandbox.Bubblewrap)
	if !isBubblewrap {
		return fine("sandbox", "sandbox-runtime confines writes, secrets and the network beyond this machine. Loopback ports are open, and git is read-only")
	}
	if err := box.Nests(); err != nil {
		return weak(err, "")
	}
	if err := box.CanLayer(filepath.Join(userdir.Data(m.Env), "layers")); err != nil {
		return weak(fmt.Errorf("agents' git is read-only, caches start empty, and agents can add to their own folders (%w)", err),
			"This needs Linux 5.11, and XDG_DATA_HOME on a local disk that is no overlay itself.")
	}
	if !box.HidesProcesses() {
		return weak(errors.New("agents can see your other processes, and read their variables"), "Run the container with its /proc unmasked.")
	}
	if slices.Contains(loaded.Sandbox.Network, policy.AllHosts) {
		return weak(errors.New("your settings give agents your whole network"), `List hosts in place of "*" under [sandbox] network.`)
	}
	return fine("sandbox", box.Path()+" confines writes, secrets, sockets, processes and the network")
}

const getNode = "Install a current Node.js from https://nodejs.org, and put it on PATH."

func (m Machine) checkNode(ctx context.Context, user string, oldest int) ext.Check {
	version, err := m.version(ctx, "node")
	if err != nil {
		version = "none"
	}
	var major int
	if _, _ = fmt.Sscanf(version, "v%d", &major); major < oldest {
		detail := fmt.Sprintf("%s needs Node.js %d or later, and PATH has %s", user, oldest, version)
		return ext.Check{Name: "node", Level: ext.LevelError, Detail: detail, Next: getNode}
	}
	return fine("node", version)
}

func (m Machine) checkSession(ctx context.Context, a agent) ext.Check {
	ready, err := m.Check(ctx, a.ID)
	switch {
	case err != nil:
		return fault("session", err.Error())
	case ready.Ready:
		return fine("session", strings.TrimSpace(a.Name+" "+ready.Version)+" starts and opens a session")
	case ready.SignedOut:
		return fault("sign-in", ready.Problem)
	}
	// The usual next step is to come here.
	broken := fault("session", ready.Problem)
	broken.Next = fmt.Sprintf("Mend what it reports, or install it again; `lanehand setup --agent %s --path PROGRAM` picks another copy.", a.ID)
	return broken
}

func (m Machine) checkRegistration(a agent, program string) ext.Check {
	file := a.RegistryFile(m.Env)
	if _, err := m.Env.LookPath(program, ""); err != nil {
		return ext.Check{
			Name: "mcp", Level: ext.LevelWarning, Detail: fmt.Sprintf("%s names %s, which is gone", file, program),
			Next: fmt.Sprintf("Run `lanehand setup --agent %s --register`.", a.ID),
		}
	}
	return fine("mcp", "`lanehand mcp` is registered in "+file)
}
