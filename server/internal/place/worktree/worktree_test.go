package worktree

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lanehand/server/internal/storage/git"
	"lanehand/server/proc"
)

// fixture is a real repository, and a worktree of it that holds the commit "one" as the work of T1.
// On main there are the files a and old. The commit one changes a, removes old and adds dir/new.
type fixture struct {
	*testing.T
	home string
	env  proc.Env
	pool *Pool
	tree *Tree
}

// Pools are in the data folder of the process.
func TestMain(m *testing.M) {
	data, err := os.MkdirTemp("", "worktree")
	if err == nil {
		err = os.Setenv("XDG_DATA_HOME", data)
	}
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(data)
	m.Run()
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{T: t}
	f.home, _ = filepath.EvalSymlinks(t.TempDir())
	f.env = proc.Env{"HOME=" + f.home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	f.sh(f.home, `printf '[user]\nname = Test\nemail = test@example.com\n[maintenance]\nauto = false\n' > .gitconfig
		git init -q -b main --template= project; cd project
		echo start | tee a > old; git add -A; git commit -qm start
		echo one > a; rm old; mkdir dir; echo new > dir/new; git add -A; git commit -qm one; git tag one
		git reset -q --hard HEAD^`)
	f.pool = f.poolOf("project")
	f.tree = f.pool.Tree("Q", f.env)
	f.move(Contents{Head: "one", Task: "T1"})
	return f
}

func (f *fixture) poolOf(folder string) *Pool {
	place, err := git.Locate(f.Context(), filepath.Join(f.home, folder), f.env)
	f.must(err)
	return New(place)
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// sh returns a script's output, in which every run of white space has become one space.
func (f *fixture) sh(dir, script string) string {
	f.Helper()
	out, err := proc.Output(f.Context(), proc.Cmd{Argv: []string{"sh", "-ec", script}, Dir: dir, Env: f.env})
	f.must(err)
	return strings.Join(strings.Fields(string(out)), " ")
}

func (f *fixture) want(dir, script, words string) {
	f.Helper()
	if got := f.sh(dir, script); got != words {
		f.Fatalf("%s\n got: %s\nwant: %s", script, got, words)
	}
}

func (f *fixture) move(want Contents) (notes []string) {
	f.Helper()
	want.Origin, want.Base = f.pool.place.Root, "main"
	notes, err := f.tree.Move(f.Context(), want)
	f.must(err)
	return notes
}

const (
	showFiles = "grep -r --exclude=.git . | sort"
	showKept  = `git for-each-ref --format='%(refname):stray' refs/lanehand/kept | xargs git show`
)

func TestMoveLeavesOnlyTheNewContents(t *testing.T) {
	f := newFixture(t)
	f.want(f.tree.Root, "git log --format=%s;"+showFiles, "start a:one dir/new:new")
	f.sh(f.tree.Root, "chmod a-w dir")
	if notes := f.move(Contents{Head: "main", Task: "T2"}); len(notes) > 0 || f.tree.Label().Task != "T2" {
		t.Errorf("got %q and %+v", notes, f.tree.Label())
	}
	f.want(f.tree.Root, "git status -s;"+showFiles, "a:start old:start")
}

func TestSealedWorkIsNoStray(t *testing.T) {
	f := newFixture(t)
	f.sh(f.tree.Root, "echo own > a; git commit -qam own; echo more > more")
	sealed, err := f.tree.Seal(t.Context(), "work", "tasks/T1")
	f.must(err)
	if notes := f.move(Contents{Head: "main"}); len(notes) > 0 {
		t.Errorf("got %q", notes)
	}
	f.want(f.tree.Root, "git rev-parse refs/lanehand/tasks/T1", sealed.Head)
	f.want(f.tree.Root, "c="+sealed.Head+"; git log --format=%s $c; git show $c:a $c:more", "work start own more")
}

func TestStraysAreKeptUnlessTheContentsAreDisposable(t *testing.T) {
	f := newFixture(t)
	f.sh(f.tree.Root, "echo mine > stray")
	if notes := f.move(Contents{Head: "one", Disposable: true}); len(notes) != 1 {
		t.Errorf("got %q", notes)
	}
	f.sh(f.tree.Root, "test ! -e stray; echo hook | tee a > stray")
	if notes := f.move(Contents{Head: "one"}); len(notes) > 0 {
		t.Errorf("got %q", notes)
	}
	f.want(f.tree.Root, showKept+";"+showFiles, "mine a:one dir/new:new")
}

func TestRemoveKeepsStraysAndRefusesWhatItCannotStore(t *testing.T) {
	f := newFixture(t)
	f.sh(f.tree.Root, "echo mine > stray; git init -q nested; echo x > nested/x")
	if _, err := f.tree.Remove(t.Context()); err == nil {
		t.Fatal("a nested repository was removed")
	}
	f.sh(f.tree.Root, "rm -r nested")
	_, err := f.tree.Remove(t.Context())
	f.must(err)
	f.want(f.pool.place.Root, showKept+"; git worktree list | wc -l", "mine 1")
	f.want(f.pool.dir, "ls", "")
}

func TestWorktreeThatGitHasForgottenIsSetAside(t *testing.T) {
	f := newFixture(t)
	f.sh(f.tree.Root, "echo mine > stray; rm -r ~/project/.git/worktrees")
	if _, err := f.tree.Remove(t.Context()); err == nil {
		t.Fatal("it was removed")
	}
	f.move(Contents{Head: "main"})
	f.want(f.tree.Root, "cat "+f.pool.dir+"-q.lost-*/stray;"+showFiles, "mine a:start old:start")
}

func TestLinkToAnotherRepositoryIsMended(t *testing.T) {
	f := newFixture(t)
	f.sh(f.tree.Root, `git init -q ~/other; echo "gitdir: $HOME/other/.git" > .git`)
	if f.pool.Around(f.home) != nil || f.pool.Around(filepath.Join(f.tree.Root, "dir")).Root != f.tree.Root {
		t.Fatal("folders are not matched with their worktrees")
	}
	f.want(f.tree.Root, "git rev-parse --path-format=absolute --git-common-dir", f.pool.place.CommonDir)
}

func TestMovedRepositoryTakesItsWorktreesAlong(t *testing.T) {
	f := newFixture(t)
	f.sh(f.tree.Root, "echo mine > stray; mv ~/project ~/moved")
	moved := f.poolOf("moved")
	_, _, err := moved.TakeOver(f.pool.place, f.pool.place.Root, moved.place.Root)
	f.must(err)
	tree := moved.Tree("q", f.env)
	if label := tree.Label(); label.Task != "T1" || label.Origin != moved.place.Root || len(f.pool.Names()) > 0 {
		t.Errorf("got %+v, and %q stayed behind", label, f.pool.Names())
	}
	f.want(tree.Root, "git log --format=%s; cat stray", "start mine")
}

func TestCopyLetsGoOfTheOriginalsWorktrees(t *testing.T) {
	f := newFixture(t)
	f.sh(f.home, "cp -r project copy; git -C copy worktree repair")
	copied := f.poolOf("copy")
	_, _, err := copied.LetGo(f.pool.place)
	f.must(err)
	f.want(copied.place.Root, "git worktree list | wc -l", "1")
	f.want(f.tree.Root, "git rev-parse --path-format=absolute --git-common-dir", f.pool.place.CommonDir)
}

func TestWorktreeThatHasLostItsLabelIsNotRemoved(t *testing.T) {
	f := newFixture(t)
	f.sh(f.tree.Root, "echo mine > stray; : > ../q.json")
	if _, err := f.tree.Remove(t.Context()); err == nil {
		t.Fatal("it was removed")
	}
	f.want(f.tree.Root, "cat stray", "mine")
}
