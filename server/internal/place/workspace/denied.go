package workspace

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"lanehand/agents"
	"lanehand/server/internal/rules/remade"
	"lanehand/server/proc/sandbox"
)

// denied lists, by root, what deny rules cover of the workspace and of the user's checkout.
func (w Workspace) denied() map[string][]string {
	return map[string][]string{w.UserRoot(): w.deniedIn(w.UserRoot()), w.Root: w.deniedIn(w.Root)}
}

// maskNewMatches hides the files that a wildcard has come to cover. It goes by the latest settings, which w's may not be.
func (w Workspace) maskNewMatches(box *sandbox.Bubblewrap) error {
	latest, known := w.host.masking.Load(w.Root)
	if !known || len(latest.(Workspace).Settings.Permissions.Deny) == 0 {
		return nil
	}
	return box.Mask(latest.(Workspace).denied())
}

// deniedIn lists what deny rules cover of a checkout.
func (w Workspace) deniedIn(root string) (paths []string) {
	project := root + strings.TrimPrefix(w.Settings.ProjectDir, w.Root)
	for _, rule := range w.Settings.Permissions.Deny {
		// A rule such as "docker" is for the program, and not for a folder that happens to have its name.
		if _, missing := w.Env.LookPath(rule, ""); missing == nil && !strings.ContainsAny(rule, "/.") {
			continue
		}
		glob := cmp.Or(agents.Expand(rule, w.Env), rule)
		base, pattern := doublestar.SplitPattern(filepath.ToSlash(strings.TrimSuffix(strings.TrimSuffix(glob, "/**"), "/")))
		if !filepath.IsAbs(base) {
			base = filepath.Join(project, base)
		}
		paths = append(paths, w.host.matching(base, pattern)...)
		if isWithin(root, base) {
			// This stands for a first match that is yet to be saved, and so has its folder screened.
			paths = append(paths, filepath.Join(base, path.Base(pattern)))
		}
	}
	// Hiding the whole checkout would only make every command fail.
	return slices.DeleteFunc(paths, func(path string) bool { return isWithin(path, root) })
}

// search is what a glob matched a moment ago.
type search struct {
	paths []string
	until time.Time
}

// A search holds for this many times as long as it took, so that a large tree is not walked for every command.
const searchLasts = 20

// withCopies adds to a file's name those under which editors keep its text: Vim, Emacs, JetBrains' and VS Code.
func withCopies(name string) []string {
	swap := "." + strings.TrimPrefix(name, ".")
	return []string{name, swap + ".swp", swap + ".swo", name + "~", "#" + name + "#", name + "___jb_tmp___", name + "___jb_old___", name + ".vsctmp"}
}

// matching returns the files and folders below base that a glob matches, and editors' copies of them. A plain name is
// returned even if it is not there yet.
func (h *Host) matching(base, pattern string) (paths []string) {
	if !strings.ContainsAny(pattern, `*?[{\`) {
		for _, name := range withCopies(pattern) {
			paths = append(paths, filepath.Join(base, name))
		}
		return paths
	}
	folders, last := path.Split(pattern)
	copies := folders + "{" + strings.Join(withCopies(last), ",") + "}"
	if last, ok := h.searches.Load([2]string{base, pattern}); ok && time.Now().Before(last.(search).until) {
		return last.(search).paths
	}
	began := time.Now()
	deep, depth := strings.Contains(pattern, "**"), strings.Count(pattern, "/")
	_ = fs.WalkDir(os.DirFS(base), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return nil //nolint:nilerr // what we cannot read, no command can
		}
		matched := doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(copies, name)
		if matched {
			paths = append(paths, filepath.Join(base, name))
		}
		foreign := entry.Name() == ".git" || remade.Folder(entry.Name(), func(string) bool { return false }) == remade.Dependencies
		if entry.IsDir() && (matched || foreign || !deep && strings.Count(name, "/") >= depth) {
			return fs.SkipDir
		}
		return nil
	})
	h.searches.Store([2]string{base, pattern}, search{paths, time.Now().Add(searchLasts * time.Since(began))})
	return paths
}
