package session

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/policy"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/storage/apikey"
	"lanehand/server/internal/storage/settings"
	"lanehand/server/internal/storage/userdir"
	"lanehand/server/proc"
)

// terminalLaunch builds the command for the agent's own interface: in the sandbox, with our tools, rules and instructions.
func (s *Session) terminalLaunch(ctx context.Context) (ext.TerminalLaunch, error) {
	space, err := s.Workspace()
	if err != nil {
		return ext.TerminalLaunch{}, err
	}
	scope, loaded, mode := space.Scope, space.Settings, space.Policy.Mode()
	if mode == ext.ModeChat {
		return ext.TerminalLaunch{}, errNoChat
	}
	profile, err := ProfileOf(s.View().Agent, loaded, scope)
	if err != nil {
		return ext.TerminalLaunch{}, setupError(err, loaded)
	}
	env, keyless := apikey.Supply(scope.Env, profile, loaded.Agents[profile.ID].KeyFrom)
	opening, unwritten := s.opening(loaded, mode)
	if err := errors.Join(keyless, unwritten); err != nil {
		return ext.TerminalLaunch{}, err
	}
	learnSecrets(loaded, scope.Env)
	untrusted, err := s.checkAgentFiles(space, profile)
	if err != nil {
		return ext.TerminalLaunch{}, err
	}
	launch := s.m.launchIn(space, profile)
	launch.Env = env
	notices := append(loaded.Notices(), terminalGaps(profile, env, space.Sandboxed(), opening)...)
	if len(untrusted) > 0 {
		notices = append(notices, warning("%s is hidden from %s until you run `lanehand trust`.", prompt.Listed(untrusted), profile.Name))
	}
	if again, err := s.findConversation(ctx, launch, &opening); err != nil {
		return ext.TerminalLaunch{}, err
	} else if again && opening.Resume == "" {
		notices = append(notices, warning("%s has no earlier conversation for %s, so it starts a new one.", profile.Name, s.id))
	}

	token, _ := s.m.issue(s, ext.Caller{})
	launch.Env = env.With(ext.TokenVariable + "=" + token)
	cmd, err := agents.TerminalCommand(launch, opening)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		err = s.keepToken(ctx, hashOf(token))
	}
	if err != nil {
		s.m.revoke(token)
		return ext.TerminalLaunch{}, setupError(err, loaded)
	}
	return ext.TerminalLaunch{Session: s.id, Argv: cmd.Argv, Dir: cmd.Dir, Env: cmd.Env, Notices: notices}, nil
}

// findConversation fills in the conversation to start or to resume, and says whether the session was opened before.
func (s *Session) findConversation(ctx context.Context, launch agents.Launch, opening *agents.Opening) (again bool, err error) {
	s.mu.Lock()
	r := s.record
	s.mu.Unlock()
	if again, opening.Mark = r.AgentSession != "", r.AgentSession; again {
		opening.Resume = launch.Profile.FindConversation(launch.Env, r.AgentSession, time.Unix(r.Opened, 0))
	} else if opening.Mark, err = agents.NewConversation(ctx, launch); err != nil {
		return false, err
	} else {
		// Some file systems round a file's time down.
		r.Opened = time.Now().Add(-time.Minute).Unix()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return again, s.save(ctx, "terminal/open", func(next *record) { next.AgentSession, next.Opened, next.Closed = opening.Mark, r.Opened, false })
}

var terminalStances = map[ext.Mode]agents.Stance{
	ext.ModePlan: agents.ReadOnly, ext.ModeManual: agents.Asking, ext.ModeAsk: agents.Asking,
	ext.ModeAuto: agents.OwnJudge, ext.ModeUnrestricted: agents.Unrestricted,
}

func (s *Session) opening(loaded settings.Loaded, mode ext.Mode) (agents.Opening, error) {
	self, err := os.Executable()
	instructions := strings.Join(strings.Fields(prompt.Render("terminal", s.Regimen())), " ")
	opening := agents.Opening{
		Stance: terminalStances[mode], Rules: terminalRules(s.rules(loaded), loaded.ProjectDir, mode),
		Tools: []string{self, "mcp"}, Variables: []string{ext.TokenVariable, "XDG_DATA_HOME"},
		Instructions:     instructions,
		InstructionsFile: filepath.Join(userdir.Data(s.Scope().Env), "instructions", hashOf(instructions)[:12], "lanehand.instructions.md"),
	}
	return opening, errors.Join(err,
		os.MkdirAll(filepath.Dir(opening.InstructionsFile), 0o755),
		os.WriteFile(opening.InstructionsFile, []byte(opening.Instructions+"\n"), 0o644))
}

func terminalRules(rules policy.Rules, project string, mode ext.Mode) agents.Rules {
	watched, files := policy.Watched(rules.Deny)
	given := agents.Rules{DenyCommands: rules.Deny, DenyFiles: files}
	if mode != ext.ModeUnrestricted {
		given.AskCommands = watched
	}
	if mode != ext.ModeAsk && mode != ext.ModeAuto {
		return given
	}
	given.AllowCommands = rules.Commands
	for _, glob := range rules.Edit {
		if !strings.HasPrefix(glob, "/") && !strings.HasPrefix(glob, "~/") {
			glob = filepath.ToSlash(project) + "/" + glob
		}
		if strings.HasPrefix(glob, "/") {
			glob = "/" + glob
		}
		given.AllowFiles = append(given.AllowFiles, glob)
	}
	return given
}

// terminalGaps says what we cannot enforce or supply, since we do not answer for an agent in its own interface.
func terminalGaps(profile agents.Profile, env proc.Env, sandboxed bool, opening agents.Opening) (gaps []ext.Notice) {
	if len(opening.DenyCommands) > 0 && !profile.Terminal.TakesRules {
		gaps = append(gaps, warning("%s's own interface cannot be given your deny rules. Check each request that it shows you.", profile.Name))
	}
	if opening.Stance == agents.ReadOnly && !sandboxed {
		gaps = append(gaps, warning("With no sandbox, only %s itself keeps this plan from changing files; `lanehand doctor` says why there is none.", profile.Name))
	}
	if !profile.Terminal.TakesTools && profile.Registered(env, ServerName) == "" {
		gaps = append(gaps, warning("%s gets Lanehand's tools only after `lanehand setup --agent %s --register`.", profile.Name, profile.ID))
	}
	return gaps
}

func warning(format string, args ...any) ext.Notice {
	return ext.Notice{Level: ext.LevelWarning, Text: fmt.Sprintf(format, args...)}
}
