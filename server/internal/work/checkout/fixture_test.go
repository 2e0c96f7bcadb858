package checkout

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/zap/zaptest"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/store"
	"lanehand/server/proc"
)

// fixture is a real repository whose a.txt has the lines 1 to 9. A shell script stands for each turn of an agent.
type fixture struct {
	*testing.T
	*Manager
	ctx  context.Context
	dir  string
	env  proc.Env
	sent []string
}

// editFunctions lets scripts say `swap FILE OLD NEW` and `hook NAME BODY`.
const editFunctions = `set -e
swap() { sed "s/^$2\$/$3/" "$1" > "$HOME/swapped"; cat "$HOME/swapped" > "$1"; }
hook() { mkdir -p .git/hooks; printf '#!/bin/sh\n%s\n' "$2" > ".git/hooks/$1"; chmod +x ".git/hooks/$1"; }
`

// newFixture commits what setup leaves.
func newFixture(t *testing.T, setup string) *fixture {
	t.Parallel()
	home, _ := filepath.EvalSymlinks(t.TempDir())
	f := &fixture{T: t, dir: filepath.Join(home, "my projét")}
	f.env = proc.Env{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	f.ctx = ext.WithCaller(context.Background(), ext.Caller{Role: ext.RoleUser, Dir: f.dir, Env: f.env})
	f.must(os.Mkdir(f.dir, 0o755))
	f.must(os.WriteFile(filepath.Join(home, ".gitconfig"), []byte("[user]\nname = Test\nemail = test@example.com\n"), 0o644))
	f.sh("git init -q -b main --template=; seq 9 > a.txt\n" + setup + "\ngit add -A; git commit -q --no-verify -m Start")
	place, err := git.Locate(f.ctx, f.dir, f.env)
	f.must(err)
	db, err := store.Open(filepath.Join(home, "state.db"))
	f.must(err)
	f.Manager = New(Config{
		Store: db, Place: place, Events: f, Log: zaptest.NewLogger(t), Sessions: f, Changed: func() {},
		CommitMode: func(context.Context, string) (string, error) { return generated, nil },
	})
	t.Cleanup(func() {
		f.Close()
		f.must(db.Close())
	})
	return f
}

func (f *fixture) Publish(string, any)                                 {}
func (f *fixture) Dir(string) (string, error)                          { return f.dir, nil }
func (f *fixture) Ask(context.Context, string, string) (string, error) { return "", nil }

func (f *fixture) Send(_ context.Context, feedback Feedback) (ext.Accepted, error) {
	f.sent = append(f.sent, feedback.Prompt)
	return ext.Accepted{Session: feedback.Session}, nil
}

// restart is a new daemon on the same state.
func (f *fixture) restart() {
	f.Close()
	f.Manager = New(f.Config)
	f.must(f.Recover(f.ctx))
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) fails(err error, with string) {
	f.Helper()
	if err == nil || !strings.Contains(err.Error(), with) {
		f.Fatalf("got the error %v, want one with %q", err, with)
	}
}

func (f *fixture) sh(script string) string {
	f.Helper()
	out, err := proc.Output(f.ctx, proc.Cmd{Argv: []string{"sh", "-c", editFunctions + script}, Dir: f.dir, Env: f.env})
	f.must(err)
	return string(out)
}

// want compares a script's output, in which every run of white space counts as one space.
func (f *fixture) want(script, words string) {
	f.Helper()
	if got := strings.Join(strings.Fields(f.sh(script)), " "); got != words {
		f.Fatalf("%s\n got: %s\nwant: %s", script, got, words)
	}
}

func (f *fixture) wantBytes(script, want string) {
	f.Helper()
	if got := f.sh(script); got != want {
		f.Fatalf("%s\n got: %q\nwant: %q", script, got, want)
	}
}

func (f *fixture) turn(session, script string) {
	f.Helper()
	turn, err := f.Begin(f.ctx, Start{Session: session, Dir: f.dir, Mode: ext.ModeAsk})
	f.must(err)
	f.sh(script)
	f.must(turn.End(f.ctx, ext.TurnDone, "Did it."))
	f.Manager.work.Wait() // or the look that follows a turn could catch the next edit half written
}

func (f *fixture) show(id string) ext.Review {
	f.Helper()
	shown, err := f.Show(f.ctx, ext.ReviewQuery{ID: id})
	f.must(err)
	return shown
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
	judged, err := f.Judge(f.ctx, ext.Judgement{ID: id, Verdict: verdict, Hunks: hunks})
	f.must(err)
	return judged
}

func (f *fixture) reject(id string, hunks ...string) ext.Judged {
	f.Helper()
	return f.judge(id, ext.VerdictRejected, hunks...)
}

func (f *fixture) finish(request ext.Finish, want ext.FinishOutcome) ext.Finished {
	f.Helper()
	done, err := f.Finish(f.ctx, request)
	if f.must(err); done.Outcome != want {
		f.Fatalf("got %+v, want %s", done, want)
	}
	return done
}

func (f *fixture) commitReview(id string) {
	f.Helper()
	f.finish(ext.Finish{ID: id}, ext.FinishCommitted)
}

func (f *fixture) undo(id string) {
	f.Helper()
	_, err := f.Undo(f.ctx, ext.UndoRef{ID: id})
	f.must(err)
}

// everything is the state of the branches, the index and the files.
const everything = `git for-each-ref refs/heads refs/stash; git ls-files -s; git worktree list
find . -name .git -prune -o -type f -exec cksum {} + | sort`
