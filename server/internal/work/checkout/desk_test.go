package checkout

import (
	"context"
	"strings"
	"testing"

	ext "lanehand/protocol-ext"
)

// offer commits what a script does on top of main in a worktree, and offers that as T1.
func (f *fixture) offer(script, summary string) Offer {
	f.Helper()
	ids := strings.Fields(f.sh("[ -e ../task ] || git worktree add -q --detach ../task; cd ../task; git checkout -qf --detach main" +
		"; git rev-parse HEAD\n" + script + "\ngit add -A; git commit -qm Work; git rev-parse HEAD"))
	offer := Offer{ID: "T1", Title: "The task", Session: "S1", Origin: f.dir, Base: ids[0], Head: ids[1], Summary: summary}
	f.must(f.Offer(f.ctx, offer))
	return offer
}

func TestDeskKeepsVerdictsThroughRestackAndRework(t *testing.T) {
	const work = "swap a.txt 1 good; swap a.txt 3 bad; echo new > new.txt"
	f := newFixture(t, "")
	first := f.offer(work, "Do the task.")
	if tree, err := f.Reviewed(f.ctx, "T1"); tree != "" || err != nil {
		t.Fatalf("an untouched desk gave %q, %v", tree, err)
	}
	f.judge("T1", ext.VerdictAccepted, "H1")
	f.reject("T1", "H2")
	f.must(f.Offer(f.ctx, first))
	f.sh("swap a.txt 9 moved; git commit -qam Moved; rm -r .git/lanehand/desks")
	f.restart()
	f.offer(work, "")
	f.sh("swap .git/lanehand/desks/T1/a.txt 5 hand")
	f.wantReview("T1", "a.txt modified H1:accepted H2:rejected H4:yours new.txt added H3:pending")
	tree, err := f.Reviewed(f.ctx, "T1")
	f.must(err)
	f.want("git show "+tree+":a.txt", "good 2 3 4 hand 6 7 8 moved")

	done, err := f.FinishDesk(f.ctx, ext.Finish{ID: "T1", Feedback: "More"}, Target{})
	if f.must(err); done.Outcome != ext.FinishSent || !f.show("T1").Busy {
		t.Fatalf("got %+v", done)
	}
	f.offer("git read-tree -u --reset "+tree+"; swap a.txt 7 more", "[C1] Added.")
	f.wantReview("T1", "a.txt modified H1:accepted H2:rejected H4:yours H5:pending new.txt added H3:pending")
	if shown := f.show("T1"); shown.Round != 2 || shown.Comments[0].Reply != "Added." {
		t.Fatalf("got %+v", shown)
	}

	_, err = f.FinishDesk(f.ctx, ext.Finish{ID: "T1", NoCommit: true}, Target{})
	f.must(err)
	f.want("git status -s", "M a.txt ?? new.txt")
	f.undo("")
	_, err = f.FinishDesk(f.ctx, ext.Finish{ID: "T1"}, Target{Branch: "main", Mode: generated})
	f.must(err)
	f.must(f.Withdraw(f.ctx, "T1"))
	f.want("git log -1 --format=%s; git status -s; cat a.txt new.txt; ls .git/lanehand/desks", "Do the task good 2 3 4 hand 6 more 8 moved new")
}

func TestGateSeesTheCommitAndCanRefuseIt(t *testing.T) {
	f := newFixture(t, "")
	f.Gate = func(_ context.Context, gate Gate) error {
		return &GateError{Text: "Tests fail.", Output: f.sh("git show " + gate.Commit + ":a.txt | head -1")}
	}
	f.turn("S1", "swap a.txt 1 agent")
	done := f.finish(ext.Finish{ID: "S1"}, ext.FinishTestsFailed)
	if f.want("git log --format=%s", "Start"); done.Output != "agent\n" {
		t.Fatalf("the gate saw %q", done.Output)
	}
	f.finish(done.Next[1].Finish, ext.FinishCommitted)
}
