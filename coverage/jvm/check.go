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

// proof is the sources and manifests as a build found them. It saves starting the build tool again to check them.
type proof struct {
	files []string
	sum   [sha256.Size]byte
}

func manifestNames() []string { return slices.Concat(maven.manifests, gradle.manifests) }

func isManifest(file string) bool { return slices.Contains(manifestNames(), path.Base(file)) }

func prove(w *coverage.Workspace, files []string) *proof {
	p, sum := &proof{}, sha256.New()
	for _, file := range files {
		if isSource(file) || isManifest(file) {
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
	if !w.Settings.Records(Framework) || !isSource(file) && !isManifest(file) {
		return false
	}
	dir, found := w.Nearest(file, manifestNames()...)
	return found && !usual.IsSample(dir)
}

// Check compiles each changed build with its tests. The tool writes to its own folders, as it does when tests run.
func (l *language) Check(
	ctx context.Context, w *coverage.Workspace, changed []string, _ []coverage.Target,
) (bool, []coverage.Failure, error) {
	checked := false
	var faults []coverage.Failure
	manifests := manifestsAbove(w, changed)
	for _, t := range tools {
		for _, suite := range w.Builds(manifests, t.name) {
			// An elaborate build may have no such goal.
			elaborate := slices.ContainsFunc(manifests, func(file string) bool { return t.unsupported(w.Text(file)) })
			if elaborate || suite.Obstacle != "" {
				continue
			}
			checked = true
			if built, known := l.built.Load(w.Abs(path.Dir(suite.Manifest))); known && built.(*proof).covers(w, changed) {
				continue
			}
			found, err := t.check(ctx, w, suite)
			if err != nil {
				return true, faults, err
			}
			faults = append(faults, found...)
		}
	}
	return checked, faults, nil
}

func manifestsAbove(w *coverage.Workspace, files []string) []string {
	var manifests []string
	for _, file := range files {
		for _, name := range manifestNames() {
			for dir, found := w.Nearest(file, name); found; dir, found = w.Nearest(dir, name) {
				manifests = append(manifests, path.Join(dir, name))
			}
		}
	}
	slices.Sort(manifests)
	return slices.Compact(manifests)
}

func (t *tool) check(ctx context.Context, w *coverage.Workspace, suite usual.Suite) ([]coverage.Failure, error) {
	argv := slices.Concat(suite.Argv[:len(suite.Argv)-1], w.Settings.Args[Framework], []string{t.compile})
	said, err := w.Capture(ctx, w.Command(path.Dir(suite.Manifest), argv...))
	if _, refused := errors.AsType[*proc.ExitError](err); !refused {
		return nil, err
	}
	if faults := compileFaults(said); len(faults) > 0 {
		return faults, nil
	}
	first, _, _ := strings.Cut(complaint(said, err), "\n")
	return []coverage.Failure{{File: suite.Manifest, Message: first}}, nil
}

// diagnostic is an error of javac or kotlinc, as Maven or Gradle prints it.
var diagnostic = regexp.MustCompile(`(?m)^(?:\[ERROR\] |e: )(?:file://)?((?:/|\w:).+\.(?:java|kt)): ?[\[(]?(\d+)[,:] ?\d+[\])]?:? (.+?)\r?$|` +
	`^((?:/|\w:).+\.java):(\d+): error: (.+?)\r?$`)

func compileFaults(output string) []coverage.Failure {
	var faults []coverage.Failure
	for _, match := range diagnostic.FindAllStringSubmatch(output, -1) {
		fault := coverage.Failure{File: match[1] + match[4], Message: strings.TrimPrefix(match[3]+match[6], "error: "), Output: match[0]}
		fault.Line, _ = strconv.Atoi(match[2] + match[5])
		if !slices.Contains(faults, fault) {
			faults = append(faults, fault)
		}
	}
	return faults
}
