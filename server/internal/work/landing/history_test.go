package landing

import (
	"strings"
	"testing"

	ext "lanehand/protocol-ext"
)

// These are about what the user does with git during a turn, or between it and its review.

func TestUsersLinesThatAreCommittedDuringATurnStayCommitted(t *testing.T) {
	f := newFixture(t, "")
	f.Sh("swap a.txt 2 mine; swap a.txt 7 beside; git add a.txt; swap a.txt 9 private")
	f.turn("S1", "git commit -qm Mine; swap a.txt 4 agent")
	f.commitReview("S1")
	f.Want("git show HEAD:a.txt", "1 mine 3 agent 5 6 beside 8 9")

	f.turn("S2", "swap a.txt 8 bad; swap a.txt 1 good; git commit -qam All")
	f.reject("S2", "H2")
	f.commitReview("S2")
	f.Want("git show HEAD:a.txt; git status -s", "good mine 3 agent 5 6 beside 8 private")
}

func TestRejectingACommittedRewriteOfTheUsersLinesAsks(t *testing.T) {
	f := newFixture(t, "")
	f.Sh("swap a.txt 2 mine")
	f.turn("S1", "swap a.txt mine both; git commit -qam Own")
	f.reject("S1")
	f.finish(ext.Finish{ID: "S1"}, ext.FinishRestsOnYours)
}

func TestARejectionTakesBackOnlyCommitsMadeInTheTurn(t *testing.T) {
	t.Parallel()
	for _, arrive := range []string{
		"git merge -q theirs",
		"git checkout -q theirs",
		"git commit -q --allow-empty -m Own; git merge -q --no-edit theirs",
	} {
		t.Run(arrive, func(t *testing.T) {
			f := newFixture(t, "")
			f.Sh("git checkout -qb theirs; echo theirs > theirs.txt; git add -A; git commit -qm Theirs; " +
				"git checkout -q main")
			f.turn("S1", arrive+"; swap a.txt 1 bad; git commit -qam Own; swap a.txt 5 worse; git stash -q; "+
				"git stash pop -q; git commit -qam More")
			if checks := f.show("S1").Checks; len(checks) != 1 || !strings.Contains(checks[0], "HEAD moved") {
				t.Errorf("the review says %q", checks)
			}
			f.reject("S1")
			f.commitReview("S1")
			f.Want("git show HEAD:theirs.txt HEAD:a.txt", "theirs 1 2 3 4 5 6 7 8 9")
		})
	}
}

func TestStashedHunksOutlastOtherCommits(t *testing.T) {
	f := newFixture(t, "")
	f.Sh("git checkout -qb other; swap a.txt 1 other; git commit -qam Other; git checkout -q main; " +
		"git commit -q --allow-empty -m On")
	f.turn("S1", "swap a.txt 1 agent")
	for _, away := range []string{"git checkout -q other", "git checkout -q main; swap a.txt 9 pulled; " +
		"git commit -qam Pulled"} {
		f.Sh("git stash -q; " + away)
		f.show("S1")
		f.Sh("git checkout -q main")
		f.show("S1")
		f.Sh("git stash pop -q")
		f.wantReview("S1", "a.txt modified H1:pending")
	}
	f.Sh("swap a.txt agent reworded; git commit -qam 'By hand'")
	f.wantReview("S1", "")
}

func TestMovingAnUntrackedFileDoesNotCommitIt(t *testing.T) {
	f := newFixture(t, "")
	f.Sh("echo private > notes")
	f.turn("S1", "mv notes moved")
	f.finish(ext.Finish{ID: "S1"}, ext.FinishRestsOnYours)
}

func TestFilesThatGitOverlooksStaySo(t *testing.T) {
	f := newFixture(t, "cp a.txt b.txt")
	f.Sh("git update-index --skip-worktree a.txt; git update-index --assume-unchanged b.txt; swap a.txt 9 secret; " +
		"swap b.txt 9 secret")
	f.turn("S1", "swap a.txt 1 agent; swap b.txt 1 agent")
	f.commitReview("S1")
	f.Want("git ls-files -v; git status -s; git grep -c secret HEAD || :", "S a.txt h b.txt")
	f.undo("")
	f.Want("git ls-files -v", "S a.txt h b.txt")
}

func TestOnlyRejectedLinesLeaveAPartlyStagedFile(t *testing.T) {
	f := newFixture(t, "")
	f.Sh("swap a.txt 9 mine")
	f.turn("S1", "swap a.txt 1 bad; git add a.txt; swap a.txt 5 good")
	f.reject("S1", "H1")
	f.commitReview("S1")
	f.Want("git show :a.txt", "1 2 3 4 good 6 7 8 mine")
}

func TestAStagedVersionOfTheSameLinesIsNamedAndComesBack(t *testing.T) {
	f := newFixture(t, "")
	f.Sh("swap a.txt 3 staged; git add a.txt; seq 9 > a.txt")
	f.turn("S1", "swap a.txt 3 agent")
	done := f.finish(ext.Finish{ID: "S1"}, ext.FinishCommitted)
	if !strings.Contains(done.Text, "were staged in a.txt") {
		t.Errorf("it says %q", done.Text)
	}
	f.undo("")
	f.Want("git show :a.txt", "1 2 staged 4 5 6 7 8 9")
}

func TestLandingOutsideASparseCheckout(t *testing.T) {
	f := newFixture(t, "mkdir in out; echo i > in/i; echo o > out/o")
	f.offer("echo more >> out/o", "Done.")
	f.Sh("git sparse-checkout set in")
	f.commitReview("T1")
	f.Want("git show HEAD:out/o; git status -s; ls", "o more a.txt in")
}

func TestRejectedLinesThatStayInHeadAreNamed(t *testing.T) {
	f := newFixture(t, "")
	f.Sh("git checkout -qb theirs; git commit -q --allow-empty -m Theirs; git checkout -q main")
	f.turn("S1", "swap a.txt 1 bad; git commit -qam Own; git rebase -q theirs")
	f.reject("S1")
	done := f.finish(ext.Finish{ID: "S1"}, ext.FinishKept)
	if !strings.Contains(done.Text, "HEAD still has rejected lines of a.txt") {
		t.Errorf("it says %q", done.Text)
	}
}

func TestRejectingACommittedDeletionLeavesTheUsersLineUncommitted(t *testing.T) {
	f := newFixture(t, "")
	f.Sh("swap a.txt 9 mine")
	f.turn("S1", "git rm -qf a.txt; git commit -qm Own")
	f.reject("S1")
	done := f.finish(ext.Finish{ID: "S1"}, ext.FinishCommitted)
	if strings.Contains(done.Text, "still has") {
		t.Errorf("it says %q", done.Text)
	}
	f.Want("git show HEAD:a.txt; tail -n 1 a.txt", "1 2 3 4 5 6 7 8 9 mine")
}
