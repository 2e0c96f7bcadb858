// Package usual finds the usual test command of projects whose tests are not recorded one by one.
package usual

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Suite is one command that runs all of a project's tests, in the folder of its manifest.
type Suite struct {
	// Tool is "cargo", "maven", "gradle", "dotnet" or "script".
	Tool     string
	Manifest string
	Argv     []string
	// Inputs are the tool's settings in hidden folders.
	Inputs []string
	// Obstacle, if set, says why it cannot run, and what to do about that.
	Obstacle string
}

// Checkout is what suites are looked for in.
type Checkout struct {
	// Files are the project's own, sorted.
	Files []string
	// Read returns a file's text, or "". What is found stands until Files or one of those texts changes.
	Read func(file string) string
	// Exists also sees what is not among Files.
	Exists func(file string) bool
	// Installed reports whether a program is on PATH; Getenv reads the same environment.
	Installed func(program string) bool
	Getenv    func(name string) string
	// Recorded are the JavaScript projects that have a runner of their own.
	Recorded []Recorded
}

// Recorded is a folder in which vitest or jest runs.
type Recorded struct {
	Dir       string
	TestFiles []string
}

// Find returns the checkout's suites. A build of several modules has one.
func Find(c Checkout) []Suite {
	suites := slices.Concat(c.cargo(), c.maven(), c.gradle(), c.dotnet(), c.scripts())
	for i, s := range suites {
		if program := s.Argv[0]; path.Base(program) == program && !c.Installed(program) {
			suites[i].Obstacle = program + " is not on PATH; install it, or set command under [testing]"
		}
	}
	return suites
}

// samples are the folders whose projects are not this one's to test.
var samples = []string{
	"testdata", "fixture", "fixtures", "__fixtures__", "example", "examples", "sample", "samples", "template", "templates",
	"vendor", "third_party", "fuzz",
}

// IsSample reports whether a path leads through a folder of samples.
func IsSample(file string) bool {
	return slices.ContainsFunc(strings.Split(file, "/"), func(part string) bool { return slices.Contains(samples, part) })
}

// manifests returns a file of each folder that has one whose name matches, the outermost folders first.
func (c Checkout) manifests(patterns ...string) []string {
	var found []string
	taken := map[string]bool{}
	for _, file := range c.Files {
		if !matches(patterns, path.Base(file)) || taken[path.Dir(file)] {
			continue
		}
		if !IsSample(file) {
			found = append(found, file)
			taken[path.Dir(file)] = true
		}
	}
	slices.SortStableFunc(found, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	return found
}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		suffix, anyStem := strings.CutPrefix(pattern, "*")
		return name == pattern || anyStem && strings.HasSuffix(name, suffix)
	})
}

// roots leaves out each manifest that one in a folder above includes in its own build.
func roots(manifests []string, includes func(outer, inner string) bool) []string {
	var kept []string
	for _, inner := range manifests {
		covers := func(outer string) bool { return below(path.Dir(outer), inner) && includes(outer, inner) }
		if !slices.ContainsFunc(kept, covers) {
			kept = append(kept, inner)
		}
	}
	return kept
}

func always(_, _ string) bool { return true }

func below(dir, file string) bool { return dir == "." || strings.HasPrefix(file, dir+"/") }

func beside(manifest, name string) string { return path.Join(path.Dir(manifest), name) }

// outputs gives, for each folder that a build tool owns, the manifests beside which it does.
var outputs = map[string][]string{
	"target":      {cargoManifest, mavenManifest},
	"build":       gradleManifests,
	"bin":         dotnetProjects,
	"obj":         dotnetProjects,
	"TestResults": slices.Concat(dotnetProjects, dotnetSolutions),
}

// IsOutput reports whether a folder is a build tool's own, going by its name and its siblings.
func IsOutput(name string, siblings []fs.DirEntry) bool {
	manifests := outputs[name]
	owns := func(sibling fs.DirEntry) bool { return matches(manifests, sibling.Name()) }
	return manifests != nil && slices.ContainsFunc(siblings, owns)
}

// written are the names of files and folders that test commands often write, and that may also be a project's own.
var written = []string{
	"coverage", "dist", "build", "out", "reports", "test-results", "junit.xml", "Cargo.lock", "*.log", "*.tsbuildinfo",
}

// MayWrite reports whether a change to a file, by its path from a suite's folder, is likely the suite's own doing.
func MayWrite(file string) bool {
	first, _, _ := strings.Cut(file, "/")
	return matches(written, first)
}
