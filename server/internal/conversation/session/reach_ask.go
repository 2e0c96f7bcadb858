package session

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/rules/policy"
	"lanehand/server/internal/rules/prompt"
)

// maxAsks keeps a command that tries many hosts from burying the user.
const maxAsks = 10

// askToReach waits for the user, until the session's turn or its agent ends. s is nil for a command that has no session.
func (m *Manager) askToReach(r *reach, s *Session, visit workspace.Visit, withSignIn bool) {
	rule := policy.Rule{Verb: policy.ReachHost, Pattern: policy.HostRule(visit.Address)}
	question := reachQuestion(rule, withSignIn)
	ctx, cancel := context.WithTimeout(m.ctx, answerLasts)
	defer cancel()
	if s == nil && visit.Space.Guest != nil {
		r.by = "Lanehand, as the agent has no conversation yet"
		return
	}
	if s != nil && s.asks.Load() >= maxAsks {
		r.by = fmt.Sprintf("Lanehand, as %d questions wait already", maxAsks)
		return
	}
	if s != nil {
		var done func()
		ctx, done = s.whileAtWork(ctx)
		defer done()
		question.Session, question.Task = s.id, s.Task()
		question.Options = slices.Insert(question.Options, 1, ext.Option{Reply: ext.ReplyAlways, Label: "Allow for this session", Rules: []string{rule.String()}})
		defer s.waitOnUser(rule.String())()
	}
	answer, err := m.Questions.AskAnd(ctx, question, func(ctx context.Context, answer ext.Answer) error {
		if holder, lasts := map[ext.Reply]string{ext.ReplyAlways: question.Session, ext.ReplyProject: ""}[answer.Reply]; lasts {
			defer ext.SettingsChanged.Publish(m.Events, ext.None{})
			return m.Grants.Add(ctx, holder, []policy.Rule{rule})
		}
		return nil
	})
	if err != nil {
		r.by = "the end of the turn"
		return
	}
	r.ruling = ruling{allowed: answer.Reply != ext.ReplyDeny, by: byUser, reason: strings.TrimSpace(answer.Text)}
	// A name that a command has made up must not lead to this machine because it looked harmless.
	r.named, r.signIn = policy.IsLocal(visit.Address) || policy.IsNumeric(visit.Address) || withSignIn, withSignIn && r.allowed
	r.made, r.ends = time.Now(), time.Now().Add(answerLasts)
	if answer.Reply == ext.ReplyAlways || answer.Reply == ext.ReplyProject {
		r.remembered, r.ends = "remembered: "+rule.String(), time.Now().Add(ruleLasts)
	} else if r.allowed {
		m.reaches.allowOnce(reachKey{root: visit.Space.Root, address: visit.Address}, r.ends)
	}
	if err := visit.Space.Regrant(); err != nil {
		m.Log.Warn("cannot pass a grant on to the sandbox", zap.Error(err))
	}
}

func (all *reaches) allowOnce(key reachKey, ends time.Time) {
	all.mu.Lock()
	defer all.mu.Unlock()
	maps.DeleteFunc(all.once, func(_ reachKey, ends time.Time) bool { return time.Now().After(ends) })
	all.once[key] = ends
}

func reachQuestion(rule policy.Rule, withSignIn bool) ext.Question {
	text, why := "A command in the sandbox asks to reach "+rule.Pattern, "it is neither the agent's model nor a package registry"
	if policy.IsLocal(rule.Pattern) {
		why = "that is a service on your machine"
	}
	if withSignIn {
		text, why = text+", with your sign-in for it", "it is a private registry, and the agent could then read that sign-in"
	}
	return ext.Question{
		Kind: ext.AskPermission, Text: text, Why: why,
		Tool: &ext.ToolCall{Name: "network", Title: rule.String(), Kind: string(agents.KindFetch), Status: ext.ToolPending},
		Options: []ext.Option{
			{Reply: ext.ReplyAllow, Label: "Allow"},
			{Reply: ext.ReplyProject, Label: "Allow in this project", Rules: []string{rule.String()}},
			{Reply: ext.ReplyDeny, Label: "Deny"},
		},
	}
}

// whileAtWork returns the context of the running turn, in which a person is never timed out, or else the given one.
func (s *Session) whileAtWork(otherwise context.Context) (ctx context.Context, done func()) {
	ctx = otherwise
	s.duringTurn(func(t *Turn) { ctx = t.ctx })
	return context.WithCancel(ctx)
}

// reachNews is what an agent is told of a host that its commands failed to reach.
type reachNews struct {
	Host, Reason string
	Allowed      bool
}

// newsOfReaches waits for the answers that the session's commands have raised. Most tools show nothing of a proxy's
// reasons, so it returns a prompt that gives them, or "".
func (s *Session) newsOfReaches(ctx context.Context) string {
	all := &s.m.reaches
	all.mu.Lock()
	reaches := maps.Clone(all.all)
	all.mu.Unlock()
	var news []reachNews
	for key, r := range reaches {
		if key.session != s.id {
			continue
		}
		waited := !r.isSettled()
		select {
		case <-r.settled:
		case <-ctx.Done():
			return ""
		}
		all.mu.Lock()
		if r.by == byUser && (r.missed || waited) && !r.told {
			r.told = true
			news = append(news, reachNews{policy.HostRule(key.address), r.reason, r.allowed})
		}
		all.mu.Unlock()
	}
	if len(news) == 0 {
		return ""
	}
	slices.SortFunc(news, func(a, b reachNews) int { return strings.Compare(a.Host, b.Host) })
	return prompt.Render("reached", news)
}
