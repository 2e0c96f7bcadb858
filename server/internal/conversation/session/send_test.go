package session

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"go.uber.org/zap"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/draft"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/storage/store"
)

// fixture is the session S1. It conducts the turns itself, so no agent starts.
type fixture struct {
	*testing.T
	*Session
	db *store.Store
	// begun has the text of each turn as it begins. The turn then waits for ends, or to be cancelled.
	begun chan string
	ends  chan error
}

func newFixture(t *testing.T, stored record) *fixture {
	t.Parallel()
	db, err := store.Open(filepath.Join(t.TempDir(), "state.db"))
	f := &fixture{T: t, db: db, begun: make(chan string, 8), ends: make(chan error)}
	f.must(err)
	stored.ID, stored.Kind, stored.Mode = "S1", ext.KindConversation, ext.ModeAsk
	f.must(db.Update(t.Context(), "test", func(tx *store.Tx) error { return records.Put(tx, "S1", stored) }))
	f.open()
	t.Cleanup(func() {
		f.m.Close()
		f.must(db.Close())
	})
	return f
}

func (f *fixture) open() {
	drafts := &draft.Keeper{Dir: f.TempDir(), Events: f, Questions: func() []ext.Question { return nil }}
	m, err := Open(Config{Store: f.db, Events: f, Log: zap.NewNop(), Spaces: &workspace.Host{}, Drafts: drafts, IdleRelease: time.Hour})
	f.must(err)
	m.Conductor = f
	f.Session, err = m.Get("S1")
	f.must(err)
}

func (f *fixture) Publish(string, any)                   {}
func (f *fixture) Reviewable(string, string) (int, bool) { return 0, false }

func (f *fixture) Conduct(t *Turn) (agents.Result, error) {
	f.begun <- t.prompt().Text
	if t.Text == "panic" {
		panic("a bug")
	}
	select {
	case err := <-f.ends:
		return agents.Result{Stop: agents.StopFinished}, err
	case <-t.Context().Done():
		return agents.Result{}, context.Cause(t.Context())
	}
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) send(texts ...string) {
	f.Helper()
	for _, text := range texts {
		_, err := f.Send(f.Context(), Request{Text: text})
		f.must(err)
	}
}

// run lets the next turn end, and checks its text.
func (f *fixture) run(text string, failure error) {
	f.Helper()
	if got := <-f.begun; got != text {
		f.Fatalf("%q began, want %q", got, text)
	}
	f.ends <- failure
}

func (f *fixture) wantOutcome(turn int, want ext.Outcome) {
	f.Helper()
	if result, err := f.Wait(f.Context(), turn); err != nil || result.Outcome != want {
		f.Fatalf("turn %d gave %+v, %v; want %s", turn, result, err, want)
	}
}

func (f *fixture) wantState(want ext.SessionState, followUps ...string) {
	f.Helper()
	if view := f.View(); view.State != want || !slices.Equal(view.FollowUps, followUps) {
		f.Fatalf("the session is %s with %q, want %s with %q", view.State, view.FollowUps, want, followUps)
	}
}

func TestFollowUpsWaitBehindAFailure(t *testing.T) {
	f := newFixture(t, record{})
	f.send("first", "second", "panic")
	f.wantState(ext.SessionStarting, "second", "panic")
	f.run("first", agents.ErrUsageLimit)
	f.wantOutcome(1, ext.TurnLimited)
	f.wantOutcome(2, ext.TurnHeld)
	f.wantState(ext.SessionFailed, "second", "panic")

	_, err := f.Resume(t.Context())
	f.must(err)
	f.run("first", errors.New("broken"))
	f.wantOutcome(4, ext.TurnFailed)
	f.send("instead")
	f.run("instead", nil)
	f.run("second", nil)
	<-f.begun
	f.wantOutcome(3, ext.TurnFailed)
	f.wantState(ext.SessionFailed)
	if _, err := f.Wait(t.Context(), 6); ext.CodeOf(err) != ext.NotFound {
		t.Errorf("waiting for a turn that nobody has sent gave %v", err)
	}
}

func TestCancelHandsBackWhatWaits(t *testing.T) {
	f := newFixture(t, record{})
	f.send("first", "second", "third")
	<-f.begun
	if unsent, err := f.Cancel(t.Context()); err != nil || !slices.Equal(unsent, []string{"second", "third"}) {
		t.Fatalf("got %q, %v", unsent, err)
	}
	for turn := range 3 {
		f.wantOutcome(turn+1, ext.TurnCancelled)
	}
	f.wantState(ext.SessionIdle)
	f.send("next")
	f.run("next", nil)
	f.wantOutcome(4, ext.TurnDone)
}

func TestTurnThatAShutdownInterruptsResumesAheadOfTheRest(t *testing.T) {
	f := newFixture(t, record{})
	f.send("first", "second")
	<-f.begun
	f.m.Close()
	f.open()
	f.wantOutcome(1, ext.TurnInterrupted)
	f.wantState(ext.SessionInterrupted, "second")
	_, err := f.Resume(t.Context())
	f.must(err)
	f.run("first", nil)
	f.run("second", nil)
	f.wantOutcome(2, ext.TurnDone)
	if _, err := f.Resume(t.Context()); ext.CodeOf(err) != ext.Conflict {
		t.Errorf("resuming again gave %v", err)
	}
}

func TestPromptThatWasSentBeforeACrashIsNotSentAgain(t *testing.T) {
	f := newFixture(t, record{Turns: 1, Active: &turn{Request: Request{Text: "first"}, Number: 1, Sent: true}})
	f.wantOutcome(1, ext.TurnInterrupted)
	if _, err := f.Ask(t.Context(), "question", ""); err == nil {
		t.Fatal("a question took the place of the interrupted turn")
	}
	_, err := f.Resume(t.Context())
	f.must(err)
	if got := <-f.begun; got == "first" || got == "" {
		t.Errorf("it resumed with %q", got)
	}
}

func TestOnlyItsTaskResumesATasksSession(t *testing.T) {
	f := newFixture(t, record{Task: "T1", Turns: 1, Active: &turn{Request: Request{Text: "first"}, Number: 1}})
	if _, err := f.Resume(ext.WithCaller(t.Context(), ext.Caller{Role: ext.RoleUser})); err == nil {
		t.Fatal("the user resumed it")
	}
	_, err := f.Resume(ext.WithCaller(t.Context(), ext.Caller{Role: ext.RoleDaemon}))
	f.must(err)
	f.run("first", nil)
	f.wantOutcome(2, ext.TurnDone)
}

func (f *fixture) AgentEnded(string)                                 {}
func (f *fixture) MakeWay(context.Context, *Session) error           { return nil }
func (f *fixture) TakeIn(context.Context, *Session, time.Time) error { return nil }
