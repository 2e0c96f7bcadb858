//go:build go1.21

// Package recorder is compiled into each test binary, as a file of its external test package.
//
// Instrumented packages reach it by link name, and do so before its own package is initialised: it must work from zero
// values. It writes each thing that an owner (the set-up, a test, or a kept value) touches, the first time.
package recorder

import (
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"unsafe"
)

// lanehandBinary names this binary's files in the trace folder. It is replaced for each.
const lanehandBinary = "BINARY"

// A span is followed exactly until that has cost this much in one test, in recursive calls. Then it stays open.
const (
	lanehandSpanLimit      = 100_000
	lanehandCollectionCost = 20
)

var lanehand lanehandRecorder

type lanehandRecorder struct {
	start sync.Once
	mu    sync.Mutex
	out   *os.File
	cwd   string
	files []lanehandFile
	flags int
	lines []byte
	// found is for collect, which would otherwise allocate.
	found []int
	// tests and spans are the owners that are credited now; setup is, while there is no test.
	tests, spans []*lanehandOwner
	setup        *lanehandOwner
	owners       map[string]*lanehandOwner
	entered      []*lanehandOwner
	// skip has the subtests that need no run.
	skip map[string]bool
	// env is the environment as the tests that are running found it. setters has the test that left each entry there.
	env     []string
	setters map[string]string
}

type lanehandFile struct {
	id     string
	flags  []byte
	offset int
}

type lanehandOwner struct {
	name        string
	hit         []bool
	seen        map[[2]string]bool
	depth, cost int
	saturated   *uint32
	// rows counts a test's subtests that have had owners. While inRow, one of them is credited in its place.
	rows  int
	inRow bool
}

type lanehandLogger interface {
	Getenv(string)
	Stat(string)
	Open(string)
	Chdir(string)
}

//go:linkname lanehandSetLogger internal/testlog.SetLogger
func lanehandSetLogger(lanehandLogger)

// Register adds a file's flags. Their length is a multiple of 8.
//
//go:linkname lanehandRegister lanehand.register
func lanehandRegister(id string, flags []byte) bool {
	r := &lanehand
	r.start.Do(r.open)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.files = append(r.files, lanehandFile{id, flags, r.flags})
	r.flags += len(flags)
	return true
}

func (r *lanehandRecorder) open() {
	r.owners = map[string]*lanehandOwner{}
	r.setters = map[string]string{}
	r.setup = r.owner("setup")
	dir := os.Getenv("LANEHAND_TRACE")
	// A copy of this binary that a test starts must not record over us.
	if dir == "" || os.Unsetenv("LANEHAND_TRACE") != nil {
		return
	}
	if pattern, err := os.ReadFile(filepath.Join(dir, lanehandBinary+".run")); err == nil {
		os.Args = append([]string{os.Args[0], "-test.run=" + string(pattern)}, os.Args[1:]...)
	}
	r.skip = map[string]bool{}
	fresh, _ := os.ReadFile(filepath.Join(dir, lanehandBinary+".skip"))
	for _, name := range strings.Fields(string(fresh)) {
		r.skip[name] = true
	}
	// Without the file nothing is recorded, and the tests stay stale.
	r.out, _ = os.Create(filepath.Join(dir, lanehandBinary+".trace"))
	r.cwd, _ = syscall.Getwd()
	lanehandSetLogger(r)
}

// Test credits a test from now until its last clean-up.
//
//go:linkname lanehandTest lanehand.test
func lanehandTest(t any) {
	if t, ok := t.(interface {
		Name() string
		Cleanup(func())
	}); ok && !strings.Contains(t.Name(), "/") {
		lanehandTurn(t.Name(), 1)
		t.Cleanup(func() { lanehandTurn(t.Name(), -1) })
	}
}

// lanehandMostRows bounds the subtests of one test that are told apart.
const lanehandMostRows = 500

