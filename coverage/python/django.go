package python

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"lanehand/coverage"
)

const django = "django"

// djangoFolder returns the folder of a project's outermost manage.py, if Django's own runner is the one to use.
func djangoFolder(w *coverage.Workspace, python *interpreter, files []string, wantsPytest bool) (dir string, found bool) {
	installed := func(name string) bool {
		return slices.ContainsFunc(python.Packages, func(folder string) bool { return coverage.Exists(filepath.Join(folder, name)) })
	}
	if !w.Settings.Records(django) || w.Settings.Allows(pytest) && (wantsPytest || installed("pytest_django")) {
		return "", false
	}
	for _, file := range files {
		outer := !found || len(path.Dir(file)) < len(dir)
		if path.Base(file) == "manage.py" && outer && strings.Contains(w.Text(file), "django") {
			dir, found = path.Dir(file), true
		}
	}
	return dir, found
}
