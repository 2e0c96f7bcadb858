package landing

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/place/worktree"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/board"
	"lanehand/server/internal/storage/repotest"
	"lanehand/server/internal/work/change"
)

// Worktrees, and git calls that have no caller, go by the environment of the process.
func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "landing")
	if err := errors.Join(err, os.Setenv("HOME", home), os.Setenv("XDG_DATA_HOME", home)); err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	m.Run()
}

// fixture is a real repository whose a.txt has the lines 1 to 9, under the real layers. It has the sessions S1 and S2.
// A shell script stands for each turn of an agent.
type fixture struct {
	*repotest.Repo
	*Lander
	// prompts are those that sessions have been sent.
	prompts chan string
}

// The agent is never started, since the fixture conducts every turn.
const newRepository = `mkdir -p ~/.config/lanehand
printf '[agents.script]\ncommand = ["false"]\n[commit]\nmode = "generated"\n[sandbox]\nenabled = false\n' \
	> ~/.config/lanehand/config.toml
seq 9 > a.txt
`

// newFixture commits what setup leaves.
func newFixture(t *testing.T, setup string) *fixture {
	f := &fixture{Repo: repotest.New(t), prompts: make(chan string, 1)}
	f.Sh(newRepository + setup + "\ngit add -A; git commit -q --no-verify -m Start")
	f.open()
	t.Cleanup(f.close)
	for range 2 {
		_, err := f.Sessions.New(f.Ctx, ext.NewSession{})
		f.Must(err)
	}
	return f
}

func (f *fixture) open() {
	place, db := f.Open()
	log := zaptest.NewLogger(f.T, zaptest.Level(zap.WarnLevel))
	spaces := &workspace.Host{Place: place, Worktrees: worktree.New(place)}
	core, err := change.Assemble(f.Ctx, db, spaces, f, log)
	f.Must(err)
	core.Sessions, err = session.Open(session.Config{
		Store: db, Events: f, Log: log, Spaces: spaces, IdleRelease: time.Hour,
	})
	f.Must(err)
	core.Sessions.Conductor = f
	changes, err := change.Open(core)
	f.Must(err)
	f.Lander = &Lander{Config: core, Changes: changes}
	changes.Recover(f.Ctx)
	// With no look in the background, none can catch a script's edit half written.
	changes.Close()
}

func (f *fixture) close() {
	f.Evidence.Tests.Close()
	f.Sessions.Close()
	f.Must(f.Store.Close())
}

// restart is a new daemon on the same state.
func (f *fixture) restart() {
	f.close()
	f.open()
}

func (f *fixture) Reviewable(string, string) (int, bool) { return 0, false }

func (f *fixture) AgentEnded(string)                                         {}
func (f *fixture) MakeWay(context.Context, *session.Session) error           { return nil }
func (f *fixture) TakeIn(context.Context, *session.Session, time.Time) error { return nil }

func (f *fixture) Conduct(turn *session.Turn) (agents.Result, error) {
	f.prompts <- turn.Text
	return agents.Result{Stop: agents.StopFinished}, nil
}

func (f *fixture) fails(err error, with string) {
	f.Helper()
	if err == nil || !strings.Contains(err.Error(), with) {
		f.Fatalf("got the error %v, want one with %q", err, with)
	}
}

// ownObjects lets a script's git read the objects that Lanehand has not published.
const ownObjects = `export GIT_ALTERNATE_OBJECT_DIRECTORIES="$HOME/my projét/.git/lanehand/objects"; `

func (f *fixture) wantBytes(script, want string) {
	f.Helper()
	if got := f.Sh(script); got != want {
		f.Fatalf("%s\n got: %q\nwant: %q", script, got, want)
	}
}

func (f *fixture) session(id string) *session.Session {
	f.Helper()
	s, err := f.Sessions.Get(id)
	f.Must(err)
	return s
}

func (f *fixture) ref(id string) change.Ref {
	f.Helper()
	ref, err := f.Changes.Resolve(id)
	f.Must(err)
	return ref
}

func (f *fixture) turn(id, script string) {
	f.Helper()
	turn, err := f.Changes.Begin(f.Ctx, f.session(id).View(), 1)
	f.Must(err)
	f.Sh(script)
	f.Must(turn.End(f.Ctx, "Did it."))
}

func (f *fixture) show(id string) ext.Review {
	f.Helper()
	shown, err := f.Changes.Show(f.Ctx, f.ref(id), ext.ReviewQuery{})
	f.Must(err)
	return shown
}

