package lsp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/wire"
)

// standard shows a repository's state through what every LSP editor has: progress, messages and message requests.
// It belongs to its folder's goroutine.
type standard struct {
	*folder
	// working has the last progress message of each session that shows one.
	working map[string]string
	// asked has what withdraws each open message request.
	asked map[string]context.CancelFunc
}

func newStandard(f *folder) *standard {
	return &standard{folder: f, working: map[string]string{}, asked: map[string]context.CancelFunc{}}
}

func (v *standard) show(event wire.Event) {
	if session, ok := wire.As(event, ext.SessionChanged); ok {
		v.progress(session)
	} else if open, ok := wire.As(event, ext.QuestionsChanged); ok {
		v.ask(open.Questions)
	} else if notice, ok := wire.As(event, ext.Notified); ok {
		v.say(notice)
	} else if event.Name == ext.Reset.Name {
		state, _ := ext.GetState.Call(v.ctx, v.folder, ext.None{})
		for _, notice := range state.Notices {
			v.say(notice)
		}
		for _, session := range state.Sessions {
			v.progress(session)
		}
		v.ask(state.Questions)
	}
}

var messageTypes = map[ext.Level]protocol.MessageType{
	ext.LevelInfo: protocol.MessageTypeInfo, ext.LevelWarning: protocol.MessageTypeWarning, ext.LevelError: protocol.MessageTypeError,
}

func (v *standard) say(notice ext.Notice) {
	_ = v.server.editor.Notify(protocol.MethodWindowShowMessage, encode(protocol.ShowMessageParams{Type: messageTypes[notice.Level], Message: notice.Text}))
}

// report tells how a turn that this editor started has ended. It runs on a goroutine of its own.
func (v *standard) report(turn ext.Accepted) {
	switch result, err := ext.SessionWait.Call(v.ctx, v.folder, turn); {
	case err != nil || result.Outcome == ext.TurnCancelled:
	case result.Error != "":
		v.say(ext.Notice{Level: ext.LevelError, Text: result.Error})
	case result.Changes > 0:
		v.say(ext.Notice{Level: ext.LevelInfo, Text: fmt.Sprintf("%s\nReview it with `lanehand review show %s`.", result.Reply, result.Session)})
	default:
		v.say(ext.Notice{Level: ext.LevelInfo, Text: result.Reply})
	}
}

func (v *standard) progress(session ext.Session) {
	if !v.server.showsProgress {
		return
	}
	token := protocol.String(session.ID + " " + v.uri.String())
	message := strings.TrimSuffix(string(session.State)+": "+session.Detail, ": ")
	shown, begun := v.working[session.ID]
	var value any
	switch working := slices.Contains(session.Actions, ext.CanCancel); {
	case working && !begun:
		if v.server.editor.Call(v.ctx, protocol.MethodWindowWorkDoneProgressCreate, encode(protocol.WorkDoneProgressCreateParams{Token: token}), nil) != nil {
			return
		}
		value, v.working[session.ID] = protocol.WorkDoneProgressBegin{Kind: "begin", Title: session.Title, Message: &message, Cancellable: new(true)}, message
	case working && message != shown:
		value, v.working[session.ID] = protocol.WorkDoneProgressReport{Kind: "report", Message: &message}, message
	case !working && begun:
		value = protocol.WorkDoneProgressEnd{Kind: "end"}
		delete(v.working, session.ID)
	default:
		return
	}
	_ = v.server.editor.Notify(protocol.MethodProgress, encode(protocol.ProgressParams{Token: token, Value: protocol.LSPAny(encode(value))}))
}

func (s *server) cancelProgress(params *protocol.WorkDoneProgressCancelParams) {
	session, address, _ := strings.Cut(fmt.Sprint(params.Token), " ")
	for _, f := range s.folders {
		if f.uri.String() == address {
			go func() { _, _ = ext.SessionCancel.Call(f.ctx, f, ext.SessionRef{Session: session}) }()
		}
	}
}

func (v *standard) ask(open []ext.Question) {
	for id, withdraw := range v.asked {
		if !slices.ContainsFunc(open, func(q ext.Question) bool { return q.ID == id }) {
			withdraw()
			delete(v.asked, id)
		}
	}
	for _, q := range open {
		if v.asked[q.ID] == nil {
			ctx, withdraw := context.WithCancel(v.ctx)
			v.asked[q.ID] = withdraw
			go v.request(ctx, q)
		}
	}
}

// request leaves a question open when its message is dismissed; it can still be answered anywhere else.
func (v *standard) request(ctx context.Context, q ext.Question) {
	params := protocol.ShowMessageRequestParams{Type: protocol.MessageTypeWarning, Message: q.Text}
	for _, option := range q.Options {
		title := option.Label
		if len(option.Rules) > 0 {
			title += " (" + strings.Join(option.Rules, ", ") + ")"
		}
		params.Actions = append(params.Actions, protocol.MessageActionItem{Title: title})
	}
	var chosen struct {
		Title string `json:"title"`
	}
	if v.server.editor.Call(ctx, protocol.MethodWindowShowMessageRequest, encode(params), &chosen) != nil {
		return
	}
	at := slices.IndexFunc(params.Actions, func(item protocol.MessageActionItem) bool { return item.Title == chosen.Title })
	if at < 0 {
		v.say(ext.Notice{Level: ext.LevelInfo, Text: fmt.Sprintf("%s still waits; answer it with `lanehand answer %[1]s`.", q.ID)})
	} else if _, err := ext.QuestionAnswer.Call(v.ctx, v.folder, ext.Answer{ID: q.ID, Reply: q.Options[at].Reply}); err != nil {
		v.say(ext.Notice{Level: ext.LevelWarning, Text: err.Error()})
	}
}
