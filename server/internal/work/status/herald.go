package status

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/work/publish"
	"lanehand/server/internal/work/queue"
)

// Herald tells a user who is away of what has come to need them, and of the end of a run.
//
// Its one goroutine looks at the status after each burst of events, so no work ever waits for a notice. Close ends it.
type Herald struct {
	// Attended reports whether an editor or a terminal is attached, and Batch is how long news is gathered for.
	Attended func() bool
	Batch    time.Duration

	pulls *publish.Publisher
	tasks *queue.Manager
	wake  chan struct{}
	stop  context.CancelFunc
	work  sync.WaitGroup
	// blurred is true from when an editor's window loses the focus until one gets it.
	blurred atomic.Bool
	// known and running belong to the goroutine. They are the status as it was at the last look.
	known   []news
	running bool
}

// news is all that a notice says of an item. Titles and causes stay out, since they can hold code and secrets.
type news struct {
	ID       string         `json:"id"`
	Kind     ext.StatusKind `json:"kind"`
	Question string         `json:"question,omitzero"`
}

// notice is what a command of the user's gets, as JSON.
type notice struct {
	Project  string `json:"project"`
	Title    string `json:"title"`
	Text     string `json:"text"`
	NeedsYou []news `json:"needsYou"`
	// Ended is true if the last running task has stopped.
	Ended bool `json:"ended"`
}

// NewHerald returns one that can hear events, and does nothing before Start.
func NewHerald(attended func() bool, batch time.Duration) *Herald {
	return &Herald{Attended: attended, Batch: batch, wake: make(chan struct{}, 1), stop: func() {}}
}

// Hear is told the name of each event. It never blocks.
func (h *Herald) Hear(event string) {
	if event != ext.BoardChanged.Name && event != ext.QuestionsChanged.Name && event != ext.SessionChanged.Name {
		return
	}
	select {
	case h.wake <- struct{}{}:
	default:
	}
}

// SetFocus takes an editor's word on whether it is in front of the user.
func (h *Herald) SetFocus(focused bool) { h.blurred.Store(!focused) }

// Start takes what needs the user now as known.
func (h *Herald) Start(pulls *publish.Publisher) {
	var ctx context.Context
	ctx, h.stop = context.WithCancel(context.Background())
	h.pulls, h.tasks = pulls, pulls.Tasks
	h.look(ctx)
	h.work.Go(func() {
		for {
			select {
			case <-h.wake:
			case <-ctx.Done():
				return
			}
			// A run can be over before the batch is.
			h.running = h.running || h.tasks.Busy()
			select {
			case <-time.After(h.Batch):
			case <-ctx.Done():
				return
			}
			if next := h.look(ctx); next.Text != "" && (!h.Attended() || h.blurred.Load()) {
				h.send(ctx, next)
			}
		}
	})
}

// Close ends the goroutine.
func (h *Herald) Close() {
	h.stop()
	h.work.Wait()
}

// look returns what is new since the last look. Its text is "" if nothing is.
func (h *Herald) look(ctx context.Context) (next notice) {
	now, err := Get(ctx, h.pulls, ext.StatusQuery{Since: new(time.Now().UnixMilli())})
	if err != nil {
		h.tasks.Log.Warn("cannot look for news", zap.Error(err))
		return next
	}
	var all []news
	for _, item := range now.NeedsYou {
		all = append(all, news{item.ID, item.Kind, item.Question})
	}
	running := slices.ContainsFunc(now.Running, func(item ext.StatusItem) bool { return item.Task != "" })
	asking := slices.ContainsFunc(all, func(n news) bool { return n.Kind == ext.StatusQuestion })
	next.NeedsYou = slices.DeleteFunc(slices.Clone(all), func(n news) bool { return slices.Contains(h.known, n) })
	atWork := slices.ContainsFunc(now.Running, func(item ext.StatusItem) bool { return item.Pull == nil })
	next.Ended = h.running && !atWork && !asking
	h.known, h.running = all, running
	next.Project = h.tasks.Spaces.Place.Root
	next.Title = "Lanehand: " + filepath.Base(next.Project)
	next.Text = wordsFor(next)
	return next
}

var phrases = map[ext.StatusKind]string{
	ext.StatusQuestion: "Waiting for an answer", ext.StatusInterrupted: "Interrupted", ext.StatusFailed: "Failed",
	ext.StatusStalled: "Paused", ext.StatusReview: "To review", ext.StatusIncoming: "Filed by an agent",
	ext.StatusPull: "Pull request to see to",
}

func wordsFor(n notice) string {
	const named = 8
	var sentences []string
	for _, kind := range urgency {
		var ids []string
		for _, item := range n.NeedsYou {
			if item.Kind == kind {
				ids = append(ids, item.ID)
			}
		}
		if len(ids) > named {
			ids = append(ids[:named], fmt.Sprintf("and %d more", len(ids)-named))
		}
		if len(ids) > 0 {
			sentences = append(sentences, phrases[kind]+": "+strings.Join(ids, ", ")+".")
		}
	}
	if n.Ended {
		sentences = append(sentences, "No task is running any more.")
	}
	return strings.Join(sentences, " ")
}