func (f *fixture) tryJudge(request ext.Judgement) (ext.Judged, error) {
	return f.Changes.Judge(f.Ctx, f.ref(request.ID), request)
}

func (f *fixture) tryFinish(request ext.Finish) (ext.Finished, error) {
	return f.Finish(f.Ctx, f.ref(request.ID), request, Terms{Hooks: workspace.User()})
}

func (f *fixture) finish(request ext.Finish, want ext.FinishOutcome) ext.Finished {
	f.Helper()
	done, err := f.tryFinish(request)
	f.Must(err)
	if done.Outcome != want {
		f.Fatalf("got %+v, want %s", done, want)
	}
	return done
}

// wantReview compares with a list such as "a.txt modified H1:pending H2:conflict".
func (f *fixture) wantReview(id, want string) {
	f.Helper()
	var words []string
	for _, file := range f.show(id).Files {
		words = append(words, file.Path, string(file.Status))
		for _, hunk := range file.Hunks {
			state := string(hunk.Verdict)
			if hunk.Conflict {
				state = "conflict"
			} else if hunk.Yours {
				state = "yours"
			}
			words = append(words, hunk.ID+":"+state)
		}
	}
	if got := strings.Join(words, " "); got != want {
		f.Fatalf("the review\n got: %s\nwant: %s", got, want)
	}
}

func (f *fixture) judge(id string, verdict ext.Verdict, hunks ...string) ext.Judged {
	f.Helper()
	judged, err := f.tryJudge(ext.Judgement{ID: id, Verdict: verdict, Hunks: hunks})
	f.Must(err)
	return judged
}

func (f *fixture) reject(id string, hunks ...string) ext.Judged {
	f.Helper()
	return f.judge(id, ext.VerdictRejected, hunks...)
}

func (f *fixture) commitReview(id string) {
	f.Helper()
	f.finish(ext.Finish{ID: id}, ext.FinishCommitted)
}

func (f *fixture) undo(id string) {
	f.Helper()
	_, err := f.Undo(f.Ctx, ext.UndoRef{ID: id})
	f.Must(err)
}

// work commits what a script does on top of main in a worktree, as a task would.
func (f *fixture) work(script string) (base, head string) {
	f.Helper()
	ids := strings.Fields(f.Sh(`[ -e ../task ] || git worktree add -q --detach ../task
cd ../task; git checkout -qf --detach main; git rev-parse HEAD
` + script + "\ngit add -Af; git commit -qm Work; git rev-parse HEAD"))
	return ids[0], ids[1]
}

// offer takes T1, which is new or has been sent back, through a run of S2 that does what the script does.
func (f *fixture) offer(script, summary string) {
	f.Helper()
	base, head := f.work(script)
	f.edit(func(e *board.Edit) (err error) {
		if e.Task("T1") == nil {
			e.PutTask(&task.Task{ID: "T1", Number: 1, Prompt: "The task", State: ext.TaskDraft})
			e.PutQueue(task.Queue{ID: "q"})
			origin := task.Origin{Root: f.Dir, Ref: "refs/heads/main"}
			err = e.Apply("T1", task.Command{Action: ext.DoQueue, Queue: *e.Queue("q"), Origin: origin})
		}
		err = errors.Join(err, e.Apply("T1", task.Started{Order: 1}))
		e.Amend("T1", func(t *task.Task) {
			t.Run.Session, t.Run.Messages = "S2", nil
			t.Run.Base, t.Run.Head = base, head
			said, _ := review.Replies(summary)
			t.Sum(said)
			t.Result.Changed = []string{"a.txt"}
		})
		return errors.Join(err, e.Apply("T1", task.Offered{Replies: summary}))
	})
}

func (f *fixture) edit(edit func(*board.Edit) error) {
	f.Helper()
	f.Must(f.Board.Edit(f.Ctx, "test", edit))
}

// apply has an event happen to T1.
func (f *fixture) apply(event task.Event) {
	f.Helper()
	f.edit(func(e *board.Edit) error { return e.Apply("T1", event) })
}

// wantTask also checks that T1 is not left in its landing phase.
func (f *fixture) wantTask(state ext.TaskState) {
	f.Helper()
	if t := f.Board.Now().Task("T1"); t.State != state || t.Landing != "" {
		f.Fatalf("T1 is %s %s, want %s", t.State, t.Landing, state)
	}
}

// everything is the state of the branches, the index, the user's worktrees and the files.
const everything = `git for-each-ref refs/heads refs/stash; git ls-files -s
git worktree list | grep -v /_landing | tr -s ' '
find . -name .git -prune -o -type f -exec cksum {} + | sort`
