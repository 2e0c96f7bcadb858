package queue

import (
	"slices"
	"strings"
	"testing"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/question"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/repotest"
	"lanehand/server/internal/work/change"
	"lanehand/server/internal/work/landing"
)

// fixture is a real repository whose file a has the lines 1 to 5, with a manager that starts no task.
type fixture struct {
	*repotest.Repo
	m *Manager
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{Repo: repotest.New(t)}
	f.Sh(`seq 5 > a; git add a; git commit -qm start`)
	place, db := f.Open()
	core, err := change.Assemble(f.Ctx, db, &workspace.Host{Place: place}, f, zap.NewNop())
	f.Must(err)
	changes, err := change.Open(core)
	f.Must(err)
	f.m = New(Config{Lander: &landing.Lander{Config: core, Changes: changes}, Questions: question.NewBoard(db, f)})
	f.m.Stop()
	t.Cleanup(func() {
		changes.Close()
		f.Must(db.Close())
	})
	return f
}

func (f *fixture) wantLines(commit, want string) {
	f.Helper()
	if got := f.Words("GIT_ALTERNATE_OBJECT_DIRECTORIES=.git/lanehand/objects git show " + commit + ":a"); got != want {
		f.Fatalf("got %s, want %s", got, want)
	}
}

// add puts the next task of the queue q on the board.
func (f *fixture) add(t task.Task) *task.Task {
	f.Helper()
	t.Queue, t.Origin = "q", task.Origin{Root: f.Dir, Ref: "refs/heads/main"}
	f.Must(f.m.Edit(f.Ctx, "test", func(e *Edit) error {
		t.ID, t.Number = e.NewID()
		e.PutTask(&t)
		return nil
	}))
	return &t
}

// offer adds a task in review, whose work is a script's on top of the last of the tasks in stack, or of main.
func (f *fixture) offer(order int, script string, stack ...string) *task.Task {
	f.Helper()
	base := "main"
	for _, id := range stack {
		base = f.m.task(id).Run.Head
	}
	ids := strings.Fields(f.Words("git checkout -q --detach " + base + ";" + script +
		"; git commit -qam work; git rev-parse HEAD^ HEAD; git checkout -q main"))
	run := task.Run{Order: order, Base: ids[0], Head: ids[1], Stack: stack, Offered: true, Offers: 1}
	return f.add(task.Task{State: ext.TaskReview, Run: run})
}

func (f *fixture) place(t *task.Task, stack ...string) placement {
	f.Helper()
	p, err := f.m.stacker(f.Ctx).place(t)
	f.Must(err)
	if !slices.Equal(p.stack, stack) {
		f.Fatalf("%s stands on %q, want %q", t.ID, p.stack, stack)
	}
	return p
}

func (f *fixture) reject(t *task.Task, hunks ...string) {
	f.Helper()
	_, err := f.m.Changes.Judge(f.Ctx, change.RefOf(t), ext.Judgement{Verdict: ext.VerdictRejected, Hunks: hunks})
	f.Must(err)
}

func TestTasksAreStackedInTheOrderThatTheyBegan(t *testing.T) {
	f := newFixture(t)
	f.offer(2, "swap a 3 later")
	f.offer(1, "swap a 1 earlier")
	f.Sh("swap a 5 tip; git commit -qam tip")
	p := f.place(f.add(task.Task{State: ext.TaskQueued}), "T2", "T1")
	f.wantLines(p.base+"^", "earlier 2 3 4 tip")
	f.wantLines(p.head, "earlier 2 later 4 tip")
}

func TestStackerWorksEachChangeOutOnceAsItWasReviewed(t *testing.T) {
	f := newFixture(t)
	first := f.offer(1, "swap a 1 good; swap a 3 bad")
	s := f.m.stacker(f.Ctx)
	apply := func() string {
		work, err := s.apply("T1", first.Run.Base)
		f.Must(err)
		return work.commit
	}
	untouched := apply()
	f.reject(first, "H2")
	if again := apply(); untouched != first.Run.Head || again != untouched {
		t.Errorf("the commit %s became %s, and then %s", first.Run.Head, untouched, again)
	}
	s = f.m.stacker(f.Ctx)
	f.wantLines(apply(), "good 2 3 4 5")
}

func TestTaskThatNoLongerFitsIsLeftOutUnlessItIsNeeded(t *testing.T) {
	f := newFixture(t)
	f.offer(1, "swap a 1 unfit")
	f.offer(2, "swap a 3 above", "T1")
	f.offer(3, "swap a 5 apart")
	f.Sh("swap a 1 tip; git commit -qam tip")
	free := f.place(f.add(task.Task{State: ext.TaskQueued}), "T3")
	f.wantLines(free.head, "tip 2 3 4 apart")
	if len(free.notes) != 1 || !strings.Contains(free.notes[0], "T1, T2") {
		t.Errorf("the notes are %q", free.notes)
	}
	needy := f.place(f.add(task.Task{State: ext.TaskQueued, After: []string{"T2"}}))
	if needy.clash == nil || needy.clash.id != "T1" || !strings.HasPrefix(needy.clash.text, "T1 conflicts in a with the commit ") {
		t.Errorf("the clash is %+v", needy.clash)
	}
}

func TestOwnConflictIsMarkedAndTheEarlierWorkStaysPinned(t *testing.T) {
	f := newFixture(t)
	own := f.offer(1, "swap a 1 own")
	f.Sh("swap a 1 tip; git commit -qam tip")
	p := f.place(own)
	if text := f.Words("git show " + p.head + ":a"); !slices.Equal(p.conflicts, []string{"a"}) ||
		!strings.Contains(text, git.Marker) {
		t.Errorf("got %s, with conflicts in %q", text, p.conflicts)
	}
	f.wantLines("refs/lanehand/tasks/T1-before", "own 2 3 4 5")
}

func TestDependencyThatWasKeptUncommittedIsBuiltOn(t *testing.T) {
	f := newFixture(t)
	kept := f.offer(1, "swap a 1 kept")
	shift := task.Shift{From: kept.Standing(), To: kept.Standing()}
	shift.To.State, shift.To.Kept = ext.TaskDone, true
	f.Must(f.m.apply(f.Ctx, "test", "T1", shift))
	f.wantLines(f.place(f.add(task.Task{State: ext.TaskQueued})).head, "1 2 3 4 5")
	f.wantLines(f.place(f.add(task.Task{State: ext.TaskQueued, After: []string{"T1"}})).head, "kept 2 3 4 5")
}

func TestRestackMovesWhatFitsAndLeavesTheRest(t *testing.T) {
	f := newFixture(t)
	first := f.offer(1, "swap a 1 bad; swap a 3 good")
	f.offer(2, "swap a 5 fits", "T1")
	unfit := f.offer(3, "swap a bad worse", "T1")
	f.reject(first, "H1")
	f.m.Restack(f.Ctx, "T1")
	f.wantLines(f.m.task("T2").Run.Head, "1 2 good 4 fits")
	if now := f.m.task("T3"); now.Run.Head != unfit.Run.Head || now.Detail == "" || now.State != ext.TaskReview {
		t.Errorf("got %+v", now)
	}
}
