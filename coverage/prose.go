package coverage

import (
	"path"
	"slices"
	"strings"
)

// A process that cannot be followed may depend on a file without opening it, as a build tool does that goes by its time.
// No such tool builds tests from prose, so that at least counts only if some process has opened it.

var (
	proseEndings = []string{".md", ".markdown", ".rst", ".adoc"}
	proseNames   = []string{"README", "LICENSE", "COPYING", "NOTICE", "AUTHORS", "CHANGELOG", "CHANGES", "CONTRIBUTORS"}
)

// mostProse bounds the files that are watched. Any further ones count as opened.
const mostProse = 2000

func isProse(file string) bool {
	return slices.Contains(proseEndings, path.Ext(file)) || slices.Contains(proseNames, strings.TrimSuffix(path.Base(file), ".txt"))
}

// watchProse returns a function that ends the watch, and tells which prose has not been opened meanwhile.
func (q *query) watchProse(pl *plan) func() map[string]bool {
	// A whole suite may be a build, of documentation too.
	if !pl.project.language.IsSource(pl.targets[0].File) {
		return func() map[string]bool { return nil }
	}
	var files []string
	for _, file := range q.tree.walk() {
		if isProse(file) && len(files) < mostProse {
			files = append(files, file)
		}
	}
	return watchOpens(q.w, files)
}
