package task

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	ext "lanehand/protocol-ext"
)

// TestPlacingKeepsEveryRule plays random plans to their end, beside a queue of the user's.
func TestPlacingKeepsEveryRule(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limits := Limits{Running: rapid.IntRange(1, 4).Draw(t, "running"), InReview: rapid.IntRange(1, 8).Draw(t, "inReview")}
		// The user's queue has a name that the Manager would choose.
		b := &Board{Queues: []*Queue{{ID: "manager-1"}}, Goals: []*Goal{{ID: "G1", Later: true}}}
		theirs, aside := map[string]bool{}, 0
		for range rapid.IntRange(1, 16).Draw(t, "tasks") {
			task := &Task{State: ext.TaskReady, Options: ext.TaskOptions{Priority: rapid.IntRange(0, 1).Draw(t, "priority")}}
			task.ID, task.Number = b.NewID()
			task.Options.Files = rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", "d", "e", "f"}), 0, 2).Draw(t, "files")
			switch rapid.IntRange(0, 7).Draw(t, "kind") {
			case 0:
				task.State, task.Queue, theirs[task.ID] = ext.TaskQueued, "manager-1", true
			case 1:
				task.Goal, aside = "G1", aside+1
			}
			for _, earlier := range b.Tasks {
				if earlier.Goal == "" && rapid.IntRange(0, 6).Draw(t, "edge") == 0 {
					task.After = append(task.After, earlier.ID)
				}
			}
			b.Put(task)
		}
		overlap := func(x, y *Task) string {
			if at := slices.IndexFunc(x.Options.Files, func(file string) bool { return slices.Contains(y.Options.Files, file) }); at >= 0 {
				return x.Options.Files[at]
			}
			return ""
		}
		for order := 0; len(tasksIn(b, ext.TaskDone)) < len(b.Tasks)-aside; {
			startWhatMay(t, b, limits, &order)
			placements := b.Place(limits, overlap, func(*Task) string { return "" }).Placements
			for _, p := range placements {
				if b.Queue(p.Queue) == nil {
					b.Queues = append(b.Queues, &Queue{ID: p.Queue, Managed: true})
				}
				if !b.Queue(p.Queue).Managed || theirs[p.Task.ID] || p.Task.Goal != "" || p.Reason == "" {
					t.Fatalf("a wrong placement: %+v", p)
				}
				p.Task.State, p.Task.Queue, p.Task.Run.Stack = ext.TaskQueued, p.Queue, p.On
			}
			startWhatMay(t, b, limits, &order)
			for _, p := range placements {
				for _, other := range tasksIn(b, ext.TaskRunning, ext.TaskReview) {
					if other != p.Task && overlap(p.Task, other) != "" && !slices.Contains(p.Task.Run.Stack, other.ID) {
						t.Fatalf("%s could conflict with %s", p.Task.ID, other.ID)
					}
				}
				if p.Task.State != ext.TaskRunning {
					t.Fatalf("%s was placed, and did not start", p.Task.ID)
				}
			}
			advanceOne(t, b)
		}
	})
}

func TestLongestChainGoesFirst(t *testing.T) {
	b := &Board{}
	for _, after := range [][]string{nil, nil, {"T2"}, {"T3"}} {
		task := &Task{State: ext.TaskReady, After: after}
		task.ID, task.Number = b.NewID()
		b.Put(task)
	}
	first := func() string {
		return b.Place(Limits{Running: 1, InReview: 9}, func(_, _ *Task) string { return "" }, func(*Task) string { return "" }).Placements[0].Task.ID
	}
	if got := first(); got != "T2" {
		t.Errorf("%s goes first", got)
	}
	if b.Tasks[0].Options.Priority = 1; first() != "T1" {
		t.Error("priority does not come before the chain")
	}
}

func TestFindingsAreAlikeOnlyAboutTheSamePlace(t *testing.T) {
	const finding = "The parser drops the last field of a row when the row ends without a line break, in "
	if !Alike(finding+"csv/read.go.", finding+"CSV/read.go too") || Alike(finding+"csv/read.go", finding+"tsv/read.go") {
		t.Error("findings are merged wrongly")
	}
}
