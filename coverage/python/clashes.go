package python

import (
	"maps"
	"path"
	"slices"
	"strings"

	"lanehand/coverage"
)

// clashes has the test files that pytest would import under one top-level name from different folders: by that name,
// then by folder. It cannot collect them in one run, though each folder's may pass alone.
type clashes map[string]map[string][]string

// findClashes takes the project's files, sorted, to tell which folders are packages.
func findClashes(c *config, testFiles, files []string) clashes {
	if c.importsByPath() {
		return nil
	}
	found := clashes{}
	for _, file := range testFiles {
		top, isPython := strings.CutSuffix(file, ".py")
		// With --doctest-modules these are among the test files, but pytest keeps them apart or passes them over.
		if !isPython || slices.Contains([]string{"conftest", "setup", "__main__"}, path.Base(top)) {
			continue
		}
		for path.Dir(top) != "." && isPackage(path.Dir(top), files) {
			top = path.Dir(top)
		}
		folder, name := path.Split(top)
		if found[name] == nil {
			found[name] = map[string][]string{}
		}
		found[name][folder] = append(found[name][folder], file)
	}
	maps.DeleteFunc(found, func(_ string, folders map[string][]string) bool { return len(folders) < 2 })
	return found
}

func isPackage(dir string, files []string) bool {
	_, found := slices.BinarySearch(files, dir+"/__init__.py")
	return found
}

// importsByPath reports whether pytest names a module after more of its path than its packages.
func (c *config) importsByPath() bool {
	isImportlib := func(word string) bool { return strings.TrimPrefix(word, "--import-mode=") == "importlib" }
	isTrue := func(word string) bool { return strings.EqualFold(word, "true") }
	return slices.ContainsFunc(c.options["addopts"], isImportlib) || slices.ContainsFunc(c.options["consider_namespace_packages"], isTrue)
}

// remark is for the name of the toolchain. A new clash then makes every test stale, as it stops all of pytest.
func (c clashes) remark() string {
	if len(c) == 0 {
		return ""
	}
	return " and more than one module named " + strings.Join(slices.Sorted(maps.Keys(c)), ", ")
}

// rivals returns the files that cannot be collected together with one.
func (c clashes) rivals(file string) []string {
	for _, folders := range c {
		for own, files := range folders {
			if slices.Contains(files, file) {
				others := maps.Clone(folders)
				delete(others, own)
				return slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(others))...)))
			}
		}
	}
	return nil
}

// clashReporter fails both sides of a clash. If the first passed, the next stale run would have the second alone, and pass too.
type clashReporter struct {
	coverage.Reporter
	clashes clashes
	targets []coverage.Target
}

func (r clashReporter) Broken(file string, failure coverage.Failure) {
	r.Reporter.Broken(file, failure)
	for _, rival := range r.clashes.rivals(file) {
		if slices.ContainsFunc(r.targets, func(t coverage.Target) bool { return t.File == rival }) {
			r.Reporter.Broken(rival, failure)
		}
	}
}
