//go:build e2e && linux

package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"lanehand/server/proc"
)

// world is a scratch home with a checkout in it, and a sandbox in which both are writable.
type world struct {
	*testing.T
	home, checkout string
	env            proc.Env
	layout         Layout
}

func newWorld(t *testing.T) *world {
	top := t.TempDir()
	w := &world{T: t, home: filepath.Join(top, "the home"), checkout: filepath.Join(top, "the home", "src", "é repo")}
	for _, folder := range []string{"../outside", "../temp", ".config/lanehand", "run", "src/é repo/.git"} {
		w.write(filepath.Join(w.home, folder, "file"), "kept")
	}
	w.env = proc.Env(nil).With("HOME="+w.home, "TOP="+top)
	w.layout = Layout{
		Writable:  []string{w.checkout, w.home, filepath.Join(top, "absent")},
		Protected: []string{filepath.Join(w.checkout, ".git"), filepath.Join(w.home, ".config/lanehand")},
		Hidden:    []string{filepath.Join(w.home, "run")},
		Temp:      filepath.Join(top, "temp"),
	}
	return w
}

func (w *world) write(path, text string) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		w.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		w.Fatal(err)
	}
}

func (w *world) run(script string) error {
	bwrap, err := Find(w.env, "")
	if err != nil {
		w.Fatal(err)
	}
	cmd, err := bwrap.Wrap(proc.Cmd{Argv: []string{"sh", "-ec", script}, Dir: w.checkout, Env: w.env}, w.layout)
	if err != nil {
		w.Fatal(err)
	}
	return proc.Run(w.Context(), cmd)
}

func TestE2EWritesStayInTheLayout(t *testing.T) {
	w := newWorld(t)
	private := "/tmp/" + filepath.Base(filepath.Dir(filepath.Dir(w.home))) + ".private"
	if err := w.run(`echo a > new; echo a > "$TMPDIR/new"; echo a > ` + private + `; cat "$TOP/outside/file" .git/file; test ! -e ~/run/file`); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]bool{filepath.Join(w.checkout, "new"): true, filepath.Join(w.layout.Temp, "new"): true, private: false} {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s: %v", path, err)
		}
	}
	for _, script := range []string{
		`echo a > "$TOP/outside/file"`, `ln -s "$TOP/outside" link; echo a > link/file`, `echo a > .git/file`, `mv .git moved`,
		`echo a > ~/.config/lanehand/file`, `mv ~/.config ~/moved`, `mv ~/src ~/moved`,
	} {
		if err := w.run(script); err == nil || !strings.Contains(err.Error(), "Read-only") && !strings.Contains(err.Error(), "busy") {
			t.Errorf("%s: %v", script, err)
		}
	}
}

func TestE2EOnlyTheNamedEntriesOfTheTemporaryFolderShow(t *testing.T) {
	w := newWorld(t)
	short, err := os.MkdirTemp(sharedTemp, "named")
	if err != nil {
		t.Fatal(err)
	}
	long := short + "longer"
	t.Cleanup(func() { _ = errors.Join(os.RemoveAll(short), os.RemoveAll(long)) })
	w.write(filepath.Join(long, "file"), "given")
	w.env = w.env.With("GIVEN=" + long + ":other")
	if err := w.run(`cat "${GIVEN%:other}/file"; test ! -e "${GIVEN%longer:other}"`); err != nil {
		t.Error(err)
	}
}

func TestE2EGoTestWorksInside(t *testing.T) {
	w := newWorld(t)
	w.write(filepath.Join(w.checkout, "go.mod"), "module m\n")
	w.write(filepath.Join(w.checkout, "m_test.go"), "package m\nimport \"testing\"\nfunc TestM(t *testing.T) { t.TempDir() }\n")
	w.layout.Writable = []string{w.checkout}
	for i, cache := range Caches(w.env) {
		cache.Store = filepath.Join(w.home, "layers", strconv.Itoa(i))
		w.layout.Layers = append(w.layout.Layers, cache)
	}
	if err := w.run("go test -vet=off . >&2"); err != nil {
		t.Fatal(err)
	}
}

