package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/worktree"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/settings"
	"lanehand/server/internal/storage/userdir"
	"lanehand/server/proc"
	"lanehand/server/realpath"
)

func open(t *testing.T, policy Policy) Workspace {
	home := realpath.Of(t.TempDir())
	t.Setenv("XDG_DATA_HOME", home)
	root := filepath.Join(home, "project")
	place := git.Place{Root: root, CommonDir: filepath.Join(root, ".git")}
	host := &Host{Place: place, Worktrees: worktree.New(place), AgentSocketDir: func() string { return "" }}
	host.sweeping.Do(func() {})
	env := proc.Env{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
	w, err := host.Open(settings.Scope{Dir: root, Root: root, Repository: place.CommonDir, Env: env}, policy)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func TestOnlyAWorkspaceWithAPolicyRunsCommands(t *testing.T) {
	cmd := proc.Cmd{Argv: []string{"true"}, Dir: t.TempDir()}
	for _, w := range []Workspace{{}, open(t, Policy{}), open(t, Agent(""))} {
		if _, err := w.Start(cmd); err == nil {
			t.Errorf("a command ran under %+v", w.Policy)
		}
	}
	if wrapped, err := open(t, User()).Wrap(cmd); err != nil || !slices.Equal(wrapped.Argv, cmd.Argv) {
		t.Errorf("the user's command became %q, %v", wrapped.Argv, err)
	}
}

func TestReadOnlyModesCannotWriteToTheCheckout(t *testing.T) {
	for mode, writes := range map[ext.Mode]bool{
		ext.ModeChat: false, ext.ModePlan: false, ext.ModeManual: true, ext.ModeAsk: true, ext.ModeAuto: true,
	} {
		w := open(t, Agent(mode))
		w.Settings.Sandbox.Writable = []string{"build"}
		layout, err := w.layout(nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, folder := range []string{w.Root, filepath.Join(w.Root, "build")} {
			writable := slices.Contains(layout.Writable, folder)
			if writable != writes || slices.Contains(layout.Protected, w.Root) == writes {
				t.Errorf("in %s mode, %s has the layout %+v", mode, folder, layout)
			}
		}
	}
}

func TestNoSettingOpensWhatIsProtected(t *testing.T) {
	w := open(t, Agent(ext.ModeAuto))
	link := filepath.Join(w.Env.Get("HOME"), "link")
	if err := os.Symlink(w.Repository, link); err != nil {
		t.Skip(err)
	}
	closed := []string{filepath.Join(w.Repository, "hooks"), userdir.Config(w.Env), userdir.Secrets(w.Env)}
	w.Settings.Sandbox.Writable = append([]string{link}, closed...)
	layout, err := w.layout(nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, folder := range append(closed, w.Repository, link) {
		if slices.Contains(layout.Writable, folder) {
			t.Errorf("%s is writable", folder)
		}
	}
}

func TestBorrowedWorktreeIsWritableAndNoFreer(t *testing.T) {
	for given, want := range map[Policy]Policy{
		Agent(ext.ModePlan): Agent(ext.ModeAsk), Agent(ext.ModeAuto): Agent(ext.ModeAuto), User(): User(), {}: {},
	} {
		w := open(t, given)
		borrowed, err := w.Borrow(t.Context(), "q")
		if err != nil {
			t.Fatal(err)
		}
		root := w.host.Worktrees.Tree("q", nil).Root
		if borrowed.Policy != want || borrowed.Dir != root || borrowed.UserRoot() != w.Root {
			t.Errorf("%+v gave %+v in %s, for %s", given, borrowed.Policy, borrowed.Dir, borrowed.UserRoot())
		}
	}
}
