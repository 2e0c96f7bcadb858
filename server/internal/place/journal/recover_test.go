package journal

import (
	"testing"

	ext "lanehand/protocol-ext"
)

// intend goes as far as a step does before it touches git, and keeps the index locked as a crash would.
func (f *fixture) intend(p *Plan) {
	f.Helper()
	p.Pending = true
	f.must(f.Store.Update(f.ctx, "test", p.Record))
}

func TestRecoveryDropsAStepWhoseBranchHasNotMoved(t *testing.T) {
	f := newFixture(t)
	before := f.sh(everything)
	f.intend(f.landing("T1", "two"))
	f.must(f.Recover(f.ctx))
	f.want(everything, before)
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
				f.must(p.stage(f.ctx, p.Staging))
			}
			f.sh("git update-ref HEAD two\n" + stage.files + "\necho mine >> b")
			f.must(f.Recover(f.ctx))
			f.want("git status -s; cat b; find .git -name index.lock", "M b one 2 3 mine")
			f.wantTask("T1", ext.TaskDone)
			f.wantSteps("U1")
			f.must(f.undo("U1"))
			f.want("git log --format=%s; git status -s; cat b", "start M b 1 2 3 mine")
		})
	}
}

func TestRecoveryLeavesTheFilesOfACheckoutThatHasGoneOn(t *testing.T) {
	f := newFixture(t)
	f.intend(f.landing("T1", "one"))
	f.sh("rm .git/index.lock; git update-ref HEAD one; git commit -qm 'as it was'")
	before := f.sh(everything)
	f.must(f.Recover(f.ctx))
	f.want(everything, before)
	f.wantTask("T1", ext.TaskDone)
	f.wantSteps("U1")
}

func TestRecoveryLeavesGitsOwnLockAndWritesTheRestLater(t *testing.T) {
	f := newFixture(t)
	f.sh("echo mine > dir; : > .git/index.lock")
	f.intend(f.writing("dir/new"))
	if f.Recover(f.ctx) == nil {
		t.Fatal("a file that cannot be written went unreported")
	}
	f.wantSteps("U1 U1+:pending")
	f.sh("rm dir")
	f.must(f.Recover(f.ctx))
	f.want("cat dir/new; ls .git/index.lock", "new .git/index.lock")
	f.wantSteps("U1")
}

func TestHasMoved(t *testing.T) {
	f := newFixture(t)
	start, one, two := f.sh("git rev-parse main"), f.sh("git rev-parse one"), f.sh("git rev-parse two")
	beside := f.sh("git commit-tree -p main -m beside main^{tree}")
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
		f.sh("git update-ref refs/heads/moving " + c.tip)
		got, err := hasMoved(f.ctx, f.at.Repo(f.ctx), RefMove{"refs/heads/moving", c.from, c.to})
		if got != c.want || err != nil {
			t.Errorf("%s: got %t, %v", c.name, got, err)
		}
	}
}

func TestRecoveryDoesNotWriteTheRestOfAStepThatWasUndone(t *testing.T) {
	f := newFixture(t)
	f.sh("echo mine > dir")
	f.intend(f.writing("dir/new"))
	if f.Recover(f.ctx) == nil {
		t.Fatal("a file that cannot be written went unreported")
	}
	f.must(f.undo("U1"))
	f.sh("rm dir")
	f.must(f.Recover(f.ctx))
	f.want("ls", "a b")
	f.wantSteps("U1:undone U2")
}
