package golang

import (
	"go/ast"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strings"

	"lanehand/coverage"
)

// An edit has a package's tests compiled and linked anew, and they are often most of its code. So those that will not run
// start with a panic. The compiler and vet still check what follows that, and no code is made for it.

const trimmedStart = `if true { panic("Lanehand left this test out of the build") };`

// noteTrimmable is called before anything else is inserted at the start of a function's body.
func (w *walker) noteTrimmable(decl *ast.FuncDecl) {
	name := decl.Name.Name
	if decl.Recv == nil && name != "TestMain" && runnable.MatchString(name) {
		w.inserts = append(w.inserts, insert{offset: w.positions.Offset(decl.Body.Lbrace + 1), text: trimmedStart, trims: name})
	}
}

var (
	runnable = regexp.MustCompile(`^(Test|Fuzz|Example|Benchmark)`)
	// mentioned finds a test's name in a string, or the flag with which a test program runs some of its tests again.
	mentioned = regexp.MustCompile(`\b(Test|Fuzz|Example|Benchmark)\w*|test\.(run|bench|fuzz)`)
)

// noteCalled lists the tests that the file's code may start by itself.
func (w *walker) noteCalled() {
	for _, node := range w.outline.Nodes {
		for _, name := range node.Uses {
			if name = name[strings.LastIndexByte(name, '.')+1:]; runnable.MatchString(name) {
				w.called = append(w.called, name)
			}
		}
	}
	for n := range ast.Preorder(w.file) {
		if literal, ok := n.(*ast.BasicLit); ok && literal.Kind == token.STRING && strings.ContainsAny(literal.Value, "TFEB.") {
			w.called = append(w.called, mentioned.FindAllString(literal.Value, -1)...)
		}
	}
}

// built says which tests a test program was last compiled with. Nil stands for all.
type built struct {
	fingerprint string
	tests       map[string]bool
}

// wantedBy returns the tests that targets ask for, by absolute folder.
func (l *language) wantedBy(w *coverage.Workspace, targets []coverage.Target) map[string][]string {
	wanted := map[string][]string{}
	for _, target := range targets {
		s, err := l.load(w.Abs(target.File))
		if err != nil {
			// Its build fails.
			continue
		}
		dir, selects := w.Abs(path.Dir(target.File)), target.Selects()
		for _, test := range s.tests {
			if selects(test.name) {
				wanted[dir] = append(wanted[dir], test.name)
			}
		}
	}
	return wanted
}

// compiled returns the tests to compile into a program, or nil for all. While its sources stay as they are, so does the
// answer if it can, for Go's cache to be of use.
func (o *overlay) compiled(b *binary) map[string]bool {
	for _, name := range []string{"run", "bench", "fuzz"} {
		if _, set := flagValue(o.w, o.p, name); set {
			return nil
		}
	}
	names := slices.Clone(o.wanted[b.Dir])
	for _, u := range b.units() {
		names = append(names, u.called...)
	}
	now := built{fingerprint: o.fingerprint(b)}
	isFlag := func(name string) bool { return strings.HasPrefix(name, "test.") }
	if len(o.wanted[b.Dir]) < b.testCount() && !slices.ContainsFunc(names, isFlag) {
		now.tests = map[string]bool{}
		for _, name := range names {
			now.tests[name] = true
		}
	}
	if last, ok := o.built.Load(b.Dir); ok && last.(built).fingerprint == now.fingerprint {
		now.tests = last.(built).covering(now.tests)
	}
	o.built.Store(b.Dir, now)
	return now.tests
}

// covering returns what was built if that has all of some tests, and otherwise nil.
func (b built) covering(tests map[string]bool) map[string]bool {
	for name := range tests {
		if !b.tests[name] {
			return nil
		}
	}
	if tests == nil {
		return nil
	}
	return b.tests
}
