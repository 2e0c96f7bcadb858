package session

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/toolbox"
	"lanehand/server/internal/rules/policy"
	"lanehand/server/internal/rules/prompt"
)

var actionKinds = map[agents.Kind]policy.Kind{
	agents.KindRead: policy.Read, agents.KindEdit: policy.Edit, agents.KindExecute: policy.Run, agents.KindFetch: policy.Fetch,
	agents.KindMCP: policy.Call, agents.KindSwitchMode: policy.LeaveMode,
}

// Permit implements agents.Handler.
func (l *listener) Permit(ctx context.Context, asked agents.Permission) agents.Decision {
	s := l.session
	if tool, ours := s.ownTool(ctx, asked); ours {
		s.settleAhead(ctx, tool, asked)
		return agents.Allow
	}
	r := request{action: actionOf(asked, s.Scope().Dir), card: l.cards.of(asked.ToolCall), agent: l.agent, call: asked.ID}
	s.vigilNow().withhold(asked.ID)
	if asked.Command != "" {
		// The title is the model's own description, which need not be true.
		r.card.Title = asked.Command
	}
	ruled := s.settleRequest(ctx, r)
	l.writer.Tool(asked.ID, func(card *ext.ToolCall) {
		if card.Status == "" {
			*card = l.cards.of(asked.ToolCall)
		}
		ruled.mark(card)
	})
	if ruled.allowed {
		return agents.Allow
	}
	s.duringTurn(func(t *Turn) { t.denials = append(t.denials, ruled.denial(r.card.Title)) })
	return agents.Deny
}

func actionOf(asked agents.Permission, dir string) policy.Action {
	action := policy.Action{Kind: actionKinds[asked.Kind], Command: asked.Command, Dir: dir}
	switch action.Kind {
	case policy.Read, policy.Edit:
		action.Paths = asked.Paths
	case policy.Fetch:
		action.Tool = "fetch"
	case policy.Call:
		action.Tool = asked.Server + "_" + asked.Tool
	case policy.Unknown:
		action.Tool = asked.Name
	}
	return action
}

// ownTool recognizes a request to call a tool that we serve, which is judged when the call arrives.
func (s *Session) ownTool(ctx context.Context, asked agents.Permission) (toolbox.Tool, bool) {
	if asked.Server != ServerName {
		return toolbox.Tool{}, false
	}
	tool, err := s.findTool(ctx, asked.Tool)
	return tool, err == nil
}

// denial is what an agent is told of a request that was refused.
type denial struct {
	Action string
	// Rule is the mode or rule that refused. It is "" when the user did.
	Rule string
	// Reason and Suggestion are the user's.
	Reason, Suggestion string
}

// maxNudges bounds how often one turn is taken up again after denials that the user had no part in.
const maxNudges = 3

// converse sends a prompt, and then what the agent could not be told while it worked.
func (s *Session) converse(t *Turn, agent *link, first agents.Prompt) (agents.Result, error) {
	result, err := s.prompt(t, agent, first)
	for nudges := 0; err == nil && (result.Stop == agents.StopFinished || result.Stop == agents.StopDenied); {
		news := slices.DeleteFunc([]string{s.newsOfDenials(result, &nudges), s.newsOfReaches(t.ctx), s.newsOfStash(t, agent)},
			func(text string) bool { return text == "" })
		if len(news) == 0 {
			break
		}
		s.note(func(r *record) { r.Usage = addUsage(r.Usage, result.Usage) })
		result, err = s.prompt(t, agent, agents.Prompt{Text: strings.Join(news, "\n\n")})
	}
	return result, err
}

// newsOfDenials returns what ACP's plain "no" could not carry: the user's reason or suggestion, or, for an agent that
// gives up at a denial, that it should go on without.
func (s *Session) newsOfDenials(result agents.Result, nudges *int) string {
	var denials []denial
	s.duringTurn(func(t *Turn) { denials, t.denials = t.denials, nil })
	explained, byUser := false, false
	for _, d := range denials {
		explained, byUser = explained || cmp.Or(d.Reason, d.Suggestion) != "", byUser || d.Rule == ""
	}
	if !explained {
		if *nudges++; byUser || len(denials) == 0 || result.Stop != agents.StopDenied || *nudges > maxNudges {
			return ""
		}
	}
	return prompt.Render("denied", denials)
}

// duringTurn changes the running turn, if there is one.
func (s *Session) duringTurn(change func(*Turn)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running != nil {
		change(s.running)
	}
}

// sameJSON compares two values, however they are laid out.
func sameJSON(a, b string) bool { return canonical(a) == canonical(b) }

func canonical(text string) string {
	var value any
	if ext.Unmarshal([]byte(text), &value) != nil {
		return strings.TrimSpace(text)
	}
	encoded, _ := ext.Marshal(value)
	return string(encoded)
}
