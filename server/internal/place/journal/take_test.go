package journal

import (
	"errors"
	"fmt"
	"testing"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/store"
)

func TestStepMovesBranchIndexFilesAndTaskTogether(t *testing.T) {
	f := newFixture(t)
	f.sh("echo staged >> a; git add a; echo unstaged >> b")
	p := f.landing("T1", "one")
	f.want("git commit -qm between || echo refused", "refused")
	f.must(f.Take(f.ctx, p))
	f.want("git log --format=%s; git status -s", "one start M a M b")
	f.want("git show :a; cat b", "one 2 3 staged one 2 3 unstaged")
	f.want("find .git -name index.lock", "")
	f.wantTask("T1", ext.TaskDone)
	f.wantSteps("U1")
}

func TestFailedWriteTakesAllOfTheStepBack(t *testing.T) {
	f := newFixture(t)
	f.sh("echo staged >> a; git add a")
	before := f.sh(everything)
	p := f.landing("T1", "two")
	f.sh("echo mine > dir")
	if err := f.Take(f.ctx, p); ext.CodeOf(err) != ext.Conflict || p.Concluded {
		t.Fatalf("got %v, concluded %t", err, p.Concluded)
	}
	f.want("cat dir; rm dir;"+everything, "mine "+before)
	f.wantTask("T1", ext.TaskReview)
	f.wantSteps("")
}

func TestStepLosesToACommitThatCameFirst(t *testing.T) {
	f := newFixture(t)
	p := f.landing("T1", "one")
	f.sh("git update-ref HEAD $(git commit-tree -p HEAD -m first HEAD^{tree})")
	if err := f.Take(f.ctx, p); ext.CodeOf(err) != ext.Conflict {
		t.Fatalf("got %v", err)
	}
	f.want("git log --format=%s; git status -s", "first start")
	f.wantTask("T1", ext.TaskReview)
}

func TestStepWithNoKindLeavesNothingToUndo(t *testing.T) {
	f := newFixture(t)
	p := f.writing("new")
	p.Kind = ""
	f.must(f.Take(f.ctx, p))
	f.want("cat new", "new")
	f.wantSteps("")
}

func TestExtendedStepIsTheLatestAndIsUndoneWhole(t *testing.T) {
	f := newFixture(t)
	f.must(f.Take(f.ctx, f.landing("T1", "one")))
	f.must(f.Take(f.ctx, f.writing("new")))
	second := f.landing("T2", "two")
	second.Extends = "U1"
	f.must(f.Take(f.ctx, second))
	f.wantSteps("U2 U1")
	f.wantTask("T2", ext.TaskDone)
	if s, _ := f.Get(second.ID); s.ID != "U1" || !s.Concerns("T1") || !s.Concerns("T2") {
		t.Fatalf("got %+v", s)
	}
	f.must(f.undo("U1"))
	f.want("git log --format=%s; git status -s", "start ?? new")
}

func TestStepDoesNotExtendAcrossAnothersCommit(t *testing.T) {
	f := newFixture(t)
	f.must(f.Take(f.ctx, f.landing("T1", "one")))
	f.sh("git commit -q --allow-empty -m mine")
	second := f.landing("T2", "$(git commit-tree -p HEAD -m two two^{tree})")
	second.Extends = "U1"
	f.must(f.Take(f.ctx, second))
	f.wantSteps("U1 U2")
	f.must(f.undo(second.ID))
	f.want("git log --format=%s", "mine one start")
}

func TestReverseKeepsLaterEditsAndRefusesOverlaps(t *testing.T) {
	f := newFixture(t)
	f.must(f.Take(f.ctx, f.landing("T1", "one")))
	f.sh("echo staged >> a; git add a; printf 'reworded\n2\n3\n' > b")
	before := f.sh(everything)
	if err := f.undo("U1"); ext.CodeOf(err) != ext.Conflict {
		t.Fatalf("got %v", err)
	}
	f.want(everything, before)
	f.sh("printf 'one\n2\nmine\n' > b")
	f.must(f.undo("U1"))
	f.want("git log --format=%s; git show :a; cat a b", "start 1 2 3 staged 1 2 3 staged 1 2 mine")
}

func TestUndoingAnUndoPutsTheStepBackInForce(t *testing.T) {
	f := newFixture(t)
	f.must(f.Take(f.ctx, f.writing("new")))
	f.must(f.undo("U1"))
	f.must(f.undo("U2"))
	f.wantSteps("U1 U2:undone U3")
	f.want("ls", "a b new")
	f.must(f.undo("U3"))
	f.wantSteps("U1:undone U2 U3:undone U4")
	f.want("ls", "a b")
}

func TestAStepGoesOnceItIsBothOldAndFarBack(t *testing.T) {
	f := newFixture(t)
	old := f.writing("old")
	old.Writes[0].After = review.Content{Mode: review.Regular, Data: "old\n"}
	f.must(f.Take(f.ctx, old))
	f.must(f.Take(f.ctx, f.writing("recent")))
	longAgo := time.Now().Add(-keptFor - time.Hour).UnixMilli()
	f.must(f.Store.Update(f.ctx, "age", func(tx *store.Tx) error {
		s, err := steps.Get(tx, old.ID)
		s.At = longAgo
		err = errors.Join(err, steps.Put(tx, s.ID, s))
		for i := range keptSteps {
			id := fmt.Sprint("X", i)
			err = errors.Join(err, steps.Put(tx, id, Step{ID: id, Kind: ext.UndoTurn, At: longAgo}))
		}
		used := map[string]bool{}
		return errors.Join(err, Prune(tx, used), tx.KeepBlobs(used))
	}))
	kept, err := f.Steps()
	f.must(err)
	if len(kept) != keptSteps+1 || kept[keptSteps].ID != "U2" {
		t.Fatalf("kept %v", kept)
	}
	if _, err := f.Load(old.Files); !errors.Is(err, store.ErrMissing) {
		t.Errorf("reading the old step's bytes gave %v", err)
	}
	f.must(f.undo("U2"))
	f.want("ls", "a b old")
}
