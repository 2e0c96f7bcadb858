package landing

import (
	"strings"
	"testing"

	ext "lanehand/protocol-ext"
)

func TestCommitHoldsOnlyAcceptedHunks(t *testing.T) {
	f := newFixture(t, "echo b > b.txt; echo c > c.txt")
	f.Sh("swap a.txt 3 staged; echo staged > b.txt; git add -A; swap a.txt 7 unstaged; echo unstaged > c.txt; " +
		"echo mine > untracked.txt")
	f.turn("S1", "swap a.txt 1 accepted; swap a.txt 5 rejected; swap a.txt 8 beside")
	f.reject("S1", "H2")
	before := f.Sh(everything)
	f.commitReview("S1")
	f.Want("git show --format=%s --name-only; git show HEAD:a.txt", "Did it a.txt accepted 2 3 4 5 6 7 beside 9")
	f.Want("git show :a.txt", "accepted 2 staged 4 5 6 7 beside 9")
	f.Want("cat a.txt", "accepted 2 staged 4 5 6 unstaged beside 9")
	f.wantBytes("git status -s", "MM a.txt\nM  b.txt\n M c.txt\n?? untracked.txt\n")
	f.undo("")
	f.wantBytes(everything, before)
}

func TestUntouchedBytesStayIdentical(t *testing.T) {
	const odd = `printf '\357\273\277%s\r\nlf\nbare\rcr\n\351t\351\r\n%s\nend' `
	f := newFixture(t, odd+"a b > odd.txt")
	f.turn("S1", odd+"A B > odd.txt")
	f.reject("S1", "H2")
	f.commitReview("S1")
	f.wantBytes("cat odd.txt", f.Sh(odd+"A b"))
	f.wantBytes("git cat-file blob HEAD:odd.txt", f.Sh(odd+"A b"))
}

func TestConversionsApplyToTheCommitAndNotToTheFiles(t *testing.T) {
	f := newFixture(t, `git config core.autocrlf true; git config filter.upper.clean 'tr a-z A-Z'; `+
		`git config filter.upper.smudge 'tr A-Z a-z'
		echo '*.up filter=upper' > .gitattributes; printf 'a\r\nb\nc\r\n' > mixed.txt; printf 'a\nb\nc\n' > x.up`)
	f.Sh("git config core.safecrlf true")
	f.turn("S1", `printf 'x\r\nb\ny\r\n' > mixed.txt; printf 'x\nb\ny\n' > x.up`)
	f.reject("S1", "H2", "H4")
	f.commitReview("S1")
	f.wantBytes("cat mixed.txt x.up", "x\r\nb\nc\r\nx\nb\nc\n")
	f.wantBytes("git cat-file blob HEAD:mixed.txt; git cat-file blob HEAD:x.up; "+
		"git -c core.safecrlf=false status -s", "x\nb\nc\nX\nB\nC\n")

	// A file that is on disk with LF is not shown as wholly changed, though git would check it out with CRLF.
	f.Sh("swap a.txt 1 mine")
	started, err := f.Changes.Start(f.Ctx, ext.NewReview{})
	f.Must(err)
	f.reject(started.ID)
	f.wantBytes("cat a.txt", f.Sh("seq 9"))
}

func TestHunksThatRestOnTheUsersLines(t *testing.T) {
	f := newFixture(t, "")
	f.Sh("swap a.txt 1 mine; swap a.txt 9 private; echo mine > untracked.txt")
	f.turn("S1", "swap a.txt mine both; echo agent >> untracked.txt")
	done := f.finish(ext.Finish{ID: "S1"}, ext.FinishRestsOnYours)
	if got := strings.Join(done.Paths, " "); got != "a.txt untracked.txt" {
		t.Fatalf("got %s", got)
	}
	f.finish(done.Next[1].Finish, ext.FinishKept)
	f.Want("git log --format=%s", "Start")
	f.undo("")
	f.finish(ext.Finish{ID: "S1", WithMine: true}, ext.FinishCommitted)
	f.Want("git show HEAD:a.txt HEAD:untracked.txt", "both 2 3 4 5 6 7 8 9 mine agent")
}

func TestHookThatStashesReformatsAndAdds(t *testing.T) {
	f := newFixture(t, `echo b > b.txt; hook pre-commit 'git stash -q -k -u; sed s/agent/AGENT/ a.txt > x; `+
		`mv x a.txt; git add -A; git stash drop -q'`)
	f.Sh("echo stashed > b.txt; git stash -q; swap a.txt 9 mine; echo mine > untracked.txt")
	f.turn("S1", "swap a.txt 1 agent")
	before := f.Sh(everything)
	done := f.finish(ext.Finish{ID: "S1"}, ext.FinishHookChanged)
	f.wantBytes(everything, before)
	if !strings.Contains(done.Patch, "-agent\n+AGENT\n") {
		t.Fatalf("got %s", done.Patch)
	}
	f.finish(done.Next[0].Finish, ext.FinishCommitted)
	f.Want("git show HEAD:a.txt", "AGENT 2 3 4 5 6 7 8 9")
	f.Want("cat a.txt; git status -s", "AGENT 2 3 4 5 6 7 8 mine M a.txt ?? untracked.txt")
}