func TestE2EFindSaysHowToGetTheSandbox(t *testing.T) {
	w := newWorld(t)
	if _, err := Find(proc.Env{"PATH=" + w.home}, ""); err == nil || !strings.Contains(err.Error(), "apt install bubblewrap") {
		t.Errorf("missing: %v", err)
	}
	if err := os.WriteFile(filepath.Join(w.home, "bwrap"), []byte("#!/bin/sh\necho no namespaces >&2; exit 1\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	if _, err := Find(proc.Env{"PATH=" + w.home}, ""); err == nil || !strings.Contains(err.Error(), "no namespaces") {
		t.Errorf("broken: %v", err)
	}
}

func TestE2EAppArmorsRemedyIsGivenWhereItIsOn(t *testing.T) {
	w := newWorld(t)
	usual := appArmorSwitch
	defer func() { appArmorSwitch = usual }()
	appArmorSwitch = filepath.Join(w.home, "switch")
	w.write(appArmorSwitch, "1\n")
	working, err := Find(w.env, "")
	if err != nil {
		t.Fatal(err)
	}
	// As under Ubuntu's own profile, this one fails only inside another.
	stand := fmt.Sprintf("#!/bin/sh\ncase $* in *--unshare-net*--version) [ $2 = --unshare-net ] && echo denied >&2 && exit 1; esac\nexec %s \"$@\"\n", working.Path())
	if err := os.WriteFile(filepath.Join(w.home, "bwrap"), []byte(stand), 0o755); err != nil {
		t.Fatal(err)
	}
	restricted, err := Find(proc.Env{"PATH=" + w.home}, "")
	if err != nil {
		t.Fatal(err)
	}
	if err := working.(*Bubblewrap).Nests(); err != nil {
		t.Error(err)
	}
	if err := restricted.(*Bubblewrap).Nests(); err == nil || !strings.Contains(err.Error(), "profile bwrap "+restricted.Path()+" flags=(unconfined)") {
		t.Errorf("got %v", err)
	}
}

func TestE2EBackendThatConfinesNothingIsNotUsed(t *testing.T) {
	w := newWorld(t)
	w.write(filepath.Join(w.home, "node_modules/@anthropic-ai/sandbox-runtime/dist/cli.js"),
		`const argv = process.argv.slice(5); require("child_process").spawnSync(argv[0], argv.slice(1));`)
	if _, err := Find(w.env.With(BackendVariable+"=runtime"), w.home); err == nil || !strings.Contains(err.Error(), "forbidden write") {
		t.Errorf("got %v", err)
	}
}

func TestE2ELayerTakesWritesAndFollowsAFolderThatIsMadeAnew(t *testing.T) {
	w := newWorld(t)
	cache := filepath.Join(w.home, "a cache, with: marks")
	w.layout.Layers = []Layer{{At: cache, Store: filepath.Join(w.home, "store")}}
	w.env = w.env.With("CACHE=" + cache)
	for _, text := range []string{"first", "second"} {
		if err := os.RemoveAll(cache); err != nil {
			t.Fatal(err)
		}
		w.write(filepath.Join(cache, "users"), text)
		if err := w.run(`grep -q ` + text + ` "$CACHE/users"; echo a > "$CACHE/planted"`); err != nil {
			t.Fatal(err)
		}
		if _, err := os.Stat(filepath.Join(cache, "planted")); err == nil {
			t.Fatal("a write went through")
		}
	}
}

// The command reads without a pause, so a mask that is put back after each save would let it see some of them.
func TestE2ENoSaveOutsideUncoversAScreenedFile(t *testing.T) {
	w := newWorld(t)
	secrets := []string{filepath.Join(w.home, ".netrc"), filepath.Join(w.home, ".other.json"), filepath.Join(w.home, "later")}
	w.write(secrets[0], "SECRET")
	w.write(secrets[1], "SECRET")
	w.write(filepath.Join(w.home, "plain"), "plain")
	w.layout.Writable = []string{w.checkout}
	w.layout.Masked = map[string][]string{"home": {secrets[0], secrets[2]}}
	w.layout.Hidden = append(w.layout.Hidden, secrets[1])
	w.layout.Screened = []string{w.home, w.checkout}
	ended := make(chan error, 1)
	go func() {
		ended <- w.run(`while [ ! -e saved ]; do
			for file in ~/.netrc ~/.other.json ~/later ~/temporary; do { read -r line < "$file" || echo "$line"; } 2>/dev/null >> seen; done
			: > reading
		done
		cat ~/plain ~/src/new >> seen`)
	}()
	for len(resolved([]string{filepath.Join(w.checkout, "reading")})) == 0 && len(ended) == 0 {
		time.Sleep(10 * time.Millisecond)
	}
	for i := range 600 {
		w.write(filepath.Join(w.home, "temporary"), "SECRET")
		if err := os.Rename(filepath.Join(w.home, "temporary"), secrets[i%len(secrets)]); err != nil {
			t.Fatal(err)
		}
	}
	w.write(filepath.Join(w.home, "src", "new"), " and new")
	w.write(filepath.Join(w.checkout, "saved"), "")
	if err := <-ended; err != nil {
		t.Fatal(err)
	}
	seen, _ := os.ReadFile(filepath.Join(w.checkout, "seen"))
	if leaks := strings.Count(string(seen), "SECRET"); leaks > 0 || !strings.HasSuffix(string(seen), "plain and new") {
		t.Errorf("it read a secret %d times, and last %q", leaks, seen[max(0, len(seen)-20):])
	}
	// The next command has the folder as it is by then.
	w.write(filepath.Join(w.home, "added"), "added")
	if err := w.run(`grep -q added ~/added; test ! -s ~/later; ! touch ~/plain ~/planted 2>/dev/null`); err != nil {
		t.Error(err)
	}
}

func TestE2EACommandStartsWhileMaskedFilesGo(t *testing.T) {
	w := newWorld(t)
	var secrets []string
	for i := range 300 {
		secrets = append(secrets, filepath.Join(w.home, "secrets", strconv.Itoa(i)))
		w.write(secrets[i], "secret")
	}
	w.layout.Masked = map[string][]string{t.Name(): secrets}
	var removing sync.WaitGroup
	defer removing.Wait()
	for i := range 10 {
		bwrap, err := Find(w.env, "")
		if err != nil {
			t.Fatal(err)
		}
		cmd, err := bwrap.Wrap(proc.Cmd{Argv: []string{"true"}, Dir: w.checkout, Env: w.env}, w.layout)
		if err != nil {
			t.Fatal(err)
		}
		removing.Go(func() {
			for _, secret := range secrets[30*i : 30*i+30] {
				time.Sleep(time.Millisecond)
				_ = os.Remove(secret)
			}
		})
		if err := proc.Run(t.Context(), cmd); err != nil {
			t.Fatal(err)
		}
	}
}
