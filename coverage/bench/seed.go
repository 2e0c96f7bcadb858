//go:build unix

package main

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"lanehand/coverage"
	"lanehand/coverage/all"
)

// The kinds of fault.
const (
	inFunction = "in a function"
	topLevel   = "at the top level"
	inData     = "in a data file"
)

// mix is the share of each kind, as far as the project has lines of it.
var mix = []string{inFunction, inFunction, topLevel, inFunction, inFunction, inData, inFunction, topLevel, inFunction, inFunction}

// fault is an edit, as a rule of one line.
type fault struct {
	site
	kind    string
	content []byte
	// others are further files that it changes.
	others map[string][]byte
}

type site struct {
	file string
	line int
	// shares is known for a line in a function.
	shares
}

// shares counts the tests that run a line themselves, with what they share, and those that run any line of its file.
type shares struct{ direct, credited, fileLevel int }

func (s *shares) add(other shares) {
	s.direct, s.credited, s.fileLevel = s.direct+other.direct, s.credited+other.credited, s.fileLevel+other.fileLevel
}

// seeder picks lines at random. In functions it takes only lines that some test runs: any other would select
// nothing, and flatter the average.
type seeder struct {
	*bench
	random   *rand.Rand
	language coverage.Language
	project  coverage.Project
	sites    map[string][]site
	// timely are the faults in functions that built, and made no test hang.
	timely []fault
	// everyday are the edits of other kinds that built, and files all the sources.
	everyday []fault
	files    []string
}

func (b *bench) newSeeder() (*seeder, error) {
	s := &seeder{bench: b, random: rand.New(rand.NewPCG(b.seed, 0)), sites: map[string][]site{}}
	var files []string
	err := fs.WalkDir(os.DirFS(b.w.Root), ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && file != "." && (entry.Name() == "node_modules" || entry.Name()[0] == '.'):
			return fs.SkipDir
		case entry.Type().IsRegular():
			files = append(files, file)
		}
		return err
	})
	slices.Sort(files)
	if err = errors.Join(err, s.detect(files)); err != nil {
		return nil, err
	}
	loaded, err := b.selector.Summary(b.ctx, b.w)
	for _, source := range loaded {
		if doublestar.MatchUnvalidated(b.sources, source.File) && fs.ValidPath(source.File) {
			err = errors.Join(err, s.addSource(source.File))
		}
	}
	for _, file := range files {
		if s.language.IsSource(file) {
			s.files = append(s.files, file)
		}
		if doublestar.MatchUnvalidated(b.data, file) {
			s.sites[inData] = append(s.sites[inData], site{file: file})
		}
	}
	return s, err
}

// detect finds the project of the first test, whose language gives the outlines.
func (s *seeder) detect(files []string) error {
	for _, language := range all.Languages() {
		// Another language's trouble is of no concern here.
		projects, _ := language.Detect(s.ctx, s.w, files)
		for _, p := range projects {
			if slices.Contains(p.TestFiles, s.baseline[0].File) {
				s.language, s.project = language, p
				return nil
			}
		}
	}
	return errors.New("no language claims " + s.baseline[0].File)
}

func (s *seeder) addSource(file string) error {
	content, err := os.ReadFile(s.w.Abs(file))
	if err != nil {
		return err
	}
	outline, err := s.outline(file, content)
	if err != nil {
		return err
	}
	covered, err := s.selector.Coverage(s.ctx, s.w, file)
	if err != nil {
		return err
	}
	// Rust keeps a file's tests at its end, where a fault would select one test and flatter the average.
	code, _, _ := bytes.Cut(content, []byte("\n#[cfg(test)]\nmod tests {"))
	last := bytes.Count(code, []byte("\n"))
	inside := map[int]bool{}
	for _, node := range outline.Nodes {
		for line := node.Start + 1; node.Kind == coverage.Function && line <= node.End; line++ {
			inside[line] = true
		}
	}
	for _, line := range covered.Lines {
		if inside[line.Line] && len(line.Tests) > 0 && line.Line <= last+1 {
			s.sites[inFunction] = append(s.sites[inFunction], site{file, line.Line, shares{line.Direct, len(line.Tests), len(covered.Tests)}})
		}
	}
	for line := range last {
		if !inside[line+1] {
			s.sites[topLevel] = append(s.sites[topLevel], site{file: file, line: line + 1})
		}
	}
	return nil
}

func (s *seeder) outline(file string, content []byte) (coverage.Outline, error) {
	outlines, err := s.language.Outline(s.ctx, s.w, s.project, []coverage.Source{{Path: file, Content: content}})
	if err != nil {
		return coverage.Outline{}, err
	}
	return outlines[0], nil
}

// next returns a fault of this kind, or in a function if no line of the kind is left.
func (s *seeder) next(kind string) (fault, error) {
	for len(s.sites[kind]) > 0 {
		sites := s.sites[kind]
		at := s.random.IntN(len(sites))
		f := fault{site: sites[at], kind: kind}
		sites[at], s.sites[kind] = sites[len(sites)-1], sites[:len(sites)-1]
		original, err := os.ReadFile(s.w.Abs(f.file))
		if err != nil {
			return f, err
		}
		lines := strings.Split(string(original), "\n")
		if kind == inData {
			f.line = s.random.IntN(len(lines)) + 1
		}
		mutated := mutate(s.random, lines[f.line-1], kind)
		if mutated == lines[f.line-1] {
			continue
		}
		lines[f.line-1] = mutated
		f.content = []byte(strings.Join(lines, "\n"))
		if ok, err := s.isFault(f, original); ok || err != nil {
			return f, err
		}
	}
	if kind != inFunction {
		return s.next(inFunction)
	}
	return fault{}, errors.New("no line is left to seed a fault in; ask for fewer")
}

// isFault turns down edits to comments, and syntax errors.
func (s *seeder) isFault(f fault, original []byte) (bool, error) {
	if f.kind == inData {
		return true, nil
	}
	outlines, err := s.language.Outline(s.ctx, s.w, s.project, []coverage.Source{{Path: f.file, Content: original}, {Path: f.file, Content: f.content}})
	if err != nil {
		return false, err
	}
	same := slices.EqualFunc(outlines[0].Nodes, outlines[1].Nodes, func(a, b coverage.Node) bool { return a.Hash == b.Hash })
	return !same && outlines[1].Invalid == "", nil
}

// with calls do while the fault is in place.
func (b *bench) with(f fault, do func() error) (err error) {
	edited := map[string][]byte{f.file: f.content}
	maps.Copy(edited, f.others)
	for file, content := range edited {
		original, unread := os.ReadFile(b.w.Abs(file))
		if unread != nil {
			return unread
		}
		defer func() { err = errors.Join(err, os.WriteFile(b.w.Abs(file), original, 0o644)) }()
		if err := os.WriteFile(b.w.Abs(file), content, 0o644); err != nil {
			return err
		}
	}
	return do()
}
