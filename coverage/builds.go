package coverage

import (
	"os"
	"path"
	"slices"

	"lanehand/coverage/usual"
)

// Builds returns the suites of one build tool, for a language that records them in their place.
func (w *Workspace) Builds(files []string, tool string) []usual.Suite {
	found := usual.Find(usual.Checkout{
		Files: files, Read: w.Text, Installed: w.Has, Getenv: w.Env.Get,
		Exists: func(file string) bool { return Exists(w.Abs(file)) },
	})
	return slices.DeleteFunc(found, func(s usual.Suite) bool { return s.Tool != tool })
}

// Text returns a file's content, or "" if it cannot be read.
func (w *Workspace) Text(file string) string {
	content, _ := os.ReadFile(w.Abs(file))
	return string(content)
}

// Data is Trace.Reads for a recorder that cannot see which files are opened: every file that is not followed as a
// source, and each folder in which a new file may be data.
func Data(files []string, followed func(file string) bool) []string {
	var reads []string
	folders := map[string]bool{}
	code := map[string]bool{".": true}
	for _, file := range files {
		marked := code
		if !followed(file) {
			reads = append(reads, file)
			marked = folders
		}
		for dir := path.Dir(file); !marked[dir]; dir = path.Dir(dir) {
			marked[dir] = true
		}
	}
	for dir := range folders {
		if !code[dir] {
			reads = append(reads, dir)
		}
	}
	return reads
}

// displaced reports whether the settings rule out the suite that a project stands in for, and so the project too.
func (s Settings) displaced(p Project) bool {
	return p.Replaces != "" && (s.excludes(p.Replaces) || !s.Records(p.Framework))
}

// Records is Allows for a framework that stands in for a usual suite, which setting a command turns off.
func (s Settings) Records(framework string) bool {
	return s.Allows(framework) && (len(s.Command) == 0 || len(s.Frameworks) > 0)
}

// replaces reports whether a language records the suite of a manifest.
func (d *detection) replaces(manifest string) bool {
	return slices.ContainsFunc(d.all(), func(p *project) bool { return p.Replaces == manifest })
}
