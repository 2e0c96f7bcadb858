package coverage

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Checker is a Language whose code can fail to build or load without any test depending on the fault.
type Checker interface {
	// Checks reports whether a change to a file, which may be gone, could call for a check. It starts no process.
	Checks(w *Workspace, file string) bool
	// Check returns one fault for each diagnostic, and writes nothing into the checkout. It is given only files that
	// Checks accepts. A missing tool is no fault and no error: it leaves checked false. A Prebuilder is also told what is
	// likely to run next.
	Check(ctx context.Context, w *Workspace, changed []string, next []Target) (checked bool, faults []Failure, err error)
}

// Build checks that changed code builds or loads, whether or not a test reaches it. checked is false if no check
// applies to any of the files. A fault's File and Message are the same in every checkout and wherever its line moves.
func (e *Engine) Build(ctx context.Context, w *Workspace, changed []string) (bool, []Failure, error) {
	checked := false
	var faults []Failure
	var failures []error
	for _, language := range e.languages {
		next, err := e.nextTargets(ctx, w, language, changed)
		if err != nil {
			return false, nil, err
		}
		ran, found, err := checkWith(ctx, w, language, changed, next)
		checked = checked || ran
		faults = append(faults, found...)
		failures = append(failures, err)
	}
	return checked, faults, cmp.Or(context.Cause(ctx), errors.Join(failures...))
}

// nextTargets plans the run that is to follow, if the language has a check to make and can share its work with that run.
func (e *Engine) nextTargets(ctx context.Context, w *Workspace, language Language, changed []string) (next []Target, err error) {
	if _, builds := language.(Prebuilder); !builds || len(checkable(w, language, changed)) == 0 {
		return nil, nil
	}
	plans, err := e.nextBuilds(ctx, w)
	for _, pl := range plans {
		next = append(next, pl.targets...)
	}
	return next, err
}

// BuildApplies says from the paths alone whether Build could have anything to check.
func (e *Engine) BuildApplies(w *Workspace, changed []string) bool {
	return slices.ContainsFunc(e.languages, func(l Language) bool { return len(checkable(w, l, changed)) > 0 })
}

func checkable(w *Workspace, language Language, changed []string) []string {
	checker, ok := language.(Checker)
	if !ok {
		return nil
	}
	var files []string
	for _, file := range changed {
		file = w.Rel(file)
		if !filepath.IsAbs(file) && !w.Settings.excludes(file) && checker.Checks(w, file) {
			files = append(files, file)
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

func checkWith(ctx context.Context, w *Workspace, language Language, changed []string, next []Target) (bool, []Failure, error) {
	files := checkable(w, language, changed)
	if len(files) == 0 {
		return false, nil, nil
	}
	checked, faults, err := language.(Checker).Check(ctx, w, files, next)
	for i, fault := range faults {
		fault.Message = placeless(w, fault.Message)
		faults[i] = *tidy(w, &fault)
	}
	slices.SortStableFunc(faults, compareFaults)
	// A file that is in two builds, as a package is in its own tests, is reported by both.
	faults = slices.CompactFunc(faults, func(a, b Failure) bool { return compareFaults(a, b) == 0 })
	return checked, faults, err
}

func compareFaults(a, b Failure) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
}

// position matches how a message points at a second place: "cart.go:3:6", or "(detected at line 3)".
var position = regexp.MustCompile(`(\.(?:go|mod|work))(?::\d+)+| \(detected at line \d+\)| on line \d+`)

// placeless takes out of a message what differs between checkouts, or moves with an edit above it.
func placeless(w *Workspace, message string) string {
	for _, root := range []string{w.Root, filepath.ToSlash(w.Root), w.Origin} {
		if root != "" {
			message = strings.NewReplacer(root+"/", "", root+`\`, "", root, ".").Replace(message)
		}
	}
	return position.ReplaceAllString(message, "$1")
}
