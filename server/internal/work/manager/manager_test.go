package manager

import (
	"path/filepath"
	"slices"
	"testing"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/question"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/board"
	"lanehand/server/internal/storage/store"
	reviewed "lanehand/server/internal/work/change"
	"lanehand/server/internal/work/landing"
	"lanehand/server/internal/work/queue"
)

// fixture is a board on which nothing starts. The queue "ours" is the Manager's, and "theirs" the user's.
type fixture struct {
	*testing.T
	m *Manager
}

func newFixture(t *testing.T, tasks ...task.Task) *fixture {
	t.Parallel()
	f := &fixture{T: t}
	db, err := store.Open(filepath.Join(t.TempDir(), "state.db"))
	f.must(err)
	t.Cleanup(func() { f.must(db.Close()) })
	keeper, err := board.Open(db, f)
	f.must(err)
	core := reviewed.Config{Store: db, Board: keeper, Events: f, Spaces: &workspace.Host{}}
	queues := queue.New(queue.Config{Lander: &landing.Lander{Config: core}, Questions: question.NewBoard(db, f)})
	queues.Stop()
	f.m = &Manager{Config: queues.Config, tasks: queues}
	f.must(queues.Edit(t.Context(), "test", func(e *queue.Edit) error {
		e.PutQueue(task.Queue{ID: "ours", Managed: true})
		e.PutQueue(task.Queue{ID: "paused", Managed: true, Paused: true})
		e.PutQueue(task.Queue{ID: "theirs"})
		for _, t := range tasks {
			t.ID, t.Number = e.NewID()
			e.PutTask(&t)
		}
		return queue.Decisions.Put(e.Tx, "A1", queue.Decision{ID: "A1", Question: "Which?", Answer: "The first."})
	}))
	return f
}

func (f *fixture) Publish(string, any) {}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) propose(j job, proposals ...ext.Proposal) error {
	return f.m.tasks.Edit(f.Context(), "test", func(e *queue.Edit) error {
		_, err := j.apply(e, proposals)
		return err
	})
}

func (f *fixture) wantStates(want ...ext.TaskState) {
	f.Helper()
	var got []ext.TaskState
	for _, t := range f.m.Board.Now().Tasks {
		got = append(got, t.State)
	}
	if !slices.Equal(got, want) {
		f.Fatalf("got %v, want %v", got, want)
	}
}

func waiting(kind ext.QuestionKind, asked string) task.Task {
	run := task.Run{Question: &task.Question{ID: "Q1", Kind: kind}, Asked: asked}
	return task.Task{State: ext.TaskWaiting, Queue: "ours", Run: run}
}

func TestProposalsAreMadeOnlyWhereAllowed(t *testing.T) {
	f := newFixture(t,
		task.Task{Prompt: "One", State: ext.TaskFailed, Queue: "ours"},
		task.Task{Prompt: "Two", State: ext.TaskFailed, Queue: "theirs"},
		task.Task{Prompt: "Three", State: ext.TaskDraft, Unseen: true, After: []string{"T1"}},
		waiting(ext.AskQuestion, "Which?"),
		waiting(ext.AskPlan, ""),
	)
	free := job{May: []string{"size", "after", "retry", "duplicate", "answer"}}
	narrow := job{May: []string{"size"}, About: []string{"T1"}}
	size := ext.Proposal{Do: "size", Task: "T1", Files: []string{"a"}, Reason: "why"}
	for name, c := range map[string]struct {
		job      job
		proposal ext.Proposal
		want     ext.ErrorCode
	}{
		"beyond the job":     {narrow, ext.Proposal{Do: "retry", Task: "T1"}, ext.Forbidden},
		"another task":       {narrow, ext.Proposal{Do: "size", Task: "T3"}, ext.Forbidden},
		"the user's queue":   {free, ext.Proposal{Do: "retry", Task: "T2"}, ext.Forbidden},
		"no such task":       {free, ext.Proposal{Do: "retry", Task: "T9"}, ext.NotFound},
		"a cycle":            {free, ext.Proposal{Do: "after", Task: "T1", After: []string{"T3"}}, ext.Invalid},
		"not a finding":      {free, ext.Proposal{Do: "duplicate", Task: "T1", Of: "T3"}, ext.Invalid},
		"its own duplicate":  {free, ext.Proposal{Do: "duplicate", Task: "T3", Of: "T3"}, ext.Invalid},
		"a made-up decision": {free, ext.Proposal{Do: "answer", Task: "T4", Of: "A2"}, ext.NotFound},
		"a plan's approval":  {free, ext.Proposal{Do: "answer", Task: "T5", Of: "A1"}, ext.Conflict},
	} {
		before := f.m.Board.Now()
		c.proposal.Reason = "why"
		if err := f.propose(c.job, size, c.proposal); ext.CodeOf(err) != c.want || f.m.Board.Now() != before {
			t.Errorf("%s gave %v", name, err)
		}
	}
	if err := f.propose(free, ext.Proposal{Do: "retry", Task: "T1"}); ext.CodeOf(err) != ext.Invalid {
		t.Errorf("a change with no reason gave %v", err)
	}
	f.must(f.propose(free,
		ext.Proposal{Do: "retry", Task: "T1", Reason: "why"},
		ext.Proposal{Do: "duplicate", Task: "T3", Of: "T2", Reason: "why"},
		ext.Proposal{Do: "answer", Task: "T4", Of: "a1", Reason: "why"},
	))
	f.wantStates(ext.TaskQueued, ext.TaskFailed, ext.TaskDismissed, ext.TaskQueued, ext.TaskWaiting)
	for _, id := range []string{"M1", "M2", "M3"} {
		_, err := f.m.Revert(t.Context(), ext.TaskRef{ID: id})
		f.must(err)
	}
	f.wantStates(ext.TaskFailed, ext.TaskFailed, ext.TaskDraft, ext.TaskWaiting, ext.TaskWaiting)
}

