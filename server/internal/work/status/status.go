// Package status gathers all that needs the user into one list, and tells them of it while they are away.
package status

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/store"
	"lanehand/server/internal/work/publish"
	"lanehand/server/internal/work/queue"
)

// looks has one record: when the user last looked, in Unix milliseconds.
var looks = store.Table[int64]("look")

// maxEnded keeps a first look at an old board short.
const maxEnded = 50

// forgePatience is how long a look waits for news of pull requests that are due to be asked about.
const forgePatience = 3 * time.Second

var urgency = []ext.StatusKind{
	ext.StatusQuestion, ext.StatusInterrupted, ext.StatusFailed, ext.StatusStalled, ext.StatusReview, ext.StatusPull, ext.StatusIncoming,
}

// Get returns the status now.
func Get(ctx context.Context, pulls *publish.Publisher, query ext.StatusQuery) (ext.Status, error) {
	tasks := pulls.Tasks
	if query.Look {
		briefly, cancel := context.WithTimeout(ctx, forgePatience)
		defer cancel()
		pulls.CatchUp(briefly)
	}
	since, err := looks.Get(tasks.Store, "")
	if err != nil && !errors.Is(err, store.ErrMissing) {
		return ext.Status{}, err
	}
	now := time.Now().UnixMilli()
	g := gathering{tasks: tasks, questions: tasks.Questions.List()}
	g.Since, g.Accounts = *cmp.Or(query.Since, &since), tasks.Sessions.Accounts()
	g.addBoard(now)
	for _, s := range tasks.Sessions.Conversations() {
		g.addConversation(s)
	}
	for _, pull := range pulls.Known(ctx, g.Since) {
		g.addPull(pull)
	}
	for _, q := range g.questions {
		g.put(ext.StatusItem{ID: q.ID, Kind: ext.StatusQuestion, Title: "A question", Session: q.Session}, ext.Usage{}, &q)
	}
	slices.SortStableFunc(g.NeedsYou, func(a, b ext.StatusItem) int { return slices.Index(urgency, a.Kind) - slices.Index(urgency, b.Kind) })
	if !query.Look || len(g.Ended) == 0 {
		return g.Status, nil
	}
	return g.Status, tasks.Store.Update(ctx, "status", func(tx *store.Tx) error { return looks.Put(tx, "", now) })
}

// gathering is a status being put together.
type gathering struct {
	ext.Status
	tasks *queue.Manager
	// questions are those that no item has yet.
	questions []ext.Question
}

func (g *gathering) addBoard(now int64) {
	ended := g.endedUntil(now)
	views, queues := g.tasks.Glance(func(t *task.Task) bool {
		if t.State == ext.TaskQueued {
			g.Queued++
		}
		return t.Unseen || t.Is(ext.TaskRunning, ext.TaskWaiting, ext.TaskReview, ext.TaskFailed) || t.Closed() && ended[t.ID] > 0
	})
	for _, t := range views {
		g.addTask(t)
	}
	slices.SortFunc(g.Ended, func(a, b ext.StatusItem) int { return ended[a.ID] - ended[b.ID] })
	for _, q := range queues {
		g.addQueue(q)
	}
}

// OfTasks says of some tasks what the status would, by their ids.
func OfTasks(tasks *queue.Manager, wanted func(*task.Task) bool) map[string]ext.StatusItem {
	g := gathering{tasks: tasks, questions: tasks.Questions.List()}
	views, _ := tasks.Glance(wanted)
	for _, t := range views {
		g.addTask(t)
	}
	items := map[string]ext.StatusItem{}
	for _, item := range slices.Concat(g.NeedsYou, g.Running, g.Ended) {
		items[item.ID] = item
	}
	return items
}

// endedUntil ranks, from 1, the latest tasks that have ended since the last look.
func (g *gathering) endedUntil(now int64) map[string]int {
	var ended []*task.Task
	for _, t := range g.tasks.Board.Now().Tasks {
		if t.Closed() && t.Result.Finished > g.Since && t.Result.Finished <= now {
			ended = append(ended, t)
		}
	}
	slices.SortFunc(ended, func(a, b *task.Task) int {
		return cmp.Or(cmp.Compare(b.Result.Finished, a.Result.Finished), b.Number-a.Number)
	})
	ranks := map[string]int{}
	for i, t := range ended[:min(len(ended), maxEnded)] {
		ranks[t.ID] = i + 1
	}
	g.MoreEnded = len(ended) - len(ranks)
	return ranks
}

