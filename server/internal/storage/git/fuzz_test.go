package git

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lanehand/server/internal/rules/review"
	"lanehand/server/proc"
)

// Any name and any bytes come back from git's listings as they went in.
func FuzzNamesAndContents(f *testing.F) {
	f.Add("a\tb \"c\"\n", "12\nmissing\n")
	f.Add(":(glob)*\xe9", "\x00")
	f.Add("-R100", "")
	f.Fuzz(func(t *testing.T, name, data string) {
		root, ctx := t.TempDir(), t.Context()
		// The suffix keeps clear of the names that git or a file system gives a meaning.
		if name += "_"; strings.ContainsAny(name, `/\`) || os.WriteFile(filepath.Join(root, name), []byte(data), 0o644) != nil {
			return
		}
		must := func(err error) {
			if t.Helper(); err != nil {
				t.Fatal(err)
			}
		}
		dir := t.TempDir()
		repo := Open(Place{Root: root, GitDir: dir, CommonDir: dir, Private: true}, proc.Env{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1"})
		must(repo.Init(ctx))
		must(writeFile(dir, "info/exclude", review.Content{}))
		status, err := repo.Status(ctx)
		must(err)
		all, err := repo.Uncommitted(ctx)
		must(err)
		difference, err := repo.Diff(ctx, "", all.Tree)
		must(err)
		files, err := repo.ReadTree(ctx, all.Tree, difference.Paths())
		must(err)
		if len(status) != 1 || status[0].Path != name || len(files) != 1 || files[name] != (review.Content{Mode: review.Regular, Data: data}) {
			t.Fatalf("the status is %q, and the tree %q", status, files)
		}
		renamed, err := repo.EditTree(ctx, all.Tree, Entries{name: {}, "to/" + name: difference.New[name]})
		must(err)
		difference, err = repo.Diff(ctx, all.Tree, renamed)
		if must(err); len(difference.New) != 2 || difference.Renamed["to/"+name] != name {
			t.Fatalf("the rename is read as %q", difference)
		}
	})
}