func TestAddedTasksNameEachOtherByLabel(t *testing.T) {
	f := newFixture(t, task.Task{State: ext.TaskDraft})
	f.must(f.propose(job{May: []string{"add"}},
		ext.Proposal{Do: "add", Task: "first", Prompt: "First", Reason: "why"},
		ext.Proposal{Do: "add", Task: "second", Prompt: "Second", After: []string{"first", "T1"}, Reason: "why"},
	))
	if got := f.m.Board.Now().Task("T3").After; !slices.Equal(got, []string{"T2", "T1"}) {
		t.Errorf("it comes after %q", got)
	}
}

func TestEachChoreIsDoneOnceAndOnlyForTheManagersTasks(t *testing.T) {
	const failed, queued, draft = ext.TaskFailed, ext.TaskQueued, ext.TaskDraft
	f := newFixture(t,
		task.Task{State: failed, Queue: "ours"},
		task.Task{State: failed, Queue: "ours", Run: task.Run{Stopped: true}},
		task.Task{State: failed, Queue: "theirs"},
		task.Task{State: failed, Queue: "paused"},
		waiting(ext.AskConflict, ""),
		waiting(ext.AskTests, ""),
		task.Task{State: draft, Unseen: true, Prompt: "The lock leaks in a.go"},
		task.Task{State: draft, Unseen: true, Prompt: "The lock leaks in a.go"},
	)
	tidy := func(halted string, first, conflict ext.TaskState) {
		t.Helper()
		f.must(f.m.tidy(t.Context(), f.m.Board.Now(), halted))
		f.wantStates(first, failed, failed, failed, conflict, ext.TaskWaiting, draft, ext.TaskDismissed)
	}
	tidy("the budget is spent", failed, ext.TaskWaiting)
	tidy("", queued, queued)
	f.must(f.m.tasks.Edit(t.Context(), "test", func(e *queue.Edit) error {
		f.must(e.Apply("T1", task.Started{Order: 1}))
		return e.Apply("T1", task.Failed{})
	}))
	tidy("", failed, queued)
}

func TestUntestedAreTheManagersCommitsOnOneBranchAsTheyLanded(t *testing.T) {
	landed := func(queue, ref, commit string, at int64, tried ...string) task.Task {
		result := ext.TaskResult{Commit: commit, Finished: at}
		return task.Task{State: ext.TaskDone, Queue: queue, Origin: task.Origin{Ref: ref}, Result: result, Tried: tried}
	}
	f := newFixture(t,
		landed("ours", "side", "tested", 1, triedTest),
		landed("ours", "main", "later", 9),
		landed("ours", "side", "elsewhere", 2),
		landed("theirs", "main", "the user's", 3),
		landed("ours", "main", "", 4),
		landed("ours", "main", "earlier", 5),
	)
	if got := task.IDs(untested(f.m.Board.Now())); !slices.Equal(got, []string{"T6", "T2"}) {
		t.Errorf("got %q", got)
	}
}
