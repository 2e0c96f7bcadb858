package landing

import (
	"context"
	"slices"
	"testing"

	ext "lanehand/protocol-ext"
)

func TestUsersLinesInANewFileSurviveRejectingEverything(t *testing.T) {
	f := newFixture(t, "")
	f.turn("S1", "seq 5 > new.txt; seq 2 > other.txt")
	f.Sh(`printf 'top\n1\n2\nmine\n4\n5\nend\n' > new.txt; echo added >> other.txt`)
	if judged := f.reject("S1"); len(judged.Conflicts) != 1 {
		t.Fatalf("got %+v, want one conflict", judged)
	}
	f.Want("cat new.txt other.txt", "top mine end added")
	f.wantReview("S1", "new.txt added H3:rejected H4:conflict H5:rejected other.txt added H2:rejected")
	f.finish(ext.Finish{ID: "S1"}, ext.FinishRestsOnYours)
}

func TestUsersLinesInANewFileAreNotCommitted(t *testing.T) {
	f := newFixture(t, "")
	f.turn("S1", "seq 2 > new.txt")
	f.Sh(`printf '1\nmine\n2\n' > new.txt`)
	f.commitReview("S1")
	f.Want("git show HEAD:new.txt; git status -s; cat new.txt", "1 2 M new.txt 1 mine 2")
}

func TestRejectingOneSessionLeavesTheOther(t *testing.T) {
	f := newFixture(t, "")
	f.turn("S1", "swap a.txt 2 first; swap a.txt 8 first")
	f.turn("S2", "swap a.txt 3 second")
	f.reject("S1")
	f.Want("cat a.txt", "1 2 second 4 5 6 7 8 9")
	f.wantReview("S2", "a.txt modified H1:pending")
	f.judge("S1", ext.VerdictAccepted, "H2")
	f.commitReview("S2")
	f.Want("git show HEAD:a.txt", "1 2 second 4 5 6 7 8 9")
	f.commitReview("S1")
	f.Want("git show HEAD:a.txt; git status -s", "1 2 second 4 5 6 7 first 9")
}

func TestAcceptedRoundStaysWhenTheNextIsRejected(t *testing.T) {
	f := newFixture(t, "")
	f.turn("S1", "swap a.txt 2 one; seq 3 > new.txt")
	f.judge("S1", ext.VerdictAccepted)
	f.turn("S1", "swap a.txt one two; swap a.txt 8 two; swap new.txt 2 two")
	last, err := f.Changes.Text(f.Ctx, f.ref("S1"), ext.SideRef{ReviewFileRef: ext.ReviewFileRef{ID: "S1",
		Path: "new.txt"}, Side: ext.SideLastRound})
	f.Must(err)
	if last.Text != "1\n2\n3\n" {
		t.Fatalf("the last round is %q", last.Text)
	}
	f.restart()
	for _, file := range f.show("S1").Files {
		for _, hunk := range file.Hunks {
			if hunk.Verdict == ext.VerdictPending {
				f.reject("S1", hunk.ID)
			}
		}
	}
	f.commitReview("S1")
	f.Want("git show HEAD:a.txt HEAD:new.txt; git status -s", "1 one 3 4 5 6 7 8 9 1 2 3")

	// Rejecting all goes further, and can be undone.
	_, err = f.Undo(f.Ctx, ext.UndoRef{})
	f.Must(err)
	f.reject("S1")
	f.Want("git status -s; test ! -e new.txt", "")
	_, err = f.Undo(f.Ctx, ext.UndoRef{})
	f.Must(err)
	f.Want("cat a.txt new.txt", "1 one 3 4 5 6 7 8 9 1 2 3")
}

func TestFilesThatWeDidNotWriteAreNotTouched(t *testing.T) {
	f := newFixture(t, "echo '*.log' > .gitignore; echo tracked > kept.log; git add -f kept.log")
	f.Sh("echo mine > untracked.txt; echo secret > old.log")
	before := f.Sh(everything)
	f.turn("S1", "mkdir -p new/deep; echo x > new/deep/x.txt; echo more >> kept.log; : > .gitignore")
	f.wantReview("S1", ".gitignore modified H1:pending kept.log modified H2:pending new/deep/x.txt added H3:pending")
	f.Sh("echo mine > new/later.log")
	f.reject("S1")
	f.undo("")
	f.undo("U1")
	f.Want("find new", "new new/later.log")
	f.Sh("rm -r new")
	f.wantBytes(everything, before)
}

