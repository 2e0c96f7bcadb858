package worktree

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"lanehand/server/internal/storage/git"
)

// findings are what the files of a tree say that a worktree needs.
type findings struct {
	tree string
	// manifests has the version of each manifest and lockfile, and attributes that of each .gitattributes.
	manifests, attributes, submodules git.Entries
}

var manifests = []string{
	"package.json", "package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "pyproject.toml", "setup.py", "requirements.txt",
	"uv.lock", "poetry.lock", "Pipfile.lock", "go.mod", "go.sum", "Cargo.lock", "Gemfile.lock", "composer.lock",
}

// update looks only at what differs from the tree that it last saw.
func (f *findings) update(ctx context.Context, repo git.Repo, tree string) error {
	changed, err := repo.Diff(ctx, f.tree, tree)
	if err != nil {
		f.tree = ""
		return err
	}
	if f.tree == "" {
		f.manifests, f.attributes, f.submodules = git.Entries{}, git.Entries{}, git.Entries{}
	}
	for name, entry := range changed.New {
		for _, kind := range []git.Entries{f.manifests, f.attributes, f.submodules} {
			delete(kind, name)
		}
		switch base := path.Base(name); {
		case entry.ID == "":
		case entry.Mode == git.Submodule:
			f.submodules[name] = entry
		case base == ".gitattributes":
			f.attributes[name] = entry
		case slices.Contains(manifests, base):
			f.manifests[name] = entry
		}
	}
	f.tree = tree
	return nil
}

// projects are the top, and the folders with a manifest.
func (f *findings) projects() []string {
	projects := []string{"."}
	for name := range f.manifests {
		projects = append(projects, path.Dir(name))
	}
	return slices.Compact(slices.Sorted(slices.Values(projects)))
}

func (f *findings) usesLFS(root *os.Root) bool {
	return slices.ContainsFunc(f.attributes.Paths(), func(name string) bool {
		text, _ := root.ReadFile(name)
		return strings.Contains(string(text), "filter=lfs")
	})
}
