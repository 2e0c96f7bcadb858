package jvm

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"lanehand/coverage"
)

// machine is what one JVM has reported so far.
type machine struct {
	*run
	log    string
	offset int64
	// classes gives the sources of each class, by its number; probed, the lines of each source that have a probe.
	classes map[string][]string
	probed  map[string]map[int]bool
	// unfollowed are the sources that count by their bytes, since a class could not be given probes.
	unfollowed []string

	spans map[string]*span
	// open counts how often each test and test class has started and not finished; initialising has class numbers.
	open         map[*span]int
	initialising []string
	// between takes what runs outside every class, for the classes on either side. Before the first it is everyone's.
	between *span
	// setters has, for each system property, those that gave it a value.
	setters map[string][]*span
}

// span is a stretch of a run: a test, a class's set-up, a static initialiser, or what lies between classes.
type span struct {
	key string
	// trace lacks its hits until the end, when they are made from lines.
	trace coverage.Trace
	lines map[string]map[int]bool
	// result is set for a test. skipped says that what is running of it now was given up.
	result  *coverage.Result
	skipped bool
	since   time.Time
}

// everyone is the span that all of a JVM's tests lean on.
const everyone = "start"

func (r *run) readLogs() {
	// The folder is ours, and a log that cannot be read leaves its tests unfinished.
	entries, _ := os.ReadDir(r.job)
	for _, entry := range entries {
		name := entry.Name()
		if filepath.Ext(name) != ".events" {
			continue
		}
		if r.machines[name] == nil {
			m := &machine{
				run: r, log: name, classes: map[string][]string{}, probed: map[string]map[int]bool{},
				spans: map[string]*span{}, open: map[*span]int{}, setters: map[string][]*span{},
			}
			m.between = m.span(everyone)
			r.machines[name] = m
		}
		r.machines[name].read()
	}
}

func (m *machine) read() {
	file, err := os.Open(filepath.Join(m.job, m.log))
	if err != nil {
		return
	}
	defer file.Close()
	fresh, _ := io.ReadAll(io.NewSectionReader(file, m.offset, math.MaxInt64-m.offset))
	fresh = fresh[:bytes.LastIndexByte(fresh, '\n')+1]
	m.offset += int64(len(fresh))
	for line := range strings.Lines(string(fresh)) {
		var fields [6]string
		for i, encoded := range strings.SplitN(strings.TrimRight(line, " \n"), " ", len(fields)) {
			decoded, err := base64.StdEncoding.DecodeString(encoded)
			m.trouble = cmp.Or(m.trouble, err)
			fields[i] = string(decoded)
		}
		m.take(fields[0], fields[1:])
	}
}

func (m *machine) span(name string) *span {
	if m.spans[name] == nil {
		m.spans[name] = &span{key: m.log + " " + name, lines: map[string]map[int]bool{}}
	}
	return m.spans[name]
}

func initialiser(class string) string { return "static " + class }

// credited returns the spans that what runs now belongs to.
func (m *machine) credited() []*span {
	var initialisers, tests, classes []*span
	for _, class := range m.initialising {
		initialisers = append(initialisers, m.span(initialiser(class)))
	}
	for s := range m.open {
		if s.result != nil {
			tests = append(tests, s)
		} else {
			classes = append(classes, s)
		}
	}
	running := tests
	if len(tests) == 0 || len(classes) > 1 {
		running = append(tests, classes...)
	}
	if len(running) == 0 {
		running = []*span{m.between}
	}
	if len(initialisers) == 0 {
		return running
	}
	for _, s := range running {
		for _, inner := range initialisers {
			s.lean(inner)
		}
	}
	return initialisers
}

func (s *span) lean(on *span) {
	if !slices.Contains(s.trace.Leans, on.key) {
		s.trace.Leans = append(s.trace.Leans, on.key)
	}
}

func (m *machine) take(kind string, args []string) {
	switch kind {
	case "class":
		m.takeClass(args[0], args[1], args[2], strings.Fields(args[3]))
	case "unfollowed":
		m.unfollowed = m.sources
	case "hits":
		m.takeHits(strings.Fields(args[0]))
	case "initialising":
		m.initialising = append(m.initialising, args[0])
	case "initialised":
		m.initialising = slices.DeleteFunc(m.initialising, func(class string) bool { return class == args[0] })
	case "variable", "environment", "opaque", "opens", "writes", "examines", "archive":
		for _, s := range m.credited() {
			m.noteUse(&s.trace, kind, args[0])
		}
	case "sets":
		m.setters[args[0]] = append(m.setters[args[0]], m.credited()...)
	case "gets":
		for _, s := range m.credited() {
			s.trace.Leans = append(s.trace.Leans, m.propertyKey(args[0]))
		}
	case "confused":
		m.trouble = cmp.Or(m.trouble, errors.New("this version of JUnit cannot be followed: "+args[0]))
	default:
		m.takeTest(kind, args)
	}
}

