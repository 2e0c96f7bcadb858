package journal

import (
	"testing"

	ext "lanehand/protocol-ext"
)

// intend goes as far as a step does before it touches git, and keeps the index locked as a crash would.
func (f *fixture) intend(p *Plan) {
	f.Helper()
	p.Pending = true
	f.Must(f.Store.Update(f.Ctx, "test", p.Record))
}

func TestRecoveryDropsAStepWhoseBranchHasNotMoved(t *testing.T) {
	f := newFixture(t)
	before := f.Words(everything)
	f.intend(f.landing("T1", "two"))
	f.Must(f.Recover(f.Ctx))
	f.Want(everything, before)
	f.wantTask("T1", ext.TaskReview)
	f.wantSteps("")
}

func TestRecoveryCompletesAStepFromEachLaterStage(t *testing.T) {
	t.Parallel()
	for name, stage := range map[string]struct {
		staged bool
		files  string
	}{
		"branch moved":  {false, ""},
		"index written": {true, ""},
		"one file":      {true, "git show two:a > a; echo half > .lanehand-write"},
		"all files":     {true, "git show two:a | tee a > b; mkdir dir; echo two > dir/c"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			p := f.landing("T1", "two")
			f.intend(p)
			if stage.staged {
				f.Must(p.stage(f.Ctx, p.Staging))
			}
			f.Sh("git update-ref HEAD two\n" + stage.files + "\necho mine >> b")
			f.Must(f.Recover(f.Ctx))
			f.Want("git status -s; cat b; find .git -name index.lock", "M b one 2 3 mine")
			f.wantTask("T1", ext.TaskDone)
			f.wantSteps("U1")
			f.Must(f.undo("U1"))
			f.Want("git log --format=%s; git status -s; cat b", "start M b 1 2 3 mine")
		})
	}
}

func TestRecoveryLeavesTheFilesOfACheckoutThatHasGoneOn(t *testing.T) {
	f := newFixture(t)
	f.intend(f.landing("T1", "one"))
	f.Sh("rm .git/index.lock; git update-ref HEAD one; git commit -qm 'as it was'")
	before := f.Words(everything)
	f.Must(f.Recover(f.Ctx))
	f.Want(everything, before)
	f.wantTask("T1", ext.TaskDone)
	f.wantSteps("U1")
}

func TestRecoveryLeavesGitsOwnLockAndWritesTheRestLater(t *testing.T) {
	f := newFixture(t)
	f.Sh("echo mine > dir; : > .git/index.lock")
	f.intend(f.writing("dir/new"))
	if f.Recover(f.Ctx) == nil {
		t.Fatal("a file that cannot be written went unreported")
	}
	f.wantSteps("U1 U1+:pending")
	f.Sh("rm dir")
	f.Must(f.Recover(f.Ctx))
	f.Want("cat dir/new; ls .git/index.lock", "new .git/index.lock")
	f.wantSteps("U1")
}

func TestHasMoved(t *testing.T) {
	f := newFixture(t)
	start, one, two := f.Words("git rev-parse main"), f.Words("git rev-parse one"), f.Words("git rev-parse two")
	beside := f.Words("git commit-tree -p main -m beside main^{tree}")
	for _, c := range []struct {
		name, from, to, tip string
		want                bool
	}{
		{"not yet", start, one, start, false},
		{"just", start, one, one, true},
		{"built on", start, one, two, true},
		{"overtaken", start, one, beside, false},
		{"not yet back", one, start, one, false},
		{"just back", one, start, start, true},
		{"back and built on", one, start, beside, true},
		{"overtaken on the way back", one, start, two, false},
		{"first commit built on", "", start, one, true},
		{"first commit overtaken", "", one, beside, false},
		{"overtaken before the first commit went", start, "", one, false},
	} {
		f.Sh("git update-ref refs/heads/moving " + c.tip)
		got, err := hasMoved(f.Ctx, f.at.Repo(f.Ctx), RefMove{"refs/heads/moving", c.from, c.to})
		if got != c.want || err != nil {
			t.Errorf("%s: got %t, %v", c.name, got, err)
		}
	}
}

func TestRecoveryDoesNotWriteTheRestOfAStepThatWasUndone(t *testing.T) {
	f := newFixture(t)
	f.Sh("echo mine > dir")
	f.intend(f.writing("dir/new"))
	if f.Recover(f.Ctx) == nil {
		t.Fatal("a file that cannot be written went unreported")
	}
	f.Must(f.undo("U1"))
	f.Sh("rm dir")
	f.Must(f.Recover(f.Ctx))
	f.Want("ls", "a b")
	f.wantSteps("U1:undone U2")
}
