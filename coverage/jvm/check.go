package jvm

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"lanehand/coverage"
	"lanehand/coverage/usual"
	"lanehand/server/proc"
)

// proof is the sources and manifests as a build found them. It saves starting Maven again to check them.
type proof struct {
	files []string
	sum   [sha256.Size]byte
}

func prove(w *coverage.Workspace, files []string) *proof {
	p, sum := &proof{}, sha256.New()
	for _, file := range files {
		if isSource(file) || path.Base(file) == manifestFile {
			p.files = append(p.files, file)
			fmt.Fprintf(sum, "%s %x\n", file, sha256.Sum256([]byte(w.Text(file))))
		}
	}
	sum.Sum(p.sum[:0])
	return p
}

func (p *proof) covers(w *coverage.Workspace, changed []string) bool {
	unseen := func(file string) bool { return !slices.Contains(p.files, file) && coverage.Exists(w.Abs(file)) }
	return !slices.ContainsFunc(changed, unseen) && prove(w, p.files).sum == p.sum
}

func (*language) Checks(w *coverage.Workspace, file string) bool {
	if !w.Settings.Records(Framework) || !isSource(file) && path.Base(file) != manifestFile {
		return false
	}
	dir, found := w.Nearest(file, manifestFile)
	return found && !usual.IsSample(dir)
}

// Check compiles each changed build with its tests. Maven writes to its own "target" folders.
func (l *language) Check(ctx context.Context, w *coverage.Workspace, changed []string) (bool, []coverage.Failure, error) {
	var manifests []string
	for _, file := range changed {
		for dir, found := w.Nearest(file, manifestFile); found; dir, found = w.Nearest(dir, manifestFile) {
			manifests = append(manifests, path.Join(dir, manifestFile))
		}
	}
	slices.Sort(manifests)
	suites := w.Builds(slices.Compact(manifests), "maven")
	var faults []coverage.Failure
	for _, suite := range suites {
		dir := path.Dir(suite.Manifest)
		if built, known := l.built.Load(w.Abs(dir)); known && built.(*proof).covers(w, changed) {
			continue
		}
		argv := slices.Concat(suite.Argv[:len(suite.Argv)-1], w.Settings.Args[Framework], []string{"test-compile"})
		out, err := proc.Output(ctx, w.Command(dir, argv...))
		if _, refused := errors.AsType[*proc.ExitError](err); !refused && err != nil {
			return true, faults, err
		}
		found := compileFaults(string(out))
		if err != nil && len(found) == 0 {
			first, _, _ := strings.Cut(complaint(string(out), err), "\n")
			found = []coverage.Failure{{File: suite.Manifest, Message: first}}
		}
		faults = append(faults, found...)
	}
	return len(suites) > 0, faults, nil
}

// diagnostic is an error of javac, "File.java:[3,9] text", or of kotlinc, "File.kt: (3, 9) text" or "File.kt:3:9 text".
var diagnostic = regexp.MustCompile(`(?m)^\[ERROR\] (?:file://)?((?:/|\w:).+\.(?:java|kt)): ?[\[(]?(\d+)[,:] ?\d+[\])]?:? (.+?)\r?$`)

func compileFaults(output string) []coverage.Failure {
	var faults []coverage.Failure
	for _, match := range diagnostic.FindAllStringSubmatch(output, -1) {
		line, _ := strconv.Atoi(match[2])
		fault := coverage.Failure{File: match[1], Line: line, Message: strings.TrimPrefix(match[3], "error: "), Output: match[0]}
		if !slices.Contains(faults, fault) {
			faults = append(faults, fault)
		}
	}
	return faults
}
