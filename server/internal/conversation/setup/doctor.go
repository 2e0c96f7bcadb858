package setup

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/settings"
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
		checks = append(checks, m.checkNode(ctx, a))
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

func (m Machine) checkSandbox(loaded settings.Loaded) ext.Check {
	if !loaded.Sandbox.Enabled {
		return ext.Check{Name: "sandbox", Level: ext.LevelWarning, Detail: "your settings turn it off", Next: "Remove `enabled = false` under [sandbox]."}
	}
	bwrap, err := sandbox.Find(m.Env)
	if err != nil {
		why, next, _ := strings.Cut(err.Error(), "; ")
		return ext.Check{Name: "sandbox", Level: ext.LevelWarning, Detail: why, Next: cmp.Or(next, "Agents ask more often without it; nothing else is needed.")}
	}
	return fine("sandbox", string(bwrap))
}

const getNode = "Install a current Node.js from https://nodejs.org, and put it on PATH."

func (m Machine) checkNode(ctx context.Context, a agent) ext.Check {
	version, err := m.version(ctx, "node")
	if err != nil {
		version = "none"
	}
	var major int
	if _, _ = fmt.Sscanf(version, "v%d", &major); major < a.Node {
		detail := fmt.Sprintf("%s needs Node.js %d or later, and PATH has %s", a.Name, a.Node, version)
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
