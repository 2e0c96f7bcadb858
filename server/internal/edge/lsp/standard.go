package lsp

import (
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	ext "lanehand/protocol-ext"
	"lanehand/server/wire"
)

// standard shows a repository's state through what every LSP editor has: progress, messages, diagnostics and code actions.
//
// The folder's goroutine calls show. Another, tend, keeps buffers and marks in step with the reviews. Both leave under mu
// what a code action needs.
type standard struct {
	*folder
	// updated has the time of each session as it was last shown. A snapshot can be newer than the events that follow it.
	updated map[string]int64
	// shownTo is the number of the last event that the snapshot included. Both belong to show.
	shownTo int64
	// nudged wakes tend.
	nudged chan struct{}

	mu      sync.Mutex
	choices []choice
	// reviews are the open ones, and stale is true when their hunks may have changed.
	reviews map[string]ext.ReviewSummary
	stale   bool
	spots   map[uri.URI][]spot
}

func newStandard(f *folder) *standard {
	v := &standard{
		folder: f, updated: map[string]int64{}, nudged: make(chan struct{}, 1), reviews: map[string]ext.ReviewSummary{},
	}
	if !f.server.options.Views {
		go v.tend()
	}
	return v
}

func (v *standard) show(event wire.Event) {
	if event.Name == ext.QuestionsChanged.Name && gjson.GetBytes(event.Payload, "seq").Int() <= v.shownTo {
		return
	}
	if session, ok := wire.As(event, ext.SessionChanged); ok {
		v.showSession(session)
	} else if open, ok := wire.As(event, ext.QuestionsChanged); ok {
		v.ask(open.Questions)
	} else if notice, ok := wire.As(event, ext.Notified); ok {
		v.say(notice)
	} else if review, ok := wire.As(event, ext.ReviewChanged); ok {
		v.note(review)
	} else if event.Name == ext.DocumentWritten.Name {
		v.refresh()
	} else if event.Name == ext.Reset.Name {
		state, _ := ext.GetState.Call(v.ctx, v.folder, ext.None{})
		v.shownTo = state.Seq
		for _, notice := range state.Notices {
			v.say(notice)
		}
		for _, session := range state.Sessions {
			v.showSession(session)
		}
		v.ask(state.Questions)
		go v.listReviews()
	}
}

var messageTypes = map[ext.Level]protocol.MessageType{
	ext.LevelInfo: protocol.MessageTypeInfo, ext.LevelWarning: protocol.MessageTypeWarning, ext.LevelError: protocol.MessageTypeError,
}

func (v *standard) say(notice ext.Notice) {
	_ = v.server.editor.Notify(protocol.MethodWindowShowMessage, encode(protocol.ShowMessageParams{Type: messageTypes[notice.Level], Message: notice.Text}))
}

func (v *standard) showSession(session ext.Session) {
	if session.Updated < v.updated[session.ID] {
		return
	}
	v.updated[session.ID] = session.Updated
	if slices.Contains(session.Actions, ext.CanCancel) {
		v.progress.show(session.ID, session.Title, strings.TrimSuffix(string(session.State)+": "+session.Detail, ": "))
	} else {
		v.progress.end(session.ID)
	}
}
