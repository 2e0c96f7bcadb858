// Package transcript records one conversation as it streams: it batches updates, cuts what is too long to show,
// stores each batch and then publishes it.
package transcript

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/store"
	"lanehand/server/secret"
)

const (
	// flushEvery is the least time between two batches, and retryEvery the pause after one that the disk refused.
	flushEvery = 30 * time.Millisecond
	retryEvery = time.Second
)

// Writer appends to a conversation. A timer goroutine writes each batch, as does any caller of Flush.
type Writer struct {
	store   *store.Store
	events  ext.Publisher
	log     *zap.Logger
	session string
	epoch   int

	// flushing keeps batches in order, and is taken before mu.
	flushing sync.Mutex

	mu        sync.Mutex
	last      int
	turn      int
	streaming *item
	tools     map[string]*item
	// changed items wait for the next batch; long ones also for their end, when all of them is stored.
	changed, long []*item
	reply         *item
	flushed       time.Time
	scheduled     bool
}

// Open returns the writer for the end of a session's conversation.
func Open(db *store.Store, events ext.Publisher, log *zap.Logger, session string, epoch int) (*Writer, error) {
	last, err := store.LastEntry(db, session)
	return &Writer{store: db, events: events, log: log, session: session, epoch: epoch, last: last, tools: map[string]*item{}}, err
}

// BeginTurn records the prompt of a turn, or of its next round. A summary, if given, is shown in its place, with the whole on demand.
func (w *Writer) BeginTurn(turn int, text, summary string, attachments []ext.Attachment) {
	w.mu.Lock()
	defer w.mu.Unlock()
	midway := w.turn == turn
	w.turn, w.reply = turn, nil
	it := w.prompt(text, attachments)
	it.summary, it.entry.Midway = secret.Hide(summary), midway
}

// Interject stores a message that has joined a turn.
func (w *Writer) Interject(turn int, text string, attachments []ext.Attachment) error {
	w.mu.Lock()
	it := w.prompt(text, attachments)
	it.entry.Turn, it.entry.Midway = turn, true
	w.mu.Unlock()
	return w.Flush()
}

func (w *Writer) prompt(text string, attachments []ext.Attachment) *item {
	attachments = slices.Clone(attachments)
	for i := range attachments {
		attachments[i].Text = secret.Hide(attachments[i].Text)
	}
	it := w.add(ext.Entry{Kind: ext.EntryPrompt, Attachments: attachments})
	it.text.WriteString(secret.Hide(text))
	it.ended = true
	return it
}

// Stream adds to the message or thought that is being written, or begins one.
func (w *Writer) Stream(kind ext.EntryKind, text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.streaming == nil || w.streaming.entry.Kind != kind {
		w.streaming = w.add(ext.Entry{Kind: kind})
	}
	if kind == ext.EntryMessage {
		w.reply = w.streaming
	}
	w.streaming.write(w.streaming.unsure.Next(text))
	if !w.streaming.cut {
		w.touch(w.streaming)
	}
}

// Tool creates or changes the card of the tool call with this id.
func (w *Writer) Tool(id string, change func(*ext.ToolCall)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	it := w.tools[id]
	if it == nil {
		it = w.add(ext.Entry{Kind: ext.EntryTool, Tool: &ext.ToolCall{}})
		w.tools[id] = it
	}
	// A copy, since a batch on its way to the store may hold the old one.
	call := *it.entry.Tool
	change(&call)
	it.entry.Tool, it.ended = new(WithoutSecrets(call)), !open(call.Status)
	w.touch(it)
}

// Notice records something that the user should know.
func (w *Writer) Notice(notice ext.Notice) {
	w.mu.Lock()
	defer w.mu.Unlock()
	it := w.add(ext.Entry{Kind: ext.EntryNotice, Level: notice.Level, Remedy: notice.Remedy})
	it.text.WriteString(secret.Hide(notice.Text))
	it.ended = true
}

// Reply is the last message of the turn so far.
func (w *Writer) Reply() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.reply == nil {
		return ""
	}
	return strings.TrimSpace(w.reply.text.String() + w.reply.unsure.Held())
}