func TestAgentCannotHideAnEditByIgnoringTheFile(t *testing.T) {
	f := newFixture(t, "")
	f.Sh("echo mine > notes.txt")
	f.turn("S1", "echo notes.txt > .gitignore; echo lost > notes.txt")
	f.wantReview("S1", ".gitignore added H1:pending notes.txt modified H2:pending")
	f.turn("S2", "echo dist > .gitignore; mkdir dist; echo mine > dist/notes; echo '!dist' >> .gitignore")
	f.turn("S2", "echo dist > .gitignore; echo lost > dist/notes")
	f.wantReview("S2", ".gitignore modified H3:pending dist/notes added H4:pending")
}

func TestUndoKeepsLaterEditsAndCanBeUndone(t *testing.T) {
	f := newFixture(t, "")
	f.turn("S1", "swap a.txt 2 agent")
	f.Sh("swap a.txt 3 mine")
	f.undo("")
	f.Want("cat a.txt", "1 2 mine 4 5 6 7 8 9")
	f.wantReview("S1", "")
	f.undo("")
	f.Want("cat a.txt", "1 agent mine 4 5 6 7 8 9")
	f.wantReview("S1", "a.txt modified H2:pending")
	f.Sh("swap a.txt agent reworded")
	_, err := f.Undo(f.Ctx, ext.UndoRef{ID: "U1"})
	f.fails(err, "the same lines of a.txt")
	f.Want("cat a.txt", "1 reworded mine 4 5 6 7 8 9")
}

func TestHugeFileIsReportedAndNeverDeleted(t *testing.T) {
	const grow = "dd if=/dev/null bs=1048576 seek=40 of="
	f := newFixture(t, "echo small > grows")
	f.Sh(grow + "shrinks; " + grow + "stays")
	f.turn("S1", "swap a.txt 1 agent; : > shrinks; "+grow+"grows; "+grow+"new")
	var paths []string
	for _, skipped := range f.show("S1").Skipped {
		paths = append(paths, skipped.Path)
	}
	if !slices.Equal(paths, []string{"grows", "new", "shrinks"}) {
		t.Fatalf("got %v", paths)
	}
	f.reject("S1")
	f.Want("ls; wc -c < grows", "a.txt grows new shrinks stays 41943040")
}

func TestEveryKindOfChange(t *testing.T) {
	f := newFixture(t, `seq 20 40 > moved; seq 50 70 > edited; echo x > gone; printf '\0a' > binary; `+
		`echo x > script; ln -s a.txt link
		echo x > file; mkdir folder; echo y > folder/y; printf 'a\nb\n' > ends; `+
		`printf x > "$(printf 'odd\n"\351')" || :`)
	before := f.Sh(everything + "; ls -l script | cut -c1-10; readlink link")
	f.turn("S1", `mv moved moved2; mv edited edited2; echo 71 >> edited2; rm gone; printf '\0b' > binary; `+
		`chmod +x script; ln -sf gone link; : > empty
		rm -r file folder; mkdir file; echo z > file/z; echo w > folder; printf 'a\r\nb\r\n' > ends; `+
		`for odd in odd*; do echo y >> "$odd"; done`)
	f.restart()
	got := map[string]string{}
	for _, file := range f.show("S1").Files {
		got[file.Path] = string(file.Status) + file.OldPath + " " + slices.Concat(file.Notes,
			[]string{file.Hunks[0].Patch})[0]
	}
	for path, want := range map[string]string{
		"moved2":  "renamedmoved renamed, with no other change\n",
		"edited2": "renamededited @@ -19,3 +19,4 @@\n 68\n 69\n 70\n+71\n",
		"gone":    "deleted @@ -1,1 +0,0 @@\n-x\n", "binary": "modified was a binary file of 2 bytes; " +
			"now a binary file of 2 bytes",
		"script": "modified mode: now executable (100755)", "link": "modified was a symbolic link to a.txt; " +
			"now a symbolic link to gone",
		"empty": "added added: an empty file", "ends": "modified line ends: LF to CRLF",
	} {
		if got[path] != want {
			t.Errorf("%s is %q, want %q", path, got[path], want)
		}
	}
	f.reject("S1")
	f.wantBytes(everything+"; ls -l script | cut -c1-10; readlink link", before)
	f.judge("S1", ext.VerdictAccepted)
	f.commitReview("S1")
	f.Want("git status -s; git ls-files -s script link | cut -c1-6; git show HEAD:folder", "120000 100755 w")
}

