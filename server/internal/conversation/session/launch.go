package session

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/rules/policy"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/storage/settings"
	"lanehand/server/proc"
	"lanehand/server/proc/sandbox"
	"lanehand/server/secret"
)

// ServerName is what agents call our MCP server.
const ServerName = "lanehand"

// launch is how to start an agent for a session as it is now.
type launch struct {
	agents.Launch
	// root names the shelf for a spare, and is "" if a spare would not serve another session.
	root string
	// key differs whenever a process that was started from one launch cannot serve the other.
	key string
	// tools differs with the tools on offer and the environment. An agent that can reload its conversation restarts for those.
	tools string
	terms terms
	// keyFrom is where the API key comes from, if we supply one.
	keyFrom string
}

// terms are what an agent's process was started under. They last as long as it does.
type terms struct {
	sandboxed, readOnly bool
	// judged is true when the agent's own judge has our rules.
	judged bool
	// asking keeps an unrestricted agent asking, so that deny rules can be applied.
	asking bool
	// guarded names the files that the sandbox keeps read-only because no snapshot holds them.
	guarded string
	network int
}

// contain reports whether the sandbox stands behind what we allow in a mode. What an agent's judge sends us, it doubts.
func (t terms) contain(mode ext.Mode, agent *agents.Agent) bool {
	return t.sandboxed && (t.readOnly || !mode.ReadOnly()) && t.stance(agent, mode) != agents.OwnJudge
}

// stance keeps the agent asking, so that we answer for it, unless a mode of its own does the job better.
func (t terms) stance(agent *agents.Agent, mode ext.Mode) agents.Stance {
	wanted := agents.Asking
	switch {
	case mode == ext.ModeUnrestricted && !t.asking:
		wanted = agents.Unrestricted
	case mode == ext.ModeAuto && t.judged:
		wanted = agents.OwnJudge
	case mode.ReadOnly() && !t.readOnly && agent.Profile().Support != agents.Tested:
		// We cannot count on it to ask, so with no read-only sandbox its own planning mode is a second guard.
		wanted = agents.ReadOnly
	}
	if agent.Supports(wanted) {
		return wanted
	}
	return agents.Asking
}

// launch reads the settings afresh, so that a change applies from the next turn.
func (s *Session) launch(ctx context.Context) (launch, error) {
	space, profile, err := s.profile()
	if err != nil {
		return launch{}, err
	}
	scope, loaded, mode := space.Scope, space.Settings, space.Policy.Mode()
	t := terms{sandboxed: space.Sandboxed(), asking: len(loaded.Permissions.Deny) > 0, guarded: guardedIn(space)}
	t.readOnly, t.network = t.sandboxed && mode.ReadOnly(), space.NetworkVersion()
	switch {
	case mode == ext.ModeChat:
		profile = profile.WithoutTools()
	// The rules also win over what the agent's own settings allow.
	case mode != ext.ModeUnrestricted || t.asking:
		profile, t.judged = profile.WithJudgeRules(policy.Watched(loaded.Permissions.Deny))
	}
	if s.Task() != "" {
		profile.Env = slices.Concat(profile.Env, profile.TaskEnv)
	}
	untrusted, err := s.checkAgentFiles(space, profile)
	if err != nil {
		return launch{}, err
	}
	selection := s.selection(loaded)
	learnSecrets(loaded, scope.Env)
	l := launch{
		Launch:  s.m.launchIn(space, profile),
		terms:   t,
		keyFrom: loaded.Agents[profile.ID].KeyFrom,
		key: fmt.Sprintf("%q %v", []any{
			profile.ID, loaded.Agents[profile.ID].KeyFrom, profile.Command, profile.Env, profile.SessionMeta, profile.Stances,
			scope.Dir, loaded.Sandbox.Writable, loaded.Sandbox.Readable, loaded.Sandbox.Env, space.SubmoduleLinks(), madeAt(scope.Root),
			space.Shared(), untrusted,
		}, t),
		tools: fmt.Sprint(s.m.Offer(ctx, selection, mode), scope.Env.Steady()),
	}
	if mode != ext.ModeChat && len(selection.Picks) == 0 && !selection.Manager {
		l.root = fmt.Sprint(scope.Root, t.readOnly)
	}
	return l, nil
}

