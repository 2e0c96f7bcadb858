package checkout

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/store"
)

// work does something in a worktree, as a task would, and returns its landing on main.
func (f *fixture) work(script string) Landing {
	ids := strings.Fields(f.sh("git worktree add -q --detach ../task; cd ../task; git rev-parse HEAD\n" + script + "\ngit add -Af; git write-tree"))
	return Landing{Branch: "main", Base: ids[0], Result: ids[1], Message: "The task"}
}

func (f *fixture) land(landing Landing) {
	f.Helper()
	_, err := f.Land(f.ctx, landing)
	f.must(err)
}

func (f *fixture) cannotLand(landing Landing, reason string) {
	f.Helper()
	before := f.sh(everything)
	_, err := f.Land(f.ctx, landing)
	f.fails(err, reason)
	f.wantBytes(everything, before)
}

func TestLandingOnADirtyTreeKeepsTheUsersEdits(t *testing.T) {
	f := newFixture(t, `printf 'a\r\nb\nc\r\n' > mixed.txt; echo x > gone.txt`)
	landing := f.work(`swap a.txt 2 task; printf 'A\r\nb\nc\r\n' > mixed.txt; rm gone.txt; mkdir dir; seq 3 > dir/new.txt`)
	f.sh("swap a.txt 9 moved; git commit -qam Moved; swap a.txt 5 staged; git add a.txt; swap a.txt 3 unstaged; printf mine >> mixed.txt")
	before := f.sh(everything)
	f.land(landing)
	f.want("git log --format=%s; git show HEAD:a.txt", "The task Moved Start 1 task 3 4 5 6 7 8 moved")
	f.want("git show :a.txt", "1 task 3 4 staged 6 7 8 moved")
	f.want("cat a.txt", "1 task unstaged 4 staged 6 7 8 moved")
	f.wantBytes("cat mixed.txt; git status -s", "A\r\nb\nc\r\nmineMM a.txt\n M mixed.txt\n")
	f.undo("")
	f.wantBytes(everything, before)
}

func TestLandingWaitsOnAnOverlapAndNamesTheFile(t *testing.T) {
	f := newFixture(t, "echo '*.env' > .gitignore")
	landing := f.work("swap a.txt 2 task; echo task > x.env; mkdir dir; echo new > dir/new")
	f.sh("swap a.txt 2 mine")
	f.cannotLand(landing, "your uncommitted edits to a.txt")
	f.sh("git add a.txt; swap a.txt mine 2")
	f.cannotLand(landing, "your uncommitted edits to a.txt")
	f.sh("git add a.txt; echo secret > x.env")
	f.cannotLand(landing, "your uncommitted edits to x.env")
	f.sh("rm x.env; echo mine > dir")
	f.cannotLand(landing, "dir is in the way")
	f.sh("git add dir; git commit -qm File")
	f.cannotLand(landing, "newer commits in dir")
	f.sh("git rm -q dir; swap a.txt 2 mine; git commit -qam Mine")
	_, err := f.Land(f.ctx, landing)
	if overlap, ok := errors.AsType[*Overlap](err); !ok || overlap.Uncommitted || !slices.Equal(overlap.Paths, []string{"a.txt"}) {
		t.Fatalf("got %v, want a conflict in a.txt", err)
	}
}

func TestLandingFollowsTheBranch(t *testing.T) {
	f := newFixture(t, "")
	landing := f.work("swap a.txt 2 task")
	f.sh("git switch -qc side")
	f.land(landing)
	f.want("git log --format=%s main; git status -s; sed -n 2p a.txt", "The task Start 2")
	f.undo("")
	f.sh("git worktree add -q ../elsewhere main")
	f.land(landing)
	f.want("sed -n 2p a.txt; cd ../elsewhere; git status -s; sed -n 2p a.txt", "2 task")
}

func TestLandingRefusesABranchThatIsBusyOrMoves(t *testing.T) {
	f := newFixture(t, "")
	landing := f.work("swap a.txt 2 task")
	f.sh("git switch -qc side; git commit -q --allow-empty -m Side; git switch -q main; git merge -q --no-ff --no-commit side")
	f.cannotLand(landing, "a merge is under way")
	f.sh("git merge --abort; git rebase -q --root --exec false || :")
	f.cannotLand(landing, "a rebase is under way")
	f.sh("git rebase --abort")
	landing.Before = func(context.Context, string) error {
		f.sh("git commit -q --allow-empty -m Meanwhile")
		return nil
	}
	_, err := f.Land(f.ctx, landing)
	f.fails(err, "cannot move the branch")
	f.want("git log --format=%s; git status -s", "Meanwhile Start")
}

func TestRecoveryCompletesAStepThatHadWrittenSomeFiles(t *testing.T) {
	f := newFixture(t, "seq 3 > b.txt")
	f.turn("S1", "swap a.txt 1 agent; swap b.txt 1 agent")
	f.must(f.withChange(f.ctx, "S1", func(c *change) error {
		p := c.planVerdicts(map[int]ext.Verdict{1: ext.VerdictRejected, 2: ext.VerdictRejected})
		f.sh("swap a.txt agent 1; echo half > .lanehand-write; swap b.txt 3 mine")
		p.Pending = true
		return f.Store.Update(f.ctx, "test", func(tx *store.Tx) (err error) {
			p.Then, err = f.effectOf(tx, p.draft)
			return errors.Join(err, p.record(tx))
		})
	}))
	f.restart()
	f.want("cat b.txt; git status -s", "1 2 mine M b.txt")
	f.wantReview("S1", "a.txt modified H1:rejected b.txt modified H2:rejected")
}
