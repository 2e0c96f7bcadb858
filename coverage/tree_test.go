package coverage

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func write(t *testing.T, file, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestEveryRewriteIsSeenThoughSizeAndTimeStay(t *testing.T) {
	root := t.TempDir()
	file, files := filepath.Join(root, "a.txt"), newTree(root)
	write(t, file, "0")
	first, err := os.Stat(file)
	if err != nil {
		t.Fatal(err)
	}
	for i := range 200 {
		content := string(rune('a' + i%26))
		write(t, file, content)
		if err := os.Chtimes(file, first.ModTime(), first.ModTime()); err != nil {
			t.Fatal(err)
		}
		if files.refresh(); files.load("a.txt").version != versionOf([]byte(content)) {
			t.Fatalf("write %d went unseen", i)
		}
	}
}

func TestWalkKeepsToTheProjectsOwnFiles(t *testing.T) {
	root := t.TempDir()
	for file, content := range map[string]string{
		".gitignore": "\uFEFF/build\r\n*.log\r\n", "a/.gitignore": "!keep.log\n", "a/keep.log": "", "a/drop.txt": "", "b.log": "",
		"build/x": "", "a/build/x": "", "node_modules/x": "", ".hidden/x": "", "env/pyvenv.cfg": "", "a/__pycache__/x": "",
		".idea/x": "", ".env.log": "",
	} {
		write(t, filepath.Join(root, file), content)
	}
	files := newTree(root)
	files.walk()
	write(t, filepath.Join(root, "a/.gitignore"), "!keep.log\ndrop.txt\n")
	write(t, filepath.Join(root, "new/é f.txt"), "")
	files.refresh()
	want := []string{".env.log", ".gitignore", ".hidden/x", "a/.gitignore", "a/build/x", "a/keep.log", "new/é f.txt"}
	if got := files.walk(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := files.searchable(); !slices.Equal(got, slices.Delete(want, 2, 3)) {
		t.Errorf("it searches %q", got)
	}
}
