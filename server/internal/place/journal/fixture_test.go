package journal

import (
	"strings"
	"testing"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/board"
	"lanehand/server/internal/storage/repotest"
)

// fixture is a real repository with the tasks T1 and T2 in review. The files a and b have the lines 1 to 3 on main.
// The commit "one" puts the word one at the top of both, and "two", on top of that, adds the file dir/c.
type fixture struct {
	*repotest.Repo
	*Journal
	at *checkout.Checkout
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{Repo: repotest.New(t)}
	f.Sh(`seq 3 | tee a > b; git add -A; git commit -qm start
		printf 'one\n2\n3\n' | tee a > b; git commit -qam one; git tag one
		mkdir dir; echo two > dir/c; git add -A; git commit -qm two; git tag two; git reset -q --hard HEAD~2`)
	place, db := f.Open()
	t.Cleanup(func() { f.Must(db.Close()) })
	f.Journal = &Journal{Store: db, Checkouts: &checkout.Set{Main: place}}
	at, err := f.Checkouts.At(f.Ctx, f.Dir)
	f.Must(err)
	f.at = at
	f.loadBoard()
	f.Must(f.Board.Edit(f.Ctx, "test", func(e *board.Edit) error {
		e.PutTask(&task.Task{ID: "T1", Number: 1, State: ext.TaskReview})
		e.PutTask(&task.Task{ID: "T2", Number: 2, State: ext.TaskReview})
		return nil
	}))
	return f
}

func (f *fixture) loadBoard() {
	tasks, err := board.Open(f.Store, f)
	f.Must(err)
	f.Board = tasks
}

// wantTask looks in memory and in the store.
func (f *fixture) wantTask(id string, want ext.TaskState) {
	f.Helper()
	inMemory := f.Board.Now().Task(id).State
	f.loadBoard()
	if stored := f.Board.Now().Task(id).State; inMemory != want || stored != want {
		f.Fatalf("%s is %s, and stored as %s; want %s", id, inMemory, stored, want)
	}
}

// wantSteps compares all stored steps, oldest first, with a list such as "U1:undone U2 U3:pending".
func (f *fixture) wantSteps(want string) {
	f.Helper()
	all, err := steps.All(f.Store)
	f.Must(err)
	var got []string
	for _, s := range all {
		switch {
		case s.Pending:
			got = append(got, s.ID+":pending")
		case s.Undone:
			got = append(got, s.ID+":undone")
		default:
			got = append(got, s.ID)
		}
	}
	if strings.Join(got, " ") != want {
		f.Fatalf("the steps are %v, want %s", got, want)
	}
}

// landing plans the step that takes main to a commit, and closes a task.
func (f *fixture) landing(id, commit string) *Plan {
	f.Helper()
	p := &Plan{Step: Step{Kind: ext.UndoLanding, Title: "Land " + id}, Checkout: f.at}
	tip, err := f.at.Repo(f.Ctx).Head(f.Ctx)
	f.Must(err)
	f.Must(p.MoveHead(f.Ctx, tip, f.Words("git rev-parse "+commit)))
	_, err = p.FollowInFiles(f.Ctx, tip.Commit, p.Ref.To)
	f.Must(err)
	_, err = p.FollowInIndex(f.Ctx)
	f.Must(err)
	done := task.Standing{State: ext.TaskDone, Commit: p.Ref.To}
	p.Tasks = []task.Shift{{Task: id, From: f.Board.Now().Task(id).Standing(), To: done}}
	return p
}

// writing plans a step that only makes a file.
func (f *fixture) writing(path string) *Plan {
	move := Move{Path: path, After: review.Content{Mode: review.Regular, Data: "new\n"}}
	return &Plan{Step: Step{Kind: ext.UndoVerdict}, Checkout: f.at, Writes: []Move{move}}
}

func (f *fixture) undo(id string) error {
	f.Helper()
	s, err := f.Get(id)
	f.Must(err)
	p := &Plan{Step: Step{Kind: ext.UndoUndo, Undoes: id}, Checkout: f.at}
	defer p.Close()
	if err := f.Reverse(f.Ctx, p, s); err != nil {
		return err
	}
	return f.Take(f.Ctx, p)
}

// everything is the state of the branch, the index and the files. It fails if the index is locked.
const everything = `test ! -e .git/index.lock; git rev-parse HEAD; git ls-files -s; grep -r --exclude-dir=.git . | sort`