// Enter credits a subtest of a top-level test in that one's place, and reports whether it is to run.
//
//go:linkname lanehandEnter lanehand.enter
func lanehandEnter(outer, inner any) bool {
	r := &lanehand
	t := inner.(interface {
		Name() string
		Cleanup(func())
	})
	r.mu.Lock()
	test := r.running(outer)
	if test == nil || test.rows == lanehandMostRows {
		r.mu.Unlock()
		return true
	}
	test.rows++
	if r.skip[t.Name()] {
		r.write(r.owner("test "+t.Name()), "turn", "skipped")
		r.mu.Unlock()
		return false
	}
	r.mu.Unlock()
	lanehandTurn(t.Name(), 1)
	t.Cleanup(func() {
		// The parent goes on only after this, so nothing is left without an owner.
		lanehandResume(outer)
		lanehandTurn(t.Name(), -1)
	})
	r.mu.Lock()
	defer r.mu.Unlock()
	test.inRow = true
	return true
}

// Resume credits a test again, once its subtest has ended or has gone to wait in t.Parallel.
//
//go:linkname lanehandResume lanehand.resume
func lanehandResume(outer any) {
	r := &lanehand
	r.mu.Lock()
	defer r.mu.Unlock()
	if test := r.running(outer); test != nil && test.inRow {
		r.collect()
		test.inRow = false
	}
}

// running returns the owner of a top-level test that is being credited, or nil.
func (r *lanehandRecorder) running(t any) *lanehandOwner {
	named, ok := t.(interface{ Name() string })
	if !ok || strings.Contains(named.Name(), "/") {
		return nil
	}
	if test := r.owners["test "+named.Name()]; test != nil && test.depth > 0 {
		return test
	}
	return nil
}

// Parallel stops crediting a test while it waits in t.Parallel (step -1), and starts again (step 1).
//
//go:linkname lanehandParallel lanehand.parallel
func lanehandParallel(t any, step int) {
	if t, ok := t.(interface{ Name() string }); ok && !strings.Contains(t.Name(), "/") {
		lanehandTurn(t.Name(), step)
	}
}

// Turn starts (step 1) or stops (step -1) crediting a test. With step 0 it only writes what is pending.
//
//go:linkname lanehandTurn lanehand.turn
func lanehandTurn(name string, step int) {
	r := &lanehand
	r.mu.Lock()
	defer r.mu.Unlock()
	r.collect()
	wasIdle := len(r.tests) == 0
	if step != 0 {
		test := r.owner("test " + name)
		r.tests = test.step(r.tests, step)
		r.write(test, "turn", strconv.Itoa(test.depth))
	}
	if wasIdle {
		r.env = syscall.Environ()
	} else if len(r.tests) == 0 {
		r.noteSetter(name)
	}
	if wasIdle || len(r.tests) == 0 {
		for _, span := range r.entered {
			span.depth, span.cost = 0, 0
			atomic.StoreUint32(span.saturated, 0)
		}
		r.spans, r.entered = r.spans[:0], r.entered[:0]
	}
	if r.out != nil && step <= 0 {
		// A short trace leaves its tests stale.
		_, _ = r.out.Write(r.lines)
		r.lines = r.lines[:0]
	}
}

// noteSetter credits a test that has just ended with the variables that it leaves changed.
func (r *lanehandRecorder) noteSetter(test string) {
	for i, entry := range syscall.Environ() {
		isNew := i >= len(r.env) || r.env[i] != entry
		for j := 0; isNew && j < len(r.env); j++ {
			isNew = r.env[j] != entry
		}
		if isNew {
			r.setters[entry] = test
		}
	}
}

// Span starts (step 1) or stops (step -1) crediting the computation of a value that is kept.
//
//go:linkname lanehandSpan lanehand.span
func lanehandSpan(saturated *uint32, name string, step int) {
	if atomic.LoadUint32(saturated) != 0 {
		return
	}
	r := &lanehand
	r.mu.Lock()
	defer r.mu.Unlock()
	span := r.owner(name)
	if span.depth+step <= 1 {
		r.collect()
	}
	r.spans = span.step(r.spans, step)
	if step < 0 {
		return
	}
	if span.cost == 0 {
		span.saturated, r.entered = saturated, append(r.entered, span)
	}
	if span.cost++; span.depth == 1 {
		span.cost += lanehandCollectionCost
	}
	if span.cost > lanehandSpanLimit {
		atomic.StoreUint32(saturated, 1)
	}
}

