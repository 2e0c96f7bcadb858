package journal

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/board"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/store"
	"lanehand/server/proc"
)

// fixture is a real repository with the tasks T1 and T2 in review. The files a and b have the lines 1 to 3 on main.
// The commit "one" puts the word one at the top of both, and "two", on top of that, adds the file dir/c.
type fixture struct {
	*testing.T
	*Journal
	ctx context.Context
	at  *checkout.Checkout
	dir string
	env proc.Env
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	home, _ := filepath.EvalSymlinks(t.TempDir())
	f := &fixture{T: t, dir: filepath.Join(home, "project")}
	f.env = proc.Env{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	f.ctx = ext.WithCaller(context.Background(), ext.Caller{Dir: f.dir, Env: f.env})
	f.must(os.Mkdir(f.dir, 0o755))
	f.sh(`printf '[user]\nname = Test\nemail = test@example.com\n[maintenance]\nauto = false\n' > ~/.gitconfig
		git init -q -b main --template=; seq 3 | tee a > b; git add -A; git commit -qm start
		printf 'one\n2\n3\n' | tee a > b; git commit -qam one; git tag one
		mkdir dir; echo two > dir/c; git add -A; git commit -qm two; git tag two; git reset -q --hard HEAD~2`)
	place, err := git.Locate(f.ctx, f.dir, f.env)
	f.must(err)
	db, err := store.Open(filepath.Join(home, "state.db"))
	f.must(err)
	t.Cleanup(func() { f.must(db.Close()) })
	f.Journal = &Journal{Store: db, Checkouts: &checkout.Set{Main: place}}
	f.at, err = f.Checkouts.At(f.ctx, f.dir)
	f.must(err)
	f.loadBoard()
	f.must(f.Board.Edit(f.ctx, "test", func(e *board.Edit) error {
		e.PutTask(&task.Task{ID: "T1", Number: 1, State: ext.TaskReview})
		e.PutTask(&task.Task{ID: "T2", Number: 2, State: ext.TaskReview})
		return nil
	}))
	return f
}

func (f *fixture) Publish(string, any) {}

func (f *fixture) loadBoard() {
	tasks, err := board.Open(f.Store, f)
	f.must(err)
	f.Board = tasks
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// sh returns a script's output, in which every run of white space has become one space.
func (f *fixture) sh(script string) string {
	f.Helper()
	out, err := proc.Output(f.ctx, proc.Cmd{Argv: []string{"sh", "-ec", script}, Dir: f.dir, Env: f.env})
	f.must(err)
	return strings.Join(strings.Fields(string(out)), " ")
}

func (f *fixture) want(script, words string) {
	f.Helper()
	if got := f.sh(script); got != words {
		f.Fatalf("%s\n got: %s\nwant: %s", script, got, words)
	}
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
	f.must(err)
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
	tip, err := f.at.Repo(f.ctx).Head(f.ctx)
	f.must(err)
	f.must(p.MoveHead(f.ctx, tip, f.sh("git rev-parse "+commit)))
	_, err = p.FollowInFiles(f.ctx, tip.Commit, p.Ref.To)
	f.must(err)
	_, err = p.FollowInIndex(f.ctx)
	f.must(err)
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
	f.must(err)
	p := &Plan{Step: Step{Kind: ext.UndoUndo, Undoes: id}, Checkout: f.at}
	defer p.Close()
	if err := f.Reverse(f.ctx, p, s); err != nil {
		return err
	}
	return f.Take(f.ctx, p)
}

// everything is the state of the branch, the index and the files. It fails if the index is locked.
const everything = `test ! -e .git/index.lock; git rev-parse HEAD; git ls-files -s; grep -r --exclude-dir=.git . | sort`
