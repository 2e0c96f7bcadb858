package task

import (
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	ext "lanehand/protocol-ext"
)

func oneOf[T any](t *rapid.T, choices ...T) T { return rapid.SampledFrom(choices).Draw(t, "choice") }

// landed is the shift that closes a task in review.
func landed(t *Task, commit string) Shift {
	shift := Shift{Task: t.ID, From: t.Standing(), To: t.Standing(), At: 1}
	shift.From.State = ext.TaskReview
	shift.To.State, shift.To.Detail = ext.TaskDone, ""
	shift.To.Commit, shift.To.Kept = commit, commit == ""
	return shift
}

// eventsFor has one event of each kind, and one of each command. The task may refuse any of them.
func eventsFor(t *rapid.T, now *Task) []Event {
	reopened := Shift{From: Standing{State: ext.TaskDone}, To: Standing{State: ext.TaskReview}}
	events := []Event{
		Started{Order: rapid.IntRange(1, 9).Draw(t, "order")},
		Failed{Why: "why"},
		Requeued{Wanted: oneOf(t, false, true), Unbegun: oneOf(t, false, true)},
		Asked{ID: "Q1", Kind: oneOf(t, ext.AskQuestion, ext.AskPlan, ext.AskTests, ext.AskConflict, ext.AskResume)},
		Answered{Reply: oneOf(t, ext.ReplyAllow, ext.ReplyDeny, ext.ReplyText), Text: "answer"},
		Offered{Due: oneOf(t, false, true), At: 1},
		Restacked{Base: "base", Head: "head"},
		Unfit{Why: "unfit"},
		Claimed{Doing: "landing", In: ext.TaskReview},
		Released{},
		landed(now, oneOf(t, "", "commit")),
		reopened,
	}
	command := Command{Text: oneOf(t, "text", "other", " "), Queue: Queue{ID: "q"}, At: 1}
	command.Origin = Origin{Root: "/", Ref: oneOf(t, "refs/heads/main", "refs/heads/side", "HEAD")}
	for _, command.Action = range []ext.TaskAction{
		ext.DoSeen, ext.DoDraft, ext.DoReady, ext.DoQueue, ext.DoStart, ext.DoRetry, ext.DoMessage, ext.DoCancel,
		ext.DoDismiss, ext.DoCommit,
	} {
		events = append(events, command)
	}
	return events
}

// At each step every event is tried, and one of those allowed is taken.
func TestNoEventBreaksARule(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		now := &Task{ID: "T1", State: ext.TaskDraft, Unseen: true}
		now.Result.Changed = oneOf(t, []string{"a"}, nil)
		for range 25 {
			var allowed []*Task
			for _, event := range eventsFor(t, now) {
				before := deepCopy(now)
				next, err := Apply(now, event)
				if !reflect.DeepEqual(now, before) || (next == nil) != (err != nil) {
					t.Fatalf("%#v made %+v of its argument, and returned %+v, %v", event, now, next, err)
				}
				if err != nil {
					continue
				}
				if rule := brokenRule(now, event, next); rule != "" {
					t.Fatalf("%s, but %#v takes\n%+v to\n%+v", rule, event, now, next)
				}
				if !reflect.DeepEqual(now, next) {
					allowed = append(allowed, next)
				}
			}
			now = oneOf(t, allowed...)
			if now.State == ext.TaskRunning && oneOf(t, true, false) {
				now.Run.Messages = nil // its agent has had them
			}
		}
	})
}

func deepCopy(t *Task) *Task {
	c := *t
	c.Run.Messages, c.Run.Stack = slices.Clone(t.Run.Messages), slices.Clone(t.Run.Stack)
	if t.Run.Question != nil {
		c.Run.Question = new(*t.Run.Question)
	}
	return &c
}

func brokenRule(old *Task, event Event, next *Task) string {
	_, shift := event.(Shift)
	_, released := event.(Released)
	_, offered := event.(Offered)
	command, _ := event.(Command)
	had, has := old.Run.Messages, next.Run.Messages
	told := len(has) > len(had) && has[len(has)-1] == command.Text
	for _, rule := range []struct {
		text  string
		holds bool
	}{
		{"a landing task only shifts or is released", old.Landing == "" || shift || released},
		{"a landing task has no actions", next.Landing == "" || len(next.Actions()) == 0},
		{"only a release ends the landing phase", old.Landing == "" || released || next.Landing != ""},
		{"a command is one of the task's actions", command.Action == "" || old.Allows(command.Action)},
		{"a task waits just when it has a question", next.Is(ext.TaskWaiting) == (next.Run.Question != nil)},
		{"only a task in review is due", !next.Run.Due || next.Is(ext.TaskReview)},
		{"a task is closed just when it has finished", next.Closed() == (next.Result.Finished != 0)},
		{"only a draft is unseen", !next.Unseen || next.Is(ext.TaskDraft)},
		{"a task under way has a queue", next.Queue != "" || next.Section() != ext.SectionExecute},
		{"a task that has begun keeps its branch", old.Run.Order == 0 || next.Origin == old.Origin},
		{"a task keeps its order", old.Run.Order == 0 || next.Run.Order == 0 || next.Run.Order == old.Run.Order},
		{"only a shift lands work", shift || offered && next.Result.Changed == nil ||
			old.Is(ext.TaskDone) == next.Is(ext.TaskDone)},
		{"no message is dropped", len(has) >= len(had) && slices.Equal(has[:len(had)], had)},
		{"a message waits", command.Action != ext.DoMessage || told},
		{"no task rests on a message", len(has) == 0 || !next.Is(ext.TaskWaiting, ext.TaskReview, ext.TaskDone)},
	} {
		if !rule.holds {
			return rule.text
		}
	}
	return ""
}