// step changes an owner's depth, and keeps it in the list for as long as that is positive.
func (o *lanehandOwner) step(list []*lanehandOwner, step int) []*lanehandOwner {
	kept := list[:0]
	for _, other := range list {
		if other != o {
			kept = append(kept, other)
		}
	}
	if o.depth = o.depth + step; o.depth > 0 {
		return append(kept, o)
	}
	o.depth = 0
	return kept
}

func (r *lanehandRecorder) owner(name string) *lanehandOwner {
	if r.owners[name] == nil {
		r.owners[name] = &lanehandOwner{name: name, seen: map[[2]string]bool{}}
	}
	return r.owners[name]
}

func (r *lanehandRecorder) eachOwner(do func(*lanehandOwner)) {
	if len(r.tests) == 0 {
		do(r.setup)
		return
	}
	for _, test := range r.tests {
		if !test.inRow {
			do(test)
		}
	}
	for _, span := range r.spans {
		do(span)
	}
}

// collect credits and clears the flags that are set. Tests may be setting others meanwhile.
//
//go:norace
//go:nocheckptr
func (r *lanehandRecorder) collect() {
	for f := range r.files {
		file := &r.files[f]
		r.found = r.found[:0]
		for word := 0; word < len(file.flags); word += 8 {
			if *(*[8]byte)(unsafe.Pointer(&file.flags[word])) == [8]byte{} {
				continue
			}
			for i := word; i < word+8; i++ {
				if file.flags[i] != 0 {
					file.flags[i] = 0
					r.found = append(r.found, i)
				}
			}
		}
		if len(r.found) > 0 {
			r.eachOwner(func(o *lanehandOwner) { r.credit(o, file) })
		}
	}
}

// credit writes one line, with those of a file's found flags that are new to an owner.
func (r *lanehandRecorder) credit(o *lanehandOwner, file *lanehandFile) {
	if len(o.hit) < r.flags {
		o.hit = append(o.hit, make([]bool, r.flags-len(o.hit))...)
	}
	begun := false
	for _, flag := range r.found {
		if o.hit[file.offset+flag] || r.out == nil {
			continue
		}
		o.hit[file.offset+flag] = true
		if !begun {
			r.write(o, file.id, "")
			begun = true
		}
		r.lines = append(strconv.AppendInt(r.lines[:len(r.lines)-1], int64(flag), 10), " \n"...)
	}
}

func (r *lanehandRecorder) write(o *lanehandOwner, kind, value string) {
	if r.out == nil {
		return
	}
	for _, field := range [...]string{o.name, "\t", kind, "\t", value, "\n"} {
		r.lines = append(r.lines, field...)
	}
}

func (r *lanehandRecorder) note(kind, value string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if kind != "variable" && kind != "follows" && !filepath.IsAbs(value) {
		value = filepath.Join(r.cwd, value)
	}
	r.eachOwner(func(o *lanehandOwner) {
		if key := [2]string{kind, value}; !o.seen[key] {
			o.seen[key] = true
			r.write(o, kind, strconv.Quote(value))
		}
	})
}

func (r *lanehandRecorder) Getenv(name string) {
	r.note("variable", name)
	value, _ := syscall.Getenv(name)
	r.mu.Lock()
	setter := r.setters[name+"="+value]
	r.mu.Unlock()
	if setter != "" {
		r.note("follows", setter)
	}
}

func (r *lanehandRecorder) Stat(name string) { r.note("probe", name) }

func (r *lanehandRecorder) Chdir(dir string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cwd = dir
}

// Open is not told why the file is opened, so it looks at who asks.
func (r *lanehandRecorder) Open(name string) {
	var callers [8]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers[:])])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		switch frame.Function {
		case "os.StartProcess":
			r.note("start", name)
			return
		case "os.Open", "os.openDir", "os.ReadFile", "os.(*Root).Open", "os.OpenRoot":
			r.note("read", name)
			return
		case "os.Create", "os.WriteFile", "os.CreateTemp", "os.(*Root).Create":
			r.note("write", name)
			return
		}
	}
	r.note("read", name)
	r.note("write", name)
}
