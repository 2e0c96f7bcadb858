package coverage

import (
	"path/filepath"
	"testing"
	"testing/fstest"
)

func TestScratchKeepsOnlyWhatIsInUse(t *testing.T) {
	w := &Workspace{Root: t.TempDir(), Scratch: t.TempDir()}
	unpack := func(version string) string {
		dir, err := w.Unpack(fstest.MapFS{"recorder": {Data: []byte(version)}})
		if err != nil {
			t.Fatal(err)
		}
		return dir
	}
	older, current := unpack("1"), unpack("2")
	kept := map[string]bool{
		filepath.Join(w.CacheOf(Project{Dir: "."}), "deps", "a"):       true,
		filepath.Join(w.CacheOf(Project{Dir: "removed"}), "deps", "a"): false,
		filepath.Join(w.Mirror(), w.Root, "a.pyc"):                     true,
		filepath.Join(w.Mirror(), w.Root, "removed too", "a.pyc"):      false,
		filepath.Join(w.Scratch, "run under way", "events"):            true,
		filepath.Join(older, "recorder"):                               false,
		filepath.Join(current, "recorder"):                             true,
	}
	for file := range kept {
		write(t, file, "")
	}
	for _, dir := range []string{older, current, w.Mirror()} {
		backdate(t, dir, 2*leftoverAge)
	}
	unpack("2")
	w.tidyScratch()
	for file, want := range kept {
		if Exists(file) != want {
			t.Errorf("%s: kept is %v", file, !want)
		}
	}
}