func applied(t *testing.T, old *Task, events ...Event) *Task {
	t.Helper()
	for _, event := range events {
		next, err := Apply(old, event)
		if err != nil {
			t.Fatal(err)
		}
		old = next
	}
	return old
}

func inReview() *Task {
	t := &Task{ID: "T1", State: ext.TaskReview, Detail: "Not committed", Queue: "q"}
	t.Run = Run{Order: 1, Base: "base", Head: "head", Offers: 1}
	t.Result.Changed = []string{"a"}
	return t
}

func TestShiftingBackTwiceRestores(t *testing.T) {
	for _, commit := range []string{"commit", ""} {
		before := inReview()
		shift := landed(before, commit)
		now := applied(t, before, shift)
		for _, want := range []Standing{before.Standing(), now.Standing(), before.Standing()} {
			back, err := shift.Back(now)
			if err != nil {
				t.Fatal(err)
			}
			shift, now = back, applied(t, now, back)
			if !reflect.DeepEqual(now.Standing(), want) {
				t.Fatalf("got %+v, want %+v", now.Standing(), want)
			}
		}
	}
}

func TestShiftDoesNotGoBackOnceTheTaskHasGoneOn(t *testing.T) {
	landing := landed(inReview(), "commit")
	done := applied(t, inReview(), landing)
	undo, _ := landing.Back(done)
	sentBack := applied(t, done, undo, Command{Action: ext.DoMessage, Text: "more"})
	running := applied(t, sentBack, Started{})
	running.Run.Messages = nil
	for _, now := range []*Task{sentBack, running, applied(t, running, Offered{})} {
		if _, err := undo.Back(now); ext.CodeOf(err) != ext.Conflict {
			t.Errorf("redoing the landing of a task in the state %s gave %v", now.State, err)
		}
	}
}

func TestUndoOfAnAgentsCommitWaitsForItsTaskAndReopensIt(t *testing.T) {
	own := Shift{From: Standing{State: ext.TaskRunning}, To: Standing{State: ext.TaskRunning, Commit: "own"}}
	for now, want := range map[Standing]ext.TaskState{
		{State: ext.TaskRunning}:          "",
		{State: ext.TaskDone, Kept: true}: "",
		{State: ext.TaskReview}:           ext.TaskReview,
		{State: ext.TaskDone}:             ext.TaskReview,
		{State: ext.TaskDismissed}:        ext.TaskDismissed,
	} {
		back, err := own.Back(&Task{State: now.State, Run: Run{Kept: now.Kept}, Result: ext.TaskResult{Commit: "own"}})
		if (err != nil) != (want == "") || err == nil && (back.To.State != want || back.To.Commit != "") {
			t.Errorf("%+v went to %+v, %v", now, back.To, err)
		}
	}
}

func TestAFailureAfterAStopIsNotTheUsersDoing(t *testing.T) {
	running := &Task{ID: "T1", State: ext.TaskRunning, Queue: "q", Run: Run{Order: 1, Here: true}}
	stopped := applied(t, running, Command{Action: ext.DoCancel})
	failed := applied(t, stopped, Command{Action: ext.DoQueue, Queue: Queue{ID: "q", Here: true}}, Started{}, Failed{Why: "broken"})
	if !stopped.Run.Stopped || failed.Run.Stopped {
		t.Fatalf("stopped: %v, then failed: %v", stopped.Run.Stopped, failed.Run.Stopped)
	}
}

func TestAnAnswerIsNotRevertedOnceTheTaskHasRunOnIt(t *testing.T) {
	waiting := &Task{ID: "T1", State: ext.TaskWaiting, Queue: "q", Run: Run{Order: 1, Ended: 1, Question: &Question{}}}
	answered := &Task{ID: "T1", State: ext.TaskQueued, Queue: "q", Run: Run{Order: 1, Ended: 1, Messages: []string{"answer"}}}
	revert := Reverted{Before: new(waiting.Facets()), After: answered.Facets()}
	if now := applied(t, answered, revert); now.State != ext.TaskWaiting {
		t.Fatalf("the task is in the state %s", now.State)
	}
	answered.Run.Ended, answered.Run.Messages = 2, []string{"the user's own"}
	if now, err := Apply(answered, revert); err == nil {
		t.Fatalf("its messages are now %q", now.Run.Messages)
	}
}
