package task

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	ext "lanehand/protocol-ext"
)

// TestScheduleKeepsEveryRule plays random boards to their end.
func TestScheduleKeepsEveryRule(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limits := Limits{Running: rapid.IntRange(1, 3).Draw(t, "running"), InReview: rapid.IntRange(1, 5).Draw(t, "inReview")}
		b := &Board{Queues: []*Queue{{ID: "a"}, {ID: "b"}, {ID: "c"}, {ID: "d"}}}
		for range rapid.IntRange(1, 14).Draw(t, "tasks") {
			task := &Task{State: ext.TaskQueued, Queue: rapid.SampledFrom(b.Queues).Draw(t, "queue").ID, Position: rapid.IntRange(0, 20).Draw(t, "position")}
			task.ID, task.Number = b.NewID()
			b.Put(task)
		}
		for range rapid.IntRange(0, 20).Draw(t, "edges") {
			task, other := rapid.SampledFrom(b.Tasks).Draw(t, "task"), rapid.SampledFrom(b.Tasks).Draw(t, "after")
			if after, err := b.CheckAfter(task.ID, append(slices.Clone(task.After), other.ID)); err == nil {
				task.After = after
			}
		}
		for order := 0; len(tasksIn(b, ext.TaskDone)) < len(b.Tasks); {
			startWhatMay(t, b, limits, &order)
			advanceOne(t, b)
		}
	})
}

func tasksIn(b *Board, states ...ext.TaskState) []*Task {
	return slices.DeleteFunc(slices.Clone(b.Tasks), func(task *Task) bool { return !task.Is(states...) })
}

// startWhatMay starts what the schedule says, and checks dependencies, queues and limits.
func startWhatMay(t *rapid.T, b *Board, limits Limits, order *int) {
	for _, task := range b.Schedule(limits).Start {
		stack := IDs(b.Under(task))
		for _, id := range task.After {
			if d := b.Task(id); d.State != ext.TaskDone && (d.State != ext.TaskReview || !slices.Contains(stack, id)) {
				t.Fatalf("%s starts without %s, which is %s", task.ID, id, d.State)
			}
		}
		if slices.ContainsFunc(tasksIn(b, ext.TaskRunning), func(other *Task) bool { return other.Queue == task.Queue }) {
			t.Fatalf("two tasks run in %s", task.Queue)
		}
		*order++
		task.State, task.Run = ext.TaskRunning, Run{Order: *order, Stack: stack, Head: "changed"}
	}
	if len(tasksIn(b, ext.TaskRunning)) > limits.Running || len(tasksIn(b, ext.TaskReview)) > limits.InReview {
		t.Fatalf("a limit is broken")
	}
}

// advanceOne ends a running task, or lands one.
func advanceOne(t *rapid.T, b *Board) {
	movable := slices.DeleteFunc(tasksIn(b, ext.TaskRunning, ext.TaskReview), func(task *Task) bool {
		return task.State == ext.TaskReview && len(b.Under(task)) > 0
	})
	if len(movable) == 0 {
		t.Fatalf("nothing can go on, with %v waiting", IDs(tasksIn(b, ext.TaskQueued, ext.TaskReady)))
	}
	task := rapid.SampledFrom(movable).Draw(t, "next")
	task.State = map[ext.TaskState]ext.TaskState{ext.TaskRunning: ext.TaskReview, ext.TaskReview: ext.TaskDone}[task.State]
}

func TestDocumentRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(rapid.SampledFrom([]string{"+++", "# é", "a = \"b\"", "", "text"}), 0, 5).Draw(t, "lines")
		want := ext.NewTask{Prompt: strings.TrimSpace(strings.Join(lines, "\n")), Goal: rapid.SampledFrom([]string{"", "it's \"+++\"", "a\n+++\nb"}).Draw(t, "goal")}
		text := Document(want)
		if rapid.Bool().Draw(t, "windows") {
			text = "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
		}
		if got, err := ParseDocument(text); err != nil || got.Prompt != want.Prompt || got.Goal != want.Goal {
			t.Fatalf("%q gives %+v, %v", text, got, err)
		}
	})
}

func TestWeakenedTestsAreFlagged(t *testing.T) {
	for want, edits := range map[string][]FileEdit{
		"a_test.go: TestOld was deleted":           {{Path: "a_test.go", Removed: []string{"func TestOld(t *testing.T) {", "t.Error(1)"}}},
		"tests/test_a.py: a test is skipped by":    {{Path: "tests/test_a.py", Added: []string{"@pytest.mark.skip"}}},
		"a.spec.ts: a test is skipped by `it.only": {{Path: "a.spec.ts", Removed: []string{"it('adds', () => {"}, Added: []string{"it.only('adds', () => {"}}},
		"a.test.js: checks were changed":           {{Path: "a.test.js", Removed: []string{"expect(x).toBe(3)"}, Added: []string{"// expect(x).toBe(3)"}}},
		"": {
			{Path: "a_test.go", Removed: []string{"func TestMoved(t *testing.T) {"}}, {Path: "b_test.go", Added: []string{"func TestMoved(t *testing.T) {"}},
			{Path: "test_c.py", Removed: []string{"assert x  == 1"}, Added: []string{"    assert x == 1", "assert y"}},
			{Path: "latest.py", Removed: []string{"assert ready"}},
		},
	} {
		if got := Weakened(edits); want == "" && len(got) > 0 || want != "" && (len(got) != 1 || !strings.HasPrefix(got[0], want)) {
			t.Errorf("want %q, got %q", want, got)
		}
	}
}
