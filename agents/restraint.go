package agents

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// NoTools is what to add to an agent's start so that it offers its model no tools.
type NoTools struct {
	Args, Env []string
	// Modes replaces those of the Asking stance.
	Modes       []string
	SessionMeta string `toml:"session_meta"`
}

// WithoutTools returns the profile of an agent that only talks, as far as it can be made to. Command must be set.
func (p Profile) WithoutTools() Profile {
	p.Command, p.Env = slices.Concat(p.Command, p.NoTools.Args), slices.Concat(p.Env, p.NoTools.Env)
	p.SessionMeta = cmp.Or(p.NoTools.SessionMeta, p.SessionMeta)
	if len(p.NoTools.Modes) > 0 {
		p.Stances = map[Stance]Native{Asking: {Modes: p.NoTools.Modes}}
	}
	return p
}

// Judge says how to tell an agent's own judge what it must leave to us.
type Judge struct {
	// SessionMeta has {rules} where a JSON list of rules goes. Command and File are the forms of a rule, around {}.
	SessionMeta   string `toml:"session_meta"`
	Command, File string
	// Failed matches the piece of an answer which says that the judge cannot work, as behind a gateway.
	Failed []Pattern
}

// WithJudgeRules returns a profile whose judge asks about these commands and files, in which "*" is any text.
// It is false if the agent has no way to be told.
func (p Profile) WithJudgeRules(commands, files []string) (Profile, bool) {
	if p.Judge.SessionMeta == "" {
		return p, false
	}
	var rules []string
	for _, command := range commands {
		rules = append(rules, strings.Replace(p.Judge.Command, "{}", command, 1))
	}
	for _, file := range files {
		rules = append(rules, strings.Replace(p.Judge.File, "{}", file, 1))
	}
	list, _ := json.Marshal(rules)
	p.SessionMeta = strings.Replace(p.Judge.SessionMeta, "{rules}", string(list), 1)
	return p, true
}

// dropJudge has the agent ask us from now on.
func (a *Agent) dropJudge() []Event {
	s := &a.session
	s.unjudged = true
	if s.stance == OwnJudge {
		s.stance, s.settled = Asking, false
	}
	notice := a.profile.Name + "'s own judge does not work with this account or gateway, so Lanehand's rules for auto mode take over."
	return []Event{Notice(notice), ModeChange{Mode: s.modes.current}}
}

// CanLoad tells whether another process of the agent could go on with the conversation.
func (a *Agent) CanLoad() bool { return a.hello.Get("agentCapabilities.loadSession").Bool() }