func TestFailingHookLosesNothingAndCanBeSent(t *testing.T) {
	f := newFixture(t, `printf 'node_modules/\n.hooks/\n' > .gitignore; mkdir -p .hooks node_modules/.bin; `+
		`git config core.hooksPath .hooks
		printf '#!/bin/sh\nnode_modules/.bin/lint\n' > .hooks/pre-commit
		printf '#!/bin/sh\necho "on $(git branch --show-current): $(git diff --cached --name-only)"; exit 1\n' \
			> node_modules/.bin/lint
		chmod +x .hooks/* node_modules/.bin/*`)
	f.turn("S1", "swap a.txt 1 agent")
	before := f.Sh(everything)
	done := f.finish(ext.Finish{ID: "S1"}, ext.FinishHookFailed)
	f.wantBytes(everything, before)
	f.finish(done.Next[0].Finish, ext.FinishSent)
	if got := <-f.prompts; !strings.Contains(got, "on main: a.txt") {
		t.Fatalf("the agent got %q", got)
	}
}

func TestCommitHasTheUsersHooksAndSignature(t *testing.T) {
	f := newFixture(t, `hook commit-msg 'printf "\nTicket: 7\n" >> "$1"'; `+
		`hook post-commit 'git log -1 --format=%s > "$HOME/posted"'
		printf '#!/bin/sh\ncat > /dev/null; printf "\\n[GNUPG:] SIG_CREATED \\n" >&2; echo SIGNED\n' > ../signer; `+
		`chmod +x ../signer`)
	f.Sh(`git config commit.gpgSign true; git config gpg.program "$HOME/signer"; git config user.name Local`)
	f.turn("S1", "swap a.txt 1 agent")
	f.commitReview("S1")
	f.Want(`git log -1 --format='%an %B'; git cat-file commit HEAD | grep gpgsig | sed s,-sha256,,; cat ../posted`,
		"Local Did it Ticket: 7 gpgsig SIGNED Did it")
}

func TestAgentsOwnCommitsAreReviewed(t *testing.T) {
	f := newFixture(t, "")
	f.turn("S1", "swap a.txt 1 good; swap a.txt 5 bad; swap a.txt 9 draft; git commit -qam Own; swap a.txt draft final")
	f.wantReview("S1", "a.txt modified H1:pending H2:pending H3:pending")
	f.reject("S1", "H2")
	f.commitReview("S1")
	f.Want("git show HEAD:a.txt; git status -s", "good 2 3 4 5 6 7 8 final")
}

func TestRejectedLinesThatTheAgentStagedLeaveTheIndex(t *testing.T) {
	f := newFixture(t, "")
	f.turn("S1", "swap a.txt 1 bad; echo new > new.txt; git add -A")
	f.reject("S1")
	f.finish(ext.Finish{ID: "S1"}, ext.FinishKept)
	f.Want("git status -s", "")
}

func TestFirstCommitAndDetachedHead(t *testing.T) {
	f := newFixture(t, "hook pre-commit true")
	f.Sh("git checkout -q --detach")
	f.turn("S1", "swap a.txt 1 agent")
	f.commitReview("S1")
	f.Want("git rev-list --count HEAD; git rev-list --count main", "2 1")
	f.Sh("git checkout -q --orphan fresh; git rm -rqf .")
	f.turn("S1", "echo new > new.txt")
	f.commitReview("S1")
	f.Want("git log --format= --name-only; git status -s", "new.txt")
	f.undo("")
	f.Want("git for-each-ref refs/heads/fresh; git status -s", "?? new.txt")
}

func TestNothingMovesWhenACommitCannotBeMade(t *testing.T) {
	f := newFixture(t, "")
	f.turn("S1", "swap a.txt 1 agent")
	for _, c := range [][3]string{
		{"git rev-parse HEAD > .git/MERGE_HEAD", "a merge is under way", "rm .git/MERGE_HEAD"},
		{": > .git/index.lock", "another git process", "rm .git/index.lock"},
		{"git config commit.gpgSign true; git config gpg.program false", "failed to sign",
			"git config commit.gpgSign false"},
	} {
		f.Sh(c[0])
		before := f.Sh(everything)
		_, err := f.tryFinish(ext.Finish{ID: "S1"})
		f.fails(err, c[1])
		f.wantBytes(everything, before)
		f.Sh(c[2])
	}
	f.commitReview("S1")
	f.Sh("git commit -q --allow-empty -m Later")
	_, err := f.Undo(f.Ctx, ext.UndoRef{})
	f.fails(err, "the branch has moved on")
}

func TestGateSeesTheCommitAndCanRefuseIt(t *testing.T) {
	f := newFixture(t, `printf '%s\n' '[testing]' 'regimen = "obsessive"' \
		'command = ["sh", "-c", "echo saw $(cat a.txt); ! grep -q agent a.txt"]' >> ~/.config/lanehand/config.toml`)
	f.Sh("swap a.txt 9 mine")
	f.turn("S1", "swap a.txt 1 agent")
	done := f.finish(ext.Finish{ID: "S1"}, ext.FinishTestsFailed)
	f.Want("git log --format=%s", "Start")
	if !strings.Contains(done.Output, "saw agent 2 3 4 5 6 7 8 9") {
		t.Fatalf("the gate saw %q", done.Output)
	}
	f.finish(done.Next[1].Finish, ext.FinishCommitted)
}

func TestUsersHooksNeverRunWhatConfinedCodeHasLeft(t *testing.T) {
	f := newFixture(t, `echo tool > .gitignore; hook pre-commit 'test ! -e tool; found=$?; : > tool; exit $found'`)
	f.turn("S1", "swap a.txt 1 unreviewed")
	done, err := f.CommitSession(f.Ctx, f.session("S1"), "")
	if err != nil || done.Outcome != ext.FinishCommitted {
		t.Fatalf("got %+v, %v", done, err)
	}
	f.turn("S1", "swap a.txt 5 reviewed")
	f.commitReview("S1")
}