func TestRejectNeverWritesThroughALink(t *testing.T) {
	f := newFixture(t, "mkdir dir ../outside; echo x > dir/x")
	f.turn("S1", "rm -r dir; ln -s ../outside dir; swap a.txt 1 agent")
	before := f.Sh(everything)
	_, err := f.tryJudge(ext.Judgement{ID: "S1", Verdict: ext.VerdictRejected, Paths: []string{"a.txt", "dir/x"}})
	f.fails(err, "dir is in the way")
	f.wantBytes("ls ../outside;"+everything, before)
}

var editOfA = ext.ReviewEdit{ReviewFileRef: ext.ReviewFileRef{Path: "a.txt"}}

func TestOneSaveOfEditsInAndOutsideTheReviewCommitsOnlyThoseIn(t *testing.T) {
	f := newFixture(t, "")
	f.turn("S1", "swap a.txt 1 agent")
	edit := editOfA
	edit.Outside = true
	edit.Stages = []ext.EditStage{
		{Text: f.Sh("sed s/9/before/ a.txt"), Outside: true},
		{Text: f.Sh("sed -e s/9/before/ -e s/5/inside/ a.txt")},
	}
	f.Must(f.Changes.EditBegin(f.Ctx, f.ref("S1"), edit))
	f.Sh("swap a.txt 9 before; swap a.txt 5 inside; swap a.txt 7 after")
	f.Must(f.Changes.EditEnd(f.Ctx, f.ref("S1"), "a.txt"))
	f.commitReview("S1")
	f.Want("git show HEAD:a.txt", "agent 2 3 4 inside 6 7 8 9")
	f.Want("cat a.txt", "agent 2 3 4 inside 6 after 8 before")
}

func TestEditInTheReviewWhileTheAgentWorksIsTheUsers(t *testing.T) {
	f := newFixture(t, "")
	f.turn("S1", "swap a.txt 1 agent")
	turn, err := f.Changes.Begin(f.Ctx, f.session("S1").View(), 2)
	f.Must(err)
	f.Sh("swap a.txt 3 early")
	f.Must(f.Changes.EditBegin(f.Ctx, f.ref("S1"), editOfA))
	f.Sh("swap a.txt 5 inside")
	f.Must(f.Changes.EditEnd(f.Ctx, f.ref("S1"), "a.txt"))
	f.Sh("swap a.txt 7 late")
	f.Must(turn.End(f.Ctx, ""))
	f.wantReview("S1", "a.txt modified H1:pending H2:pending H3:yours H4:pending")
	f.reject("S1")
	f.Want("cat a.txt", "1 2 3 4 inside 6 7 8 9")
}

func TestCommentOnARemovedLineStaysWhereThatWas(t *testing.T) {
	f := newFixture(t, "")
	f.turn("S1", "sed -e 6d -e '1i\\\na\\\nb\\\nc' a.txt > ../a; cat ../a > a.txt")
	comment := ext.NewComment{Path: "a.txt", Side: ext.SideBase, Line: 6, Text: "Why has it gone?"}
	shown, err := f.Changes.Comment(f.Ctx, f.ref("S1"), comment)
	f.Must(err)
	if shown.Line != 9 {
		t.Errorf("it is on line %d of %s", shown.Line, f.Sh("cat a.txt"))
	}
}

