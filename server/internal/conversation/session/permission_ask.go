package session

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/transcript"
	"lanehand/server/internal/rules/policy"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/secret"
)

// request is something that needs permission.
type request struct {
	action policy.Action
	card   ext.ToolCall
	// agent is set when the agent will do it itself, and check when we will: it vets edited arguments.
	agent *agents.Agent
	check func(input string) error
	// call is the agent's id for it.
	call string
}

// ruling is how a request was settled.
type ruling struct {
	allowed bool
	// by is byUser, or the mode or rule.
	by string
	// reason is the user's text, and edited the arguments if they changed them.
	reason, edited string
	remembered     string
}

const (
	byUser   = "you"
	byTheEnd = "the end of the turn"
)

func (r ruling) String() string {
	text := "Denied by " + r.by
	if r.allowed {
		text = "Allowed by " + r.by
	}
	if note := r.note(); note != "" {
		return text + ": " + note
	}
	return text
}

// mark shows the ruling on its call's card.
func (r ruling) mark(card *ext.ToolCall) {
	card.Decision = r.String()
	if !r.allowed && r.by != byTheEnd {
		card.Status = ext.ToolDenied
	}
}

// shownNote bounds what the history keeps of an action or a note.
const shownNote = 2000

func (r ruling) note() string {
	notes := []string{r.reason, r.remembered}
	if r.edited != "" {
		notes = append(notes, "arguments changed to "+canonical(r.edited))
	}
	return prompt.Clip(secret.Hide(strings.TrimSpace(strings.Join(notes, " "))), shownNote)
}

func (r ruling) denial(action string) denial {
	d := denial{Action: oneLine(action), Reason: r.reason, Suggestion: r.edited}
	if r.by != byUser {
		d.Rule = r.by
	}
	return d
}

// settleRequest decides by the rules, or else asks. Requests pass one at a time, so nothing is let through while one waits.
func (s *Session) settleRequest(ctx context.Context, r request) ruling {
	s.asking.Lock()
	defer s.asking.Unlock()
	var ruled ruling
	r.card = transcript.WithoutSecrets(r.card)
	switch verdict := s.verdict(r); {
	case ctx.Err() != nil:
		ruled = ruling{by: byTheEnd}
	case verdict.Outcome == policy.Ask:
		ruled = s.askUser(ctx, r, verdict)
		defer s.m.History.Flush()
	default:
		ruled = ruling{allowed: verdict.Outcome == policy.Allow, by: secret.Hide(verdict.Why)}
	}
	if ruled.allowed && r.action.Kind != policy.Read {
		if err := s.vigilNow().admit(ctx, r.call, r.action.Kind); err != nil {
			ruled = ruling{by: "Lanehand, which could not record what it would do: " + err.Error()}
		}
	}
	s.m.History.Add(ext.Decision{Session: s.id, Action: prompt.Clip(r.card.Title, shownNote), Allowed: ruled.allowed, By: ruled.by, Note: ruled.note()})
	return ruled
}

func (s *Session) askUser(ctx context.Context, r request, verdict policy.Verdict) ruling {
	var rules []string
	for _, rule := range verdict.Remember {
		rules = append(rules, rule.String())
	}
	options := []ext.Option{{Reply: ext.ReplyAllow, Label: "Allow"}}
	if all := strings.Join(rules, "\n"); all != "" && secret.Hide(all) == all {
		options = append(options,
			ext.Option{Reply: ext.ReplyAlways, Label: "Allow for this session", Rules: rules},
			ext.Option{Reply: ext.ReplyProject, Label: "Allow in this project", Rules: rules})
	}
	editable := r.card.Input != ""
	question := ext.Question{
		Kind: ext.AskPermission, Session: s.id, Task: s.Task(), Tool: &r.card, Why: secret.Hide(verdict.Why), Editable: editable, Suggests: editable && r.check == nil,
		Text:    fmt.Sprintf("%s asks to %s", s.View().AgentName, r.describe(s.Scope().Root)),
		Options: append(options, ext.Option{Reply: ext.ReplyDeny, Label: "Deny"}),
	}
	defer s.waitOnUser(oneLine(r.card.Title))()
	var ruled ruling
	_, err := s.m.Questions.AskAnd(ctx, question, func(ctx context.Context, answer ext.Answer) (err error) {
		if ruled, err = r.read(answer); err != nil || !ruled.allowed || answer.Reply == ext.ReplyAllow {
			return err
		}
		holder, extent := s.id, "session"
		if answer.Reply == ext.ReplyProject {
			holder, extent = "", "project"
		}
		ruled.remembered = fmt.Sprintf("remembered for the %s: %s", extent, strings.Join(rules, ", "))
		return s.m.Grants.Add(ctx, holder, verdict.Remember)
	})
	if err != nil {
		return ruling{by: byTheEnd}
	}
	if ruled.remembered != "" {
		ext.SettingsChanged.Publish(s.m.Events, ext.None{})
	}
	return ruled
}

// waitOnUser shows the session as asking, until the last of its questions is over.
func (s *Session) waitOnUser(about string) (over func()) {
	s.asks.Add(1)
	s.setState(ext.SessionAsking, about)
	return func() {
		if s.asks.Add(-1) == 0 {
			s.setState(ext.SessionRunning, "")
		}
	}
}

// describe names the action by what was judged, since a plain editor shows nothing else.
func (r request) describe(root string) string {
	paths := make([]string, len(r.action.Paths))
	for i, path := range r.action.Paths {
		paths[i] = strings.TrimPrefix(path, root+string(filepath.Separator))
	}
	action := r.action
	switch action.Command = secret.Hide(action.Command); {
	case len(action.Command) > shownNote:
		return fmt.Sprintf("run: %s… (%d bytes in all; `lanehand questions` shows them)", prompt.Clip(action.Command, shownNote), len(action.Command))
	case action.Command != "":
		return "run: " + action.Command
	case action.Kind == policy.Edit && len(action.Paths) > 0:
		return "edit: " + ext.PathsText(paths, ", ")
	case action.Kind == policy.Read && len(action.Paths) > 0:
		return "read: " + ext.PathsText(paths, ", ")
	default:
		return "use: " + r.card.Title
	}
}

// read turns an answer into a ruling. An error leaves the question open.
func (r request) read(answer ext.Answer) (ruling, error) {
	ruled := ruling{allowed: answer.Reply != ext.ReplyDeny, by: byUser, reason: strings.TrimSpace(answer.Text)}
	switch {
	case answer.Input == "" || sameJSON(answer.Input, r.card.Input):
		return ruled, nil
	case !json.Valid([]byte(answer.Input)):
		return ruled, ext.Errorf(ext.Invalid, "the changed arguments are not JSON: %v", json.Unmarshal([]byte(answer.Input), new(any)))
	case r.check == nil:
		// ACP cannot change a call on approval.
		ruled.allowed, ruled.edited = false, answer.Input
		return ruled, nil
	}
	ruled.edited = answer.Input
	return ruled, r.check(answer.Input)
}
