package session

import (
	"os"
	"path/filepath"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/policy"
	"lanehand/server/internal/storage/settings"
	"lanehand/server/internal/storage/userdir"
	"lanehand/server/proc/sandbox"
)

// verdict reads the settings afresh, so that a new rule holds from the next request.
func (s *Session) verdict(r request) policy.Verdict {
	scope, mode := s.Scope(), s.Mode()
	loaded, err := settings.Load(scope)
	if err != nil {
		return policy.Verdict{Outcome: policy.Deny, Why: "an error in the settings: " + err.Error()}
	}
	s.mu.Lock()
	agent, working, terminal := s.link, s.running != nil, s.record.Kind == ext.KindTerminal
	s.mu.Unlock()
	judge := policy.Judge{
		Mode: mode, Rules: s.rules(loaded), Root: scope.Root, Project: loaded.ProjectDir, Home: realPath(userdir.Home(scope.Env)), Real: realPath,
		Writable: furtherWritable(loaded, scope), CommitMode: loaded.Commit.Mode,
	}
	if r.agent == nil {
		_, missing := findSandbox(loaded, scope.Env)
		judge.Contained = missing == nil
	} else if agent != nil && agent.Agent == r.agent {
		judge.Contained = agent.terms.contain(mode, r.agent)
	}
	if judge.Contained {
		judge.Writable = append(judge.Writable, sandbox.Temp)
	}
	verdict := judge.Decide(r.action)
	switch {
	case terminal && verdict.Outcome == policy.Ask:
		// The user is at the agent's own interface, which has asked them.
		return policy.Verdict{Outcome: policy.Allow, Why: "the agent's own interface"}
	case !terminal && !working && r.action.Kind != policy.Read:
		// No snapshot would record what it did.
		return policy.Verdict{Outcome: policy.Deny, Why: "the end of the turn"}
	}
	return verdict
}

func (s *Session) rules(loaded settings.Loaded) policy.Rules {
	return policy.Rules(loaded.Permissions).With(s.m.Grants.For(s.id)...)
}

const (
	maxLinks = 40
	// maxPath is more than any system can open.
	maxPath = 4096
)

// realPath is where a write to path would land. Unlike EvalSymlinks it takes files that do not exist yet, and links to them.
func realPath(path string) string {
	links := 0
	var resolve func(string) string
	resolve = func(path string) string {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return resolved
		}
		folder, name := filepath.Split(strings.TrimRight(filepath.FromSlash(path), string(filepath.Separator)))
		if folder == "" || name == "" || len(path) > maxPath {
			return filepath.Clean(path)
		}
		folder = resolve(folder)
		target, err := os.Readlink(filepath.Join(folder, name))
		if err != nil || links == maxLinks {
			return filepath.Join(folder, name)
		}
		if links++; !filepath.IsAbs(target) {
			target = folder + string(filepath.Separator) + target
		}
		return resolve(target)
	}
	return resolve(path)
}
