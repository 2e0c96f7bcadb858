package jvm

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"lanehand/coverage"
)

// noteUse adds to a trace what the recorder's Uses reported.
func (r *run) noteUse(t *coverage.Trace, kind, name string) {
	switch {
	case kind == "variable":
		t.Variables = append(t.Variables, name)
	case kind == "environment":
		t.Variables = append(t.Variables, r.w.EveryVariable()...)
	case kind == "writes":
		t.Writes = append(t.Writes, name)
	case kind == "opaque", r.isBuilt(name) && kind != "examines" && r.tellsOfClasses(name):
		t.Trees = []string{"."}
	case kind == "archive", r.isBuilt(name):
	case kind == "opens":
		t.Reads = append(t.Reads, name)
	default:
		t.Examine(name)
	}
}

var outputFolder = regexp.MustCompile(`(^|/)(target|build)/`)

// isBuilt reports whether an absolute path is in a build's output.
func (r *run) isBuilt(file string) bool {
	file = r.w.Rel(file)
	at := outputFolder.FindStringIndex(file)
	return at != nil && !filepath.IsAbs(file) && !strings.Contains("/"+file[:at[0]]+"/", "/src/")
}

var classFolder = regexp.MustCompile(`/(target/(test-)?classes|build/classes)/`)

// tellsOfClasses reports whether reading some output can show what classes there are, as when a library scans for
// them. It may be their folder, their archive, or an index that an annotation processor has made.
func (r *run) tellsOfClasses(output string) bool {
	entries, err := os.ReadDir(output)
	if err == nil {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return path.Ext(entry.Name()) == ".class" })
	}
	isCopied := func(file string) bool { return path.Base(file) == filepath.Base(output) }
	isMade := classFolder.MatchString(filepath.ToSlash(output)) && coverage.Exists(output)
	return path.Ext(output) == ".jar" || isMade && !slices.ContainsFunc(r.files, isCopied) && !slices.ContainsFunc(r.ignored(), isCopied)
}

var sourceSet = regexp.MustCompile(`^(.*/)?src/(main|test)/`)

// findIgnored returns the sources and resources that the build takes in although git ignores them.
func (r *run) findIgnored() (files []string) {
	sets := map[string]bool{}
	for _, file := range r.sources {
		sets[sourceSet.FindString(file)] = true
	}
	delete(sets, "")
	for set := range sets {
		for _, kind := range []string{"java", "kotlin", "resources"} {
			// A folder that cannot be read is in no build.
			_ = fs.WalkDir(os.DirFS(r.w.Root), set+kind, func(file string, entry fs.DirEntry, err error) error {
				if _, own := slices.BinarySearch(r.files, file); err == nil && !own && (!entry.IsDir() || kind == "resources") {
					files = append(files, file)
				}
				return nil
			})
		}
	}
	return files
}
