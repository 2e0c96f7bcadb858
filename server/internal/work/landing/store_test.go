package landing

import (
	"fmt"
	"strings"
	"testing"

	ext "lanehand/protocol-ext"
)

// manyFiles are enough for a snapshot to borrow git's objects.
const manyFiles = "mkdir many; for i in $(seq 50); do echo \"file $i\" > many/$i; done\n"

func TestSnapshotsAreInNoRefAndNoObjectOfTheRepository(t *testing.T) {
	f := newFixture(t, manyFiles)
	const repository = "git for-each-ref; git cat-file --batch-all-objects --batch-check; git worktree list"
	before := f.Sh(repository)
	f.Sh("echo untracked > notes; swap a.txt 9 mine")
	f.turn("S1", "swap a.txt 1 agent; mv many/1 one")
	_, err := f.Changes.WorkOf(f.Ctx, "S1")
	f.Must(err)
	f.wantReview("S1", "a.txt modified H1:pending one renamed H3:pending")
	f.wantBytes(repository, before)
}

func TestNoGarbageCollectionHarmsASnapshot(t *testing.T) {
	const forget = "git commit -qam Other --amend; git reflog expire --expire=now --all; git gc -q --prune=now"
	for name, setup := range map[string]string{"loose": "true", "packed": "git gc -q"} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, manyFiles)
			f.Sh(setup)
			f.turn("S1", "echo lost > many/7; "+forget)
			f.undo("")
			f.Want("cat many/7", "file 7")
			// What the camera knew of a file may be gone by the next turn.
			f.Sh("git rm -q --cached many/8; " + forget)
			f.Changes.EndRest("S1")
			f.restart()
			f.turn("S2", "echo lost > many/8")
			f.undo("")
			f.Want("cat many/8", "file 8")
		})
	}
}

func TestNoGitSettingChangesWhatASnapshotHolds(t *testing.T) {
	for name, setup := range map[string]string{
		"line ends":                "git config core.autocrlf true; sed -i 's/$/\\r/' many/*",
		"a setting that has gone":  "sed -i 's/$/\\r/' many/*; touch -d '1 hour ago' many/*; git -c core.autocrlf=true add many 2>/dev/null",
		"a filter that keeps size": "git config filter.up.clean 'tr a-z A-Z'; git config filter.up.smudge cat; echo 'many/* filter=up' > .gitattributes",
		"times that are not seen":  "git config core.ignoreStat true; git config core.trustctime false; git config core.checkStat minimal",
		"many files":               "git config feature.manyFiles true; git config index.skipHash true",
		"a split index":            "git config core.splitIndex true; git config index.skipHash false",
		"a monitor that lies":      `printf '#!/bin/sh\nprintf "t\\\\0"' > ../monitor; chmod +x ../monitor; git config core.fsmonitor "$HOME/monitor"`,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, manyFiles+setup)
			f.Sh("touch -r many/2 ../time; sed s/file/mine/ many/2 > ../2; cat ../2 > many/2; touch -r ../time many/2")
			before := f.Sh("cat many/1 many/2")
			f.turn("S1", "echo lost | tee many/1 > many/2")
			f.undo("")
			f.wantBytes("cat many/1 many/2", before)
		})
	}
}

func TestGarbageCollectionDuringAHookHarmsNoCommit(t *testing.T) {
	f := newFixture(t, `hook commit-msg 'cd "$HOME/my projét"; env -u GIT_DIR -u GIT_INDEX_FILE -u GIT_WORK_TREE -u GIT_ALTERNATE_OBJECT_DIRECTORIES git gc -q --prune=now'`)
	f.turn("S1", "swap a.txt 1 agent; mkdir new; echo new > new/file")
	f.commitReview("S1")
	f.Want("git fsck --no-dangling 2>&1; git show HEAD:new/file", "new")
}

func TestObjectsGoIntoAPackWhileGitCollects(t *testing.T) {
	f := newFixture(t, "")
	f.turn("S1", "swap a.txt 1 agent")
	f.Sh("git gc -q; echo 1 > .git/gc.pid")
	f.commitReview("S1")
	// This is what a gc does that had listed the reachable objects before the branch moved.
	f.Want("rm -rf .git/objects/?? .git/gc.pid; git fsck --no-dangling 2>&1; git show HEAD:a.txt | head -1; find .git -name '*.keep'", "agent")
}

func TestPruningKeepsWhatATurnIsCountedFrom(t *testing.T) {
	f := newFixture(t, "")
	f.Sh("seq 300000 > large; echo mine > small")
	_, err := f.Changes.Begin(f.Ctx, ext.Session{ID: "S1", Kind: ext.KindTerminal, Dir: f.Dir}, 1)
	f.Must(err)
	f.Sh("echo lost | tee large > small")
	f.turn("S2", "true")
	f.restart()
	f.wantReview("S1", "large modified H1:pending small modified H2:pending")
	f.reject("S1")
	f.Want("tail -n 1 large; cat small", "300000 mine")
}

func TestHugeAndGeneratedChangesAreFolded(t *testing.T) {
	f := newFixture(t, "seq 2000 > go.sum")
	f.turn("S1", "seq 2000 | sed s/$/x/ > go.sum; seq 100000 | tr '\\n' ' ' > line; swap a.txt 1 agent")
	var sizes []string
	for _, whole := range []bool{false, true} {
		shown, err := f.Changes.Show(f.Ctx, f.ref("S1"), ext.ReviewQuery{Whole: whole})
		f.Must(err)
		for _, file := range shown.Files {
			sizes = append(sizes, fmt.Sprint(file.Folded != "", len(file.Hunks[0].Patch) > 1000))
		}
	}
	if got := strings.Join(sizes, ", "); got != "false false, true false, true false, false false, false true, false true" {
		t.Fatalf("got %s", got)
	}
}
