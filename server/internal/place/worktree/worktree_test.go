package worktree

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/settings"
	"lanehand/server/proc"
	"lanehand/server/proc/sandbox"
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

func TestRemoveKeepsAllThatIsStoredNowhereElse(t *testing.T) {
	f := newFixture(t)
	f.sh(f.tree.Root, `echo mine > stray; git init -q nested; echo x > nested/x; truncate -s 40M huge
		printf 'notes\nnode_modules\n' > .gitignore; echo y > notes; mkdir node_modules; echo z > node_modules/z`)
	_, err := f.tree.Remove(t.Context())
	f.must(err)
	f.want(checkout.DataFolder(f.pool.place, "kept"), "ls -d */huge */nested/.git; cat */nested/x */notes; find . -name z", "T1-2/nested/.git T1/huge x y")
	f.want(f.pool.place.Root, showKept+"; git worktree list | wc -l", "mine 1")
	f.want(f.pool.dir, "ls", "")
}

func TestSkippedFilesTravelWhole(t *testing.T) {
	f := newFixture(t)
	f.sh(f.tree.Root, "truncate -s 40M 'dir/é huge'; echo end >> 'dir/é huge'; chmod +x dir/*huge; echo small > small")
	_, err := f.tree.Seal(t.Context(), "work", "tasks/T1")
	f.must(err)
	var archive bytes.Buffer
	f.must(f.tree.WriteSkipped(&archive))
	cut := bytes.NewReader(archive.Bytes()[:1<<20])
	if err := ReadSkipped(cut, t.TempDir()); err == nil {
		t.Error("a part passed for the whole")
	}
	there := t.TempDir()
	f.must(ReadSkipped(&archive, there))
	f.want(there, "cmp dir/* "+f.tree.Root+"/dir/*huge; test -x dir/*; find . -type f", "./dir/é huge")
}

func TestSkippedFilesStayInTheirFolder(t *testing.T) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	if err := errors.Join(writer.WriteHeader(&tar.Header{Name: "../out"}), writer.Close()); err != nil {
		t.Fatal(err)
	}
	there := t.TempDir()
	err := ReadSkipped(&archive, there)
	if _, absent := os.Stat(filepath.Join(there, "..", "out")); err == nil || absent == nil {
		t.Errorf("got %v and %v", err, absent)
	}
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

func TestWatchMissesNoChange(t *testing.T) {
	f := newFixture(t)
	f.sh(f.pool.place.Root, `mkdir -p many/deep vendor node_modules; echo x | tee many/deep/x vendor/x > node_modules/x
		(cd many; seq -f "%g-makes-the-index-larger-$(printf %070d 0)" 3000 | xargs touch); git add -A; git commit -qm many`)
	f.move(Contents{Head: "main", Task: "T1"})
	for _, script := range []string{
		"true", "true", "echo 1 > a", "mkdir -p new/deep; echo 1 > new/deep/x", "echo 2 > new/deep/x", "mv many/deep many/moved",
		"echo 3 > many/moved/x", "echo 4 > node_modules/x", "chmod +x vendor/x", "rm old", "git reset -q", "echo hidden | tee hidden > .gitignore",
		": > .gitignore", "seq 200 | xargs touch", "echo 5 > a",
	} {
		f.sh(f.tree.Root, script)
		sealed, err := f.tree.Seal(t.Context(), "work", "tasks/T1")
		f.must(err)
		f.want(f.tree.Root, "export GIT_INDEX_FILE=~/index; rm -f ~/index; git add -A; git write-tree", sealed.Tree)
	}
	if runtime.GOOS == "linux" && f.tree.memory().watch == nil {
		t.Fatal("nothing was watched")
	}
}

func TestCopyOfDependenciesIsBroughtUpToDate(t *testing.T) {
	f := newFixture(t)
	provide := func() {
		never := func(sandbox.Overlay) bool { return false }
		_, err := f.tree.Provide(t.Context(), Contents{}, Provision{CanShare: never, Settings: settings.Loaded{ProjectDir: f.tree.Root}})
		f.must(err)
	}
	f.sh(f.pool.place.Root, "mkdir -p node_modules/stays node_modules/goes; echo 1 | tee node_modules/stays/x > node_modules/goes/x")
	provide()
	f.sh(f.tree.Root, "ln node_modules/stays/x ~/first")
	f.sh(f.pool.place.Root, `cd node_modules; rm -r goes; mkdir new; echo 2 > new/x; ln -s "$PWD/../dir" own`)
	provide()
	f.want(f.tree.Root, "test ~/first -ef node_modules/stays/x; ls node_modules; cat node_modules/new/x node_modules/own/new", "new own stays 2 new")
}

func TestEnvironmentOutsideTheProjectImportsTheWorktreesCode(t *testing.T) {
	f := newFixture(t)
	origin := f.pool.place.Root
	f.sh(origin, `p=~/env/lib/python3/site-packages; mkdir -p $p; printf '%s\n' "$PWD/src" "$PWD-other" > $p/a.pth
		echo "MAPPING = {'shop': '$PWD/shop'}" > $p/__editable___shop_finder.py`)
	tree := f.pool.Tree("Q", f.env.With("VIRTUAL_ENV="+f.home+"/env"))
	if got := tree.Environment(origin).Get("PYTHONPATH"); got != tree.Root+"/src:"+tree.Root {
		t.Fatalf("got %s", got)
	}
}

// The sweep does what `git worktree prune` does to an entry that has no files yet, and is quick enough to find one.
func TestAWorktreeIsMadeThoughGitPrunesItsEntry(t *testing.T) {
	f := newFixture(t)
	for swept, n := false, 0; !swept; n++ {
		if n == 500 {
			t.Fatal("the sweep never met a new entry")
		}
		f.tree = f.pool.Tree(fmt.Sprint("P", n), f.env)
		entry := filepath.Join(f.pool.place.CommonDir, "worktrees", filepath.Base(f.tree.Root))
		ctx, stop := context.WithCancel(f.Context())
		var sweep sync.WaitGroup
		sweep.Go(func() {
			for !swept && ctx.Err() == nil {
				swept = os.Remove(entry) == nil
			}
		})
		f.move(Contents{Head: "one", Task: "T2"})
		stop()
		sweep.Wait()
		f.want(f.tree.Root, "cat a; git rev-parse --is-inside-work-tree", "one true")
	}
}
