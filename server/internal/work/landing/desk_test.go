package landing

import (
	"slices"
	"testing"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
)

func TestDeskKeepsVerdictsThroughRestackAndRework(t *testing.T) {
	const work = "swap a.txt 1 good; swap a.txt 3 bad; echo new > new.txt"
	f := newFixture(t, "")
	f.offer(work, "Do the task.")
	if tree, err := f.Changes.Reviewed(f.Ctx, "T1"); tree != "" || err != nil {
		t.Fatalf("an untouched desk gave %q, %v", tree, err)
	}
	f.judge("T1", ext.VerdictAccepted, "H1")
	f.reject("T1", "H2")
	f.Must(f.Changes.Follow(f.Ctx, "T1"))
	f.Sh("swap a.txt 9 moved; git commit -qam Moved; rm -r .git/lanehand/desks")
	f.restart()
	base, head := f.work(work)
	f.apply(task.Restacked{Base: base, Head: head})
	f.Must(f.Changes.Follow(f.Ctx, "T1"))
	f.Sh("swap .git/lanehand/desks/T1/a.txt 5 hand")
	f.wantReview("T1", "a.txt modified H1:accepted H2:rejected H4:yours new.txt added H3:pending")
	tree, err := f.Changes.Reviewed(f.Ctx, "T1")
	f.Must(err)
	f.Want(ownObjects+"git show "+tree+":a.txt", "good 2 3 4 hand 6 7 8 moved")

	f.finish(ext.Finish{ID: "T1", Feedback: "More"}, ext.FinishSent)
	f.wantTask(ext.TaskQueued)
	if !f.show("T1").Busy {
		t.Fatal("the review is open while its agent has the work")
	}
	f.offer(ownObjects+"git read-tree -u --reset "+tree+"; swap a.txt 7 more", "[C1] Added.")
	f.wantReview("T1", "a.txt modified H1:accepted H2:rejected H4:yours H5:pending new.txt added H3:pending")
	if shown := f.show("T1"); shown.Round != 2 || shown.Comments[0].Reply != "Added." {
		t.Fatalf("got %+v", shown)
	}

	f.finish(ext.Finish{ID: "T1", NoCommit: true}, ext.FinishKept)
	f.Want("git status -s", "M a.txt ?? new.txt")
	f.wantTask(ext.TaskDone)
	f.undo("")
	f.wantTask(ext.TaskReview)
	f.commitReview("T1")
	f.wantTask(ext.TaskDone)
	f.Want("git log -1 --format=%s; git status -s; cat a.txt new.txt; ls .git/lanehand/desks",
		"Do the task good 2 3 4 hand 6 more 8 moved new")
}

func (f *fixture) stepIDs() (ids []string) {
	f.Helper()
	all, err := f.Journal.Steps()
	f.Must(err)
	for _, s := range all {
		ids = append(ids, s.ID)
	}
	return ids
}

func TestWithdrawingADeskTakesOnlyItsOwnSteps(t *testing.T) {
	f := newFixture(t, "")
	f.turn("S1", "swap a.txt 1 before")
	f.offer("swap a.txt 5 task", "")
	verdict := f.reject("T1", "H1").Undo
	f.turn("S1", "swap a.txt 9 after")
	all := f.stepIDs()
	f.apply(task.Command{Action: ext.DoDismiss})
	f.Must(f.Changes.Follow(f.Ctx, "T1"))
	if kept := f.stepIDs(); len(all) != 3 || all[1] != verdict || !slices.Equal(kept, []string{all[0], all[2]}) {
		t.Errorf("of %v, kept %v", all, kept)
	}
}