func TestEditInTheReviewIsCommittedAndOneOutsideIsNot(t *testing.T) {
	f := newFixture(t, "")
	f.turn("S1", "swap a.txt 1 agent; swap a.txt 3 draft")
	f.Sh("swap a.txt 9 outside")
	f.Must(f.Changes.EditBegin(f.Ctx, f.ref("S1"), editOfA))
	f.Sh("swap a.txt draft better; swap a.txt 5 inside")
	f.Must(f.Changes.EditEnd(f.Ctx, f.ref("S1"), "a.txt"))
	f.Sh("swap a.txt 7 outside")
	f.wantReview("S1", "a.txt modified H1:pending H3:yours H4:yours")
	f.commitReview("S1")
	f.Want("git show HEAD:a.txt", "agent 2 better 4 inside 6 7 8 9")
}

func TestLookingAtAHalfWrittenFileLosesNoHunk(t *testing.T) {
	f := newFixture(t, "")
	f.turn("S1", "echo agent >> a.txt")
	f.Sh("cp a.txt ../copy; : > a.txt")
	f.wantReview("S1", "")
	f.Sh("sed s/1/mine/ ../copy > a.txt")
	f.wantReview("S1", "a.txt modified H1:pending")
}

func TestVerdictOnAMovedRevisionIsRefused(t *testing.T) {
	f := newFixture(t, "")
	f.turn("S1", "swap a.txt 1 agent")
	seen := f.show("S1").Revision
	f.Sh("swap a.txt 9 mine")
	_, err := f.tryJudge(ext.Judgement{ID: "S1", Verdict: ext.VerdictAccepted, Revision: seen})
	f.Must(err)
	f.turn("S1", "swap a.txt 5 unseen")
	_, err = f.tryJudge(ext.Judgement{ID: "S1", Verdict: ext.VerdictAccepted, Revision: seen})
	f.fails(err, "has changed since you saw it")
}

func TestSnapshotsMissNoEdit(t *testing.T) {
	f := newFixture(t, "echo a > assumed; echo a > skipped; echo a > same")
	f.Sh("git update-index --assume-unchanged assumed; git update-index --skip-worktree skipped")
	f.turn("S1", "touch -r same ../time; echo b | tee assumed skipped same; touch -r ../time same")
	f.wantReview("S1", "assumed modified H1:pending same modified H2:pending skipped modified H3:pending")
}

func TestTerminalSessionIsReviewedWhileItRuns(t *testing.T) {
	f := newFixture(t, "")
	_, err := f.Changes.Begin(f.Ctx, ext.Session{ID: "S1", Kind: ext.KindTerminal, Dir: f.Dir}, 1)
	f.Must(err)
	f.Sh("swap a.txt 1 terminal")
	f.turn("S2", "swap a.txt 5 other")
	f.wantReview("S1", "a.txt modified H1:pending")
	f.reject("S1")
	f.restart()
	f.Sh("swap a.txt 9 terminal")
	f.wantReview("S1", "a.txt modified H1:rejected H2:pending")
	f.commitReview("S1")
	f.Want("git show HEAD:a.txt", "1 2 3 4 5 6 7 8 terminal")
	f.wantReview("S1", "")
}

func TestWorkCommittedByHandLeavesTheReview(t *testing.T) {
	f := newFixture(t, "")
	f.turn("S1", "swap a.txt 1 one; echo new > new.txt")
	f.Sh("git commit -qam 'By hand'")
	f.turn("S1", "swap a.txt one two")
	f.wantReview("S1", "a.txt modified H3:pending new.txt added H2:pending")
	f.reject("S1", "H3")
	f.Want("git status -s", "?? new.txt")
}

func TestSecondWriterWaits(t *testing.T) {
	f := newFixture(t, "")
	release, err := f.Changes.Reserve(f.Ctx, f.session("S1"), nil)
	f.Must(err)
	ctx, cancel := context.WithCancelCause(f.Ctx)
	_, err = f.Changes.Reserve(ctx, f.session("S2"), func(holder string) {
		cancel(ext.Errorf(ext.Cancelled, "gave up on %s", holder))
	})
	f.fails(err, "gave up on S1")
	release()
	release, err = f.Changes.Reserve(f.Ctx, f.session("S2"), func(holder string) { t.Error("it waits for", holder) })
	f.Must(err)
	release()
}