func (m *machine) takeClass(number, name, fileName string, lines []string) {
	m.classes[number] = m.filesOf(name, fileName)
	if fileName == "" && !strings.Contains(name, "$") && !strings.HasSuffix(name, "-info") {
		// It was compiled with no debugging information.
		m.unfollowed = m.sources
	}
	for _, file := range m.classes[number] {
		for _, line := range lines {
			mark(m.probed, file, line)
		}
	}
}

func (m *machine) takeHits(pairs []string) {
	for _, s := range m.credited() {
		for pair := range slices.Chunk(pairs, 2) {
			for _, file := range m.classes[pair[0]] {
				mark(s.lines, file, pair[len(pair)-1])
			}
		}
	}
}

func mark(lines map[string]map[int]bool, file, line string) {
	if lines[file] == nil {
		lines[file] = map[int]bool{}
	}
	number, _ := strconv.Atoi(line)
	lines[file][number] = true
}

// takeTest follows JUnit. Its arguments are the outermost class, the class, the method, a message and a stack.
func (m *machine) takeTest(kind string, args []string) {
	top, _, _ := strings.Cut(cmp.Or(args[0], args[1]), "$")
	if len(m.tests[top]) == 0 {
		if kind == "failed" {
			m.trouble = cmp.Or(m.trouble, fmt.Errorf("%s failed: %s", cmp.Or(args[1], "JUnit"), args[3]))
		}
		return
	}
	class := m.span("class " + top)
	if len(m.open) == 0 {
		class.lean(m.between)
	}
	// Modules that have a class of the same name share its results.
	for _, file := range m.tests[top] {
		test := m.identify(file, top, args[1], args[2])
		switch {
		case args[2] != "" || kind == "skipped":
			m.step(kind, m.testSpan(test, class), args[3], args[4])
		case kind == "failed":
			m.reporter.Broken(file, *m.failure(test, args[3], args[4]))
		default:
			m.count(kind, class)
		}
	}
	if len(m.open) == 0 {
		m.between = m.span("after " + strconv.Itoa(len(m.spans)))
		class.lean(m.between)
	}
}

func (m *machine) count(kind string, s *span) {
	if kind == "started" {
		m.open[s]++
		return
	}
	m.open[s]--
	if m.open[s] <= 0 {
		delete(m.open, s)
	}
}

// identify names a test without its package and its parameters: all the runs of a method are one test.
func (m *machine) identify(file, top, class, method string) coverage.Test {
	simple := func(name string) string { return strings.ReplaceAll(name[strings.LastIndex(name, ".")+1:], "$", ".") }
	name := simple(class)
	if class != top && !strings.HasPrefix(class, top+"$") {
		name = simple(top) + "." + name
	}
	method, _, _ = strings.Cut(method, "[")
	t := coverage.Test{File: file, Name: strings.TrimSuffix(name+"."+strings.TrimSpace(method), ".")}
	for _, declared := range m.source(file).methods {
		if declared.name == t.Name && t.Line == 0 {
			t.Line = declared.line
		}
	}
	return t
}

func (m *machine) testSpan(test coverage.Test, class *span) *span {
	id := test.ID()
	if m.results[id] == nil {
		m.results[id] = &coverage.Result{Test: test, Status: coverage.Skipped}
		m.ran = append(m.ran, id)
	}
	s := m.span("test " + id)
	s.result = m.results[id]
	s.lean(class)
	return s
}

// step moves a test on. It has failed if any of its runs did, and else passed if any did.
func (m *machine) step(kind string, s *span, message, stack string) {
	result := s.result
	switch kind {
	case "started":
		if m.open[s] == 0 {
			s.since = time.Now()
		}
		s.skipped = false
		m.count(kind, s)
		if m.wants(result) {
			m.reporter.Started(result.Test)
		}
	case "skipped":
		s.skipped = true
	case "failed":
		result.Status = coverage.Failed
		result.Failure = cmp.Or(result.Failure, m.failure(result.Test, message, stack))
	case "finished":
		m.count(kind, s)
		if !s.skipped && result.Status == coverage.Skipped {
			result.Status = coverage.Passed
		}
		if m.open[s] == 0 {
			result.Duration += time.Since(s.since)
		}
	}
	if m.open[s] == 0 && m.wants(result) {
		m.reporter.Finished(*result, nil)
	}
}

var frame = regexp.MustCompile(`(?m)^\s+at (?:\S*/)?(.+)\.[^.(]+\(([^:()]+):(\d+)\)`)

// failure places a fault at the innermost frame that is the project's.
func (m *machine) failure(test coverage.Test, message, stack string) *coverage.Failure {
	f := &coverage.Failure{Message: message, File: test.File, Line: test.Line, Output: stack}
	for _, match := range frame.FindAllStringSubmatch(stack, -1) {
		if files := m.filesOf(strings.ReplaceAll(match[1], ".", "/"), match[2]); len(files) > 0 {
			f.File = files[0]
			f.Line, _ = strconv.Atoi(match[3])
			break
		}
	}
	return f
}