// launchIn has an agent start under a workspace's policy, with what it needs beyond other commands.
func (m *Manager) launchIn(space workspace.Workspace, profile agents.Profile) agents.Launch {
	space.Installs = true
	profile.PrefersStdio = profile.PrefersStdio || space.Sandboxed() && sandbox.UsesRuntime(space.Env)
	return agents.Launch{Profile: profile, Dir: space.Dir, Env: space.Env, Wrap: func(cmd proc.Cmd) (proc.Cmd, error) {
		space := space
		if !space.Sandboxed() {
			return space.Wrap(cmd)
		}
		space.Guest = &workspace.Guest{Needs: profile.Needs(space.Env), Door: hashOf(cmd.Env.Get(ext.TokenVariable))}
		defer m.tend(space)
		return space.Wrap(cmd)
	}}
}

// checkAgentFiles returns the repository's settings for the agent that are not trusted. A sandbox hides them, and the
// user is told. Nothing else can keep the agent from running what they say.
func (s *Session) checkAgentFiles(space workspace.Workspace, profile agents.Profile) (untrusted []string, err error) {
	for _, path := range space.UntrustedAgentFiles() {
		if slices.ContainsFunc(profile.Sandbox.Project, func(name string) bool { return strings.HasSuffix(filepath.ToSlash(path), "/"+name) }) {
			untrusted = append(untrusted, filepath.ToSlash(path[len(space.Root)+1:]))
		}
	}
	if len(untrusted) == 0 {
		return nil, nil
	}
	text := fmt.Sprintf("%s would have %s run or allow something", prompt.Listed(untrusted), profile.Name)
	if !space.Sandboxed() {
		return nil, ext.Errorf(ext.Forbidden, "%s, and no sandbox can hide that here. Read it, and allow it with `lanehand trust`", text)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.untrusted != text {
		s.untrusted = text
		s.tell(ext.Notice{Level: ext.LevelWarning, Remedy: ext.RemedyTrust, Text: text + ", so it is hidden. Read it, and allow it with `lanehand trust`."})
	}
	return untrusted, nil
}

// learnSecrets takes in those of all MCP servers, since an agent can read the settings of one that it does not have.
func learnSecrets(loaded settings.Loaded, env proc.Env) {
	for _, server := range loaded.MCP {
		for _, values := range []map[string]string{server.Headers, server.Env} {
			for name, value := range values {
				secret.LearnSetting(name, value, env)
			}
		}
	}
}

// madeAt tells a worktree from an earlier one at its path, in whose deleted folder an agent may still be running.
func madeAt(root string) string {
	if link, err := os.Lstat(filepath.Join(root, ".git")); err == nil && !link.IsDir() {
		return link.ModTime().String()
	}
	return ""
}

// profile describes the session's agent, with the whole command that starts it.
func (s *Session) profile() (workspace.Workspace, agents.Profile, error) {
	space, err := s.Workspace()
	if err != nil {
		return space, agents.Profile{}, err
	}
	profile, err := ProfileOf(s.View().Agent, space.Settings, space.Scope)
	if err == nil {
		// Found here, since a relative path in the settings starts from the project, not from the session's folder.
		profile.Command, err = profile.Find(space.Env, space.Settings.ProjectDir)
	}
	return space, profile, setupError(err, space.Settings)
}

// servers are the MCP servers that the holder of a token gets.
func (m *Manager) servers(token string) []agents.MCPServer {
	self, _ := proc.Self()
	return []agents.MCPServer{{
		Name: ServerName, URL: m.ToolsURL, Token: token,
		Command: []string{self, "mcp"}, Env: []string{ext.TokenVariable + "=" + token},
	}}
}
