package landing

import (
	"errors"
	"slices"
	"testing"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/journal"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/board"
	"lanehand/server/internal/storage/reviews"
	"lanehand/server/internal/storage/store"
	"lanehand/server/internal/work/change"
)

func (f *fixture) cannotLand(reason string) {
	f.Helper()
	before := f.Sh(everything)
	_, err := f.tryFinish(ext.Finish{ID: "T1"})
	f.fails(err, reason)
	f.wantBytes(everything, before)
	f.wantTask(ext.TaskReview)
}

func TestLandingOnADirtyTreeKeepsTheUsersEdits(t *testing.T) {
	f := newFixture(t, `printf 'a\r\nb\nc\r\n' > mixed.txt; echo x > gone.txt`)
	f.offer(`swap a.txt 2 task; printf 'A\r\nb\nc\r\n' > mixed.txt; rm gone.txt; mkdir dir; seq 3 > dir/new.txt`,
		"The task")
	f.Sh("swap a.txt 9 moved; git commit -qam Moved; swap a.txt 5 staged; git add a.txt; swap a.txt 3 unstaged; " +
		"printf mine >> mixed.txt")
	before := f.Sh(everything)
	f.commitReview("T1")
	f.Want("git log --format=%s; git show HEAD:a.txt", "The task Moved Start 1 task 3 4 5 6 7 8 moved")
	f.Want("git show :a.txt", "1 task 3 4 staged 6 7 8 moved")
	f.Want("cat a.txt", "1 task unstaged 4 staged 6 7 8 moved")
	f.wantBytes("cat mixed.txt; git status -s", "A\r\nb\nc\r\nmineMM a.txt\n M mixed.txt\n")
	f.undo("")
	f.wantBytes(everything, before)
}

func TestLandingWaitsOnAnOverlapAndNamesTheFile(t *testing.T) {
	f := newFixture(t, "echo '*.env' > .gitignore")
	f.offer("swap a.txt 2 task; echo task > x.env; mkdir dir; echo new > dir/new", "The task")
	f.Sh("swap a.txt 2 mine")
	f.cannotLand("your uncommitted edits to a.txt")
	f.Sh("git add a.txt; swap a.txt mine 2")
	f.cannotLand("your uncommitted edits to a.txt")
	f.Sh("git add a.txt; echo secret > x.env")
	f.cannotLand("your uncommitted edits to x.env")
	f.Sh("rm x.env; echo mine > dir")
	f.cannotLand("dir is in the way")
	f.Sh("git add dir; git commit -qm File")
	f.cannotLand("newer commits in dir")
	f.Sh("git rm -q dir; swap a.txt 2 mine; git commit -qam Mine")
	_, err := f.tryFinish(ext.Finish{ID: "T1"})
	overlap, ok := errors.AsType[*change.Overlap](err)
	if !ok || overlap.Uncommitted || !slices.Equal(overlap.Paths, []string{"a.txt"}) {
		t.Fatalf("got %v, want a conflict in a.txt", err)
	}
}

func TestLandingFollowsTheBranch(t *testing.T) {
	f := newFixture(t, "")
	f.offer("swap a.txt 2 task", "The task")
	f.Sh("git switch -qc side")
	asked, err := f.tryFinish(ext.Finish{ID: "T1"})
	f.Must(err)
	if asked.Outcome != ext.FinishOtherBranch {
		t.Fatalf("got %+v", asked)
	}
	f.edit(func(e *board.Edit) error {
		e.Amend("T1", func(t *task.Task) { t.Onto = "main" })
		return nil
	})
	f.commitReview("T1")
	f.Want("git log --format=%s main; git status -s; sed -n 2p a.txt", "The task Start 2")
	f.undo("")
	f.Sh("git worktree add -q ../elsewhere main")
	f.commitReview("T1")
	f.Want("sed -n 2p a.txt; cd ../elsewhere; git status -s; sed -n 2p a.txt", "2 task")
}

func TestLandingRefusesABranchThatIsBusyOrMoves(t *testing.T) {
	f := newFixture(t, "")
	f.offer("swap a.txt 2 task", "The task")
	f.Sh("git switch -qc side; git commit -q --allow-empty -m Side; git switch -q main; " +
		"git merge -q --no-ff --no-commit side")
	f.cannotLand("a merge is under way")
	f.Sh("git merge --abort; git rebase -q --root --exec false || :")
	f.cannotLand("a rebase is under way")
	f.Sh("git rebase --abort")
	f.Sh(`hook pre-commit 'git update-ref refs/heads/main $(git commit-tree -p main -m Meanwhile main^{tree})'`)
	_, err := f.tryFinish(ext.Finish{ID: "T1"})
	f.fails(err, "has moved")
	f.Want("git log --format=%s; git status -s", "Meanwhile Start")
	f.wantTask(ext.TaskReview)
}

// stored is what writes a review back as the store has it now.
func (f *fixture) stored(id string) reviews.Effect {
	f.Helper()
	record, err1 := reviews.Records.Get(f.Store, id)
	files, err2 := reviews.Files.Under(f.Store, id+"/")
	f.Must(errors.Join(err1, err2))
	return reviews.Effect{Record: record, Put: files}
}

func TestRecoveryCompletesAStepThatHadWrittenSomeFiles(t *testing.T) {
	f := newFixture(t, "seq 3 > b.txt")
	f.turn("S1", "swap a.txt 1 agent; swap b.txt 1 agent")
	unjudged := f.stored("S1")
	step, err := f.Journal.Get(f.reject("S1").Undo)
	f.Must(err)

	// Store and files go back to the moment between the step's two writes.
	step.Pending = true
	step.Then = []reviews.Effect{f.stored("S1")}
	f.Must(f.Store.Update(f.Ctx, "test", func(tx *store.Tx) error {
		return errors.Join(unjudged.Write(tx), store.Table[journal.Step]("step").Put(tx, step.ID, step))
	}))
	f.Sh("swap b.txt 1 agent; echo half > .lanehand-write; swap b.txt 3 mine")

	f.restart()
	f.Want("cat b.txt; git status -s", "1 2 mine M b.txt")
	f.wantReview("S1", "a.txt modified H1:rejected b.txt modified H2:rejected")
}

func TestTaskFollowsItsLandingThroughUndoAndRedo(t *testing.T) {
	f := newFixture(t, "")
	f.offer("swap a.txt 1 good; swap a.txt 5 bad", "")
	f.reject("T1", "H2")
	f.commitReview("T1")
	f.restart()
	f.undo("T1")
	f.wantTask(ext.TaskReview)
	f.wantReview("T1", "a.txt modified H1:pending H2:rejected")
	f.undo("T1")
	f.wantTask(ext.TaskDone)
	f.Want("git rev-parse main; git status -s", f.Board.Now().Task("T1").Result.Commit)
	f.Want("cat a.txt", "good 2 3 4 5 6 7 8 9")
}
