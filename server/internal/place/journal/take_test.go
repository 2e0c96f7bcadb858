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
	f.Sh("echo staged >> a; git add a; echo unstaged >> b")
	p := f.landing("T1", "one")
	f.Want("git commit -qm between || echo refused", "refused")
	f.Must(f.Take(f.Ctx, p))
	f.Want("git log --format=%s; git status -s", "one start M a M b")
	f.Want("git show :a; cat b", "one 2 3 staged one 2 3 unstaged")
	f.Want("find .git -name index.lock", "")
	f.wantTask("T1", ext.TaskDone)
	f.wantSteps("U1")
}

func TestFailedWriteTakesAllOfTheStepBack(t *testing.T) {
	f := newFixture(t)
	f.Sh("echo staged >> a; git add a")
	before := f.Words(everything)
	p := f.landing("T1", "two")
	f.Sh("echo mine > dir")
	if err := f.Take(f.Ctx, p); ext.CodeOf(err) != ext.Conflict || p.Concluded {
		t.Fatalf("got %v, concluded %t", err, p.Concluded)
	}
	f.Want("cat dir; rm dir;"+everything, "mine "+before)
	f.wantTask("T1", ext.TaskReview)
	f.wantSteps("")
}

func TestStepLosesToACommitThatCameFirst(t *testing.T) {
	f := newFixture(t)
	p := f.landing("T1", "one")
	f.Sh("git update-ref HEAD $(git commit-tree -p HEAD -m first HEAD^{tree})")
	if err := f.Take(f.Ctx, p); ext.CodeOf(err) != ext.Conflict {
		t.Fatalf("got %v", err)
	}
	f.Want("git log --format=%s; git status -s", "first start")
	f.wantTask("T1", ext.TaskReview)
}

func TestStepWithNoKindLeavesNothingToUndo(t *testing.T) {
	f := newFixture(t)
	p := f.writing("new")
	p.Kind = ""
	f.Must(f.Take(f.Ctx, p))
	f.Want("cat new", "new")
	f.wantSteps("")
}

func TestExtendedStepIsTheLatestAndIsUndoneWhole(t *testing.T) {
	f := newFixture(t)
	f.Must(f.Take(f.Ctx, f.landing("T1", "one")))
	f.Must(f.Take(f.Ctx, f.writing("new")))
	second := f.landing("T2", "two")
	second.Extends = "U1"
	f.Must(f.Take(f.Ctx, second))
	f.wantSteps("U2 U1")
	f.wantTask("T2", ext.TaskDone)
	if s, _ := f.Get(second.ID); s.ID != "U1" || !s.Concerns("T1") || !s.Concerns("T2") {
		t.Fatalf("got %+v", s)
	}
	f.Must(f.undo("U1"))
	f.Want("git log --format=%s; git status -s", "start ?? new")
}

func TestStepDoesNotExtendAcrossAnothersCommit(t *testing.T) {
	f := newFixture(t)
	f.Must(f.Take(f.Ctx, f.landing("T1", "one")))
	f.Sh("git commit -q --allow-empty -m mine")
	second := f.landing("T2", "$(git commit-tree -p HEAD -m two two^{tree})")
	second.Extends = "U1"
	f.Must(f.Take(f.Ctx, second))
	f.wantSteps("U1 U2")
	f.Must(f.undo(second.ID))
	f.Want("git log --format=%s", "mine one start")
}

func TestReverseKeepsLaterEditsAndRefusesOverlaps(t *testing.T) {
	f := newFixture(t)
	f.Must(f.Take(f.Ctx, f.landing("T1", "one")))
	f.Sh("echo staged >> a; git add a; printf 'reworded\n2\n3\n' > b")
	before := f.Words(everything)
	if err := f.undo("U1"); ext.CodeOf(err) != ext.Conflict {
		t.Fatalf("got %v", err)
	}
	f.Want(everything, before)
	f.Sh("printf 'one\n2\nmine\n' > b")
	f.Must(f.undo("U1"))
	f.Want("git log --format=%s; git show :a; cat a b", "start 1 2 3 staged 1 2 3 staged 1 2 mine")
}

func TestUndoingAnUndoPutsTheStepBackInForce(t *testing.T) {
	f := newFixture(t)
	f.Must(f.Take(f.Ctx, f.writing("new")))
	f.Must(f.undo("U1"))
	f.Must(f.undo("U2"))
	f.wantSteps("U1 U2:undone U3")
	f.Want("ls", "a b new")
	f.Must(f.undo("U3"))
	f.wantSteps("U1:undone U2 U3:undone U4")
	f.Want("ls", "a b")
}

func TestAStepGoesOnceItIsBothOldAndFarBack(t *testing.T) {
	f := newFixture(t)
	old := f.writing("old")
	old.Writes[0].After = review.Content{Mode: review.Regular, Data: "old\n"}
	f.Must(f.Take(f.Ctx, old))
	f.Must(f.Take(f.Ctx, f.writing("recent")))
	longAgo := time.Now().Add(-keptFor - time.Hour).UnixMilli()
	f.Must(f.Store.Update(f.Ctx, "age", func(tx *store.Tx) error {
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
	f.Must(err)
	if len(kept) != keptSteps+1 || kept[keptSteps].ID != "U2" {
		t.Fatalf("kept %v", kept)
	}
	if _, err := f.Load(old.Files); !errors.Is(err, store.ErrMissing) {
		t.Errorf("reading the old step's bytes gave %v", err)
	}
	f.Must(f.undo("U2"))
	f.Want("ls", "a b old")
}
