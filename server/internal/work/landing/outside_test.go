package landing

import (
	"strings"
	"testing"

	ext "lanehand/protocol-ext"
)

func TestIgnoredFilesAreShownRestoredAndNeverCommitted(t *testing.T) {
	f := newFixture(t, `printf '.env\ndata/\nnode_modules\n*.pyc\n*.log\n' > .gitignore`)
	f.Sh("echo SECRET=mine > .env; mkdir -p data/raw node_modules; echo rows > data/raw/db; echo old | tee node_modules/x a.pyc > run.log")
	f.turn("S1", "echo SECRET=lost > .env; rm -r data; swap a.txt 1 agent; echo new | tee node_modules/x a.pyc >> run.log")
	f.wantReview("S1", ".env modified H1:pending a.txt modified H2:pending data/raw/db deleted H3:pending")
	f.undo("")
	f.Want("cat .env data/raw/db", "SECRET=mine rows")
	f.undo("")
	f.judge("S1", ext.VerdictRejected, "H6")
	f.Want("cat data/raw/db", "rows")
	if done := f.finish(ext.Finish{ID: "S1"}, ext.FinishCommitted); !strings.Contains(done.Text, "git ignores it: .env.") {
		t.Errorf("got %q", done.Text)
	}
	f.Want("git show --format= --name-only; git status -s; cat .env", "a.txt SECRET=lost")
	f.Want("git cat-file --batch-all-objects --batch | grep -c SECRET || true", "0")
}

func TestIgnoredFileStaysOutOfTheCommitWhenTheAgentStopsIgnoringIt(t *testing.T) {
	f := newFixture(t, "echo .env > .gitignore")
	f.Sh("echo SECRET=mine > .env")
	f.turn("S1", ": > .gitignore; echo MORE=1 >> .env")
	f.commitReview("S1")
	f.Want("git show --format= --name-only", ".gitignore")
}

func TestLinesOfAnIgnoredFileStayOutOfPrompts(t *testing.T) {
	f := newFixture(t, "echo '.env*' > .gitignore")
	f.Sh("echo SECRET=mine | tee .env > .env.local")
	f.turn("S1", "echo MORE=1 | tee -a .env >> .env.local")
	f.reject("S1", "H1")
	for _, on := range []ext.NewComment{{Hunk: "H2"}, {Path: ".env.local", Line: 1}} {
		on.Text = "Why?"
		_, err := f.Changes.Comment(f.Ctx, f.ref("S1"), on)
		f.Must(err)
	}
	f.finish(ext.Finish{ID: "S1"}, ext.FinishSent)
	if prompt := <-f.prompts; strings.Contains(prompt, "=") || !strings.Contains(prompt, ".env.local") {
		t.Fatal(prompt)
	}
}

func TestProgramThatKeepsWritingToAnIgnoredFileHoldsNothingUp(t *testing.T) {
	f := newFixture(t, `echo dev.db > .gitignore; hook pre-commit 'printf "\0later" > "$HOME/my projét/dev.db"'`)
	f.Sh(`printf '\0mine' > dev.db`)
	f.turn("S1", `printf '\0wiped' > dev.db; swap a.txt 1 agent`)
	seen := f.show("S1").Revision
	f.Sh(`printf '\0server' > dev.db`)
	f.finish(ext.Finish{ID: "S1", Revision: seen}, ext.FinishCommitted)
	f.undo("")
	undo, err := f.Undo(f.Ctx, ext.UndoRef{ID: "U1"})
	f.Must(err)
	_, folder, _ := strings.Cut(strings.TrimSuffix(undo.Note, "."), "are in ")
	f.Want(`head -1 a.txt; cat dev.db '`+folder+`/dev.db' | tr '\0' ' '`, "1 later mine")
}

func TestIgnoredFolderPastTheLimitIsNamedAndWhatItHadIsRestored(t *testing.T) {
	f := newFixture(t, "printf 'data\nsmall\n' > .gitignore")
	f.Sh("mkdir data; echo mine | tee data/notes > small")
	f.turn("S1", "echo lost > data/notes; for i in 1 2 3 4 5 6 7 8 9; do truncate -s 31M data/$i; done")
	f.wantReview("S1", "data/notes modified H1:pending")
	if skipped := f.show("S1").Skipped; len(skipped) != 1 || skipped[0].Path != "data" {
		t.Fatalf("got %v", skipped)
	}
	f.turn("S2", "echo lost > small")
	f.wantReview("S2", "small modified H1:pending")
	if unkept := f.Snapshots.Unkept(f.Dir); len(unkept) != 1 || unkept[0].Name != "data" {
		t.Fatalf("got %v", unkept)
	}
}

const withSubmodule = `git init -q ../lib; seq 3 > ../lib/x; echo '*.local' > ../lib/.gitignore; git -C ../lib add -A; git -C ../lib commit -qm Lib
git -c protocol.file.allow=always submodule -q add ../lib module`

func TestNestedRepositoriesAreReviewedLikeAnyFolder(t *testing.T) {
	f := newFixture(t, withSubmodule)
	f.Sh("echo mine >> module/x; echo mine > module/a.local; git clone -q ../lib clone")
	f.turn("S1", "swap a.txt 1 agent; echo lost | tee module/x > module/a.local; rm -rf clone; git init -q fresh; echo z > fresh/z")
	f.undo("")
	f.Want("cat module/x module/a.local clone/x; ls fresh", "1 2 3 mine mine 1 2 3")
	f.undo("")
	var outside []string
	for _, file := range f.show("S1").Files {
		outside = append(outside, file.Path+":"+string(file.Outside))
	}
	want := "a.txt: clone/.gitignore:nested clone/x:nested fresh/z:nested module/a.local:ignored module/x:nested"
	if got := strings.Join(outside, " "); got != want {
		t.Fatalf("got %s", got)
	}
	f.commitReview("S1")
	f.Want("git show --format= --name-only; git -C module status -s", "a.txt M x")
}

func TestReviewOfWhatIsUncommittedHasTheSubmodulesFiles(t *testing.T) {
	f := newFixture(t, withSubmodule)
	f.Sh("swap module/x 1 one; swap module/x 3 three")
	_, err := f.Changes.Start(f.Ctx, ext.NewReview{})
	f.Must(err)
	f.reject("R1", "H1")
	f.Want("cat module/x", "1 2 three")
	f.Sh("git -C module commit -qam Three")
	f.wantReview("R1", "")
}

func TestFileThatOnlyLeavesTheIndexIsNamed(t *testing.T) {
	f := newFixture(t, "")
	f.turn("S1", "git rm -q --cached a.txt; echo a.txt > .gitignore")
	if checks := f.show("S1").Checks; len(checks) != 1 || !strings.HasPrefix(checks[0], "a.txt is staged for removal") {
		t.Fatalf("got %q", checks)
	}
}
