package session

import (
	"path/filepath"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/policy"
	"lanehand/server/internal/storage/settings"
	"lanehand/server/internal/storage/userdir"
	"lanehand/server/realpath"
)

// verdict reads the settings afresh, so that a new rule holds from the next request.
func (s *Session) verdict(r request) policy.Verdict {
	space, err := s.Workspace()
	if err != nil {
		return policy.Verdict{Outcome: policy.Deny, Why: "an error in the settings: " + err.Error()}
	}
	loaded, mode := space.Settings, space.Policy.Mode()
	s.mu.Lock()
	agent, terminal := s.link, s.record.Kind == ext.KindTerminal
	s.mu.Unlock()
	judge := policy.Judge{
		Mode: mode, Rules: s.rules(loaded), Root: space.Root, Project: loaded.ProjectDir,
		Home: realpath.Of(userdir.Home(space.Env)), Real: realpath.Of,
		Writable: space.FurtherWritable(), CommitMode: loaded.Commit.Mode,
	}
	regimen := s.Regimen()
	judge.Tested = regimen.End.Any() || regimen.Review.Any()
	for _, unkept := range space.Unkept() {
		judge.Unkept = append(judge.Unkept, filepath.Join(space.Root, string(unkept.Name)))
	}
	if r.agent == nil {
		_, missing := space.FindSandbox()
		judge.Contained = missing == nil
	} else if agent != nil && agent.Agent == r.agent {
		judge.Contained = agent.terms.contain(mode, r.agent)
	}
	if judge.Contained {
		judge.Writable = append(judge.Writable, realpath.Of(space.TempDir()))
	}
	verdict := judge.Decide(r.action)
	if terminal && verdict.Outcome == policy.Ask {
		// The user is at the agent's own interface, which has asked them.
		return policy.Verdict{Outcome: policy.Allow, Why: "the agent's own interface"}
	}
	return verdict
}

func (s *Session) rules(loaded settings.Loaded) policy.Rules {
	return policy.Rules(loaded.Permissions).With(s.m.Grants.For(s.id)...)
}