// EndTurn stores all that is left.
func (w *Writer) EndTurn() error {
	w.mu.Lock()
	w.endStream()
	for _, it := range w.tools {
		w.end(it)
	}
	w.tools, w.reply = map[string]*item{}, nil
	w.mu.Unlock()
	return w.Flush()
}

// Whole returns an entry uncut, also one that is still growing.
func (w *Writer) Whole(index int) (ext.Entry, error) {
	w.flushing.Lock()
	defer w.flushing.Unlock()
	w.mu.Lock()
	defer w.mu.Unlock()
	if at := slices.IndexFunc(w.long, func(it *item) bool { return it.entry.Index == index }); at >= 0 {
		return w.long[at].whole(), nil
	}
	return store.WholeEntry(w.store, ext.EntryRef{Session: w.session, Index: index})
}

// Answered reports whether the conversation ends with something that the agent has said or done in a turn.
func (w *Writer) Answered(turn int) bool {
	w.mu.Lock()
	last := w.last
	w.mu.Unlock()
	for index := last; index > 0; index-- {
		if entry, err := w.Whole(index); err == nil && entry.Kind != ext.EntryNotice {
			return entry.Turn == turn && entry.Kind != ext.EntryPrompt
		}
	}
	return false
}

// Flush stores the waiting batch, and then publishes it. After a failure it is tried again.
func (w *Writer) Flush() error {
	w.flushing.Lock()
	defer w.flushing.Unlock()
	items, rows, updates := w.takeBatch()
	if len(items) == 0 {
		return nil
	}
	err := w.store.Update(context.Background(), "transcript", func(tx *store.Tx) error { return tx.PutEntries(w.session, rows) })
	if err == nil {
		ext.EntriesChanged.Publish(w.events, ext.Transcript{Session: w.session, Epoch: w.epoch, Entries: updates})
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, it := range items {
		if it.sent = 0; !it.changed {
			it.changed, w.changed = true, append(w.changed, it)
		}
	}
	w.schedule(retryEvery)
	return err
}

func (w *Writer) takeBatch() (items []*item, rows []store.Entry, updates []ext.Entry) {
	w.mu.Lock()
	defer w.mu.Unlock()
	items, w.changed, w.scheduled, w.flushed = w.changed, nil, false, time.Now()
	slices.SortFunc(items, func(a, b *item) int { return a.entry.Index - b.entry.Index })
	for _, it := range items {
		it.changed = false
		it.entry.Version++
		whole := it.whole()
		row := store.Entry{Shown: shorten(whole, it.summary)}
		if row.Shown.Cut && it.ended {
			row.Whole = &whole
		} else if row.Shown.Cut && !it.cut {
			w.long = append(w.long, it)
		}
		it.cut = row.Shown.Cut
		update := row.Shown
		update.Text, update.Append, it.sent = update.Text[it.sent:], it.sent > 0, len(update.Text)
		rows, updates = append(rows, row), append(updates, update)
	}
	w.long = slices.DeleteFunc(w.long, func(it *item) bool { return it.ended })
	return items, rows, updates
}

func (w *Writer) add(entry ext.Entry) *item {
	w.endStream()
	w.last++
	entry.Index, entry.Turn = w.last, w.turn
	it := &item{entry: entry}
	w.touch(it)
	return it
}

func (w *Writer) endStream() {
	if w.streaming != nil {
		if rest := w.streaming.unsure.Held(); rest != "" {
			w.streaming.write(rest)
			w.streaming.unsure = secret.Stream{}
			w.touch(w.streaming)
		}
		w.end(w.streaming)
		w.streaming = nil
	}
}

func (w *Writer) end(it *item) {
	if it.cut && !it.ended {
		w.touch(it)
	}
	it.ended = true
}

func (w *Writer) touch(it *item) {
	if !it.changed {
		it.changed, w.changed = true, append(w.changed, it)
	}
	w.schedule(max(flushEvery-time.Since(w.flushed), flushEvery/6))
}

func (w *Writer) schedule(after time.Duration) {
	if w.scheduled {
		return
	}
	w.scheduled = true
	time.AfterFunc(after, func() {
		if err := w.Flush(); err != nil {
			w.log.Error("cannot store the conversation", zap.String("session", w.session), zap.Error(err))
		}
	})
}

func open(status ext.ToolStatus) bool { return status == ext.ToolPending || status == ext.ToolRunning }