func (g *gathering) addTask(t ext.Task) {
	result := cmp.Or(t.Result, &ext.TaskResult{})
	item := ext.StatusItem{ID: t.ID, Title: t.Title, Task: t.ID, Session: t.Session, Summary: result.Summary, Cause: t.Detail}
	if result.Tests != "" && !slices.Contains([]ext.TaskState{ext.TaskRunning, ext.TaskFailed}, t.State) {
		item.Tests = &ext.Evidence{State: result.TestState, Text: result.Tests}
	}
	switch {
	case t.Incoming:
		item.Kind, item.Command = ext.StatusIncoming, "lanehand task show "+t.ID
	case t.State == ext.TaskFailed:
		item.Kind, item.Command = ext.StatusFailed, "lanehand task retry "+t.ID
	case t.State == ext.TaskReview && slices.Contains(t.Actions, ext.DoReview):
		item.Kind, item.Command = ext.StatusReview, "lanehand review walk "+t.ID
		item.Cause = strings.Join(append(slices.Clone(result.Flags), t.Detail), " ")
	case t.State == ext.TaskDone && result.Commit != "":
		item.Kind = ext.StatusDone
		item.Cause = fmt.Sprintf("Committed as %.7s on %s. %s", result.Commit, cmp.Or(t.Branch, "a detached HEAD"), t.Detail)
	case t.State == ext.TaskDone:
		item.Kind = ext.StatusDone
	case t.State == ext.TaskDismissed:
		item.Kind = ext.StatusDismissed
	default:
		item.Kind, item.Summary = ext.StatusRunning, ""
		item.Cause = cmp.Or(g.latestStep(t.Session), t.Detail)
	}
	g.put(item, result.Usage, g.takeQuestion(func(q ext.Question) bool { return q.Task == t.ID }))
}

// latestStep is "" unless the session's agent is at work.
func (g *gathering) latestStep(id string) string {
	s, err := g.tasks.Sessions.Get(id)
	if err != nil || s.View().State != ext.SessionRunning {
		return ""
	}
	return s.LatestStep()
}

// addQueue leaves out a queue that the user has paused themselves.
func (g *gathering) addQueue(q ext.Queue) {
	stored := g.tasks.Board.Now().Queue(q.ID)
	if stored == nil || !q.Paused || stored.Why == "" || q.Next == "" {
		return
	}
	item := ext.StatusItem{ID: q.ID, Kind: ext.StatusStalled, Title: "The queue is paused, with " + q.Next + " next", Cause: stored.Why}
	item.Command = shellquote.Join("lanehand", "queue", "resume", q.ID)
	if q.Resumes > 0 {
		item.Kind, item.Command = ext.StatusPaused, shellquote.Join("lanehand", "queue", "set", q.ID, "--agent", "NAME")
		item.Cause += ", until " + time.UnixMilli(q.Resumes).Format("Mon 2 Jan 15:04")
	}
	g.put(item, ext.Usage{}, nil)
}

func (g *gathering) addConversation(s ext.Session) {
	item := ext.StatusItem{ID: s.ID, Title: s.Title, Session: s.ID, Cause: s.Detail}
	switch s.State {
	case ext.SessionInterrupted:
		item.Kind, item.Command = ext.StatusInterrupted, "lanehand session resume "+s.ID
	case ext.SessionFailed:
		item.Kind, item.Command = ext.StatusFailed, "lanehand session retry "+s.ID
	case ext.SessionIdle, ext.SessionClosed:
		if s.Changes == 0 {
			return
		}
		item.Kind, item.Command = ext.StatusReview, "lanehand review walk "+s.ID
		item.Summary, item.Tests = g.tasks.Changes.Brief(s.ID)
	default:
		item.Kind, item.Cause = ext.StatusRunning, cmp.Or(s.Detail, g.latestStep(s.ID))
	}
	g.put(item, s.Usage, g.takeQuestion(func(q ext.Question) bool { return q.Session == s.ID }))
}

func (g *gathering) addPull(pull ext.Pull) {
	item := ext.StatusItem{ID: fmt.Sprint("#", pull.Number), Title: pull.Title, Pull: &pull, Cause: pull.Text, Command: pull.Command}
	switch {
	case pull.State == ext.PullMerged:
		item.Kind = ext.StatusMerged
	case pull.State == ext.PullClosed:
		item.Kind = ext.StatusClosed
	case pull.Command != "":
		item.Kind = ext.StatusPull
	default:
		item.Kind = ext.StatusPublished
	}
	g.put(item, ext.Usage{}, nil)
}

func (g *gathering) takeQuestion(fits func(ext.Question) bool) *ext.Question {
	at := slices.IndexFunc(g.questions, fits)
	if at < 0 {
		return nil
	}
	taken := g.questions[at]
	g.questions = slices.Delete(g.questions, at, at+1)
	return &taken
}

// put adds an item to the list that it belongs in. A question comes before all else that can be said of it.
func (g *gathering) put(item ext.StatusItem, used ext.Usage, q *ext.Question) {
	if q != nil {
		item.Kind, item.Question, item.Cause = ext.StatusQuestion, q.ID, q.Text
		item.Command = "lanehand answer " + q.ID + " " + strings.Join(q.Words(), "|")
	}
	item.Cause = strings.TrimSpace(item.Cause)
	g.Usage = g.Usage.Plus(used)
	switch {
	case slices.Contains(urgency, item.Kind):
		g.NeedsYou = append(g.NeedsYou, item)
	case slices.Contains([]ext.StatusKind{ext.StatusDone, ext.StatusDismissed, ext.StatusMerged, ext.StatusClosed}, item.Kind):
		g.Ended = append(g.Ended, item)
	default:
		g.Running = append(g.Running, item)
	}
}
