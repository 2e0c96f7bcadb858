package covertest

import (
	"cmp"
	"context"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"lanehand/coverage"
)

// Plain is a run of a project's own runner, in a copy of the project.
type Plain struct {
	Dir, Output string
}

// Verdict is how a project's own runner says that a test ended.
type Verdict struct {
	Name   string
	Status coverage.Status
}

// Printed reads verdicts from the output. The pattern has groups called name and word, and words gives each word's status.
func Printed(pattern string, words map[string]coverage.Status) func(Plain) ([]Verdict, error) {
	line := regexp.MustCompile(pattern)
	return func(p Plain) ([]Verdict, error) {
		var verdicts []Verdict
		for _, match := range line.FindAllStringSubmatchIndex(p.Output, -1) {
			group := func(name string) string { return string(line.ExpandString(nil, "$"+name, p.Output, match)) }
			verdicts = append(verdicts, Verdict{Name: group("name"), Status: words[group("word")]})
		}
		return verdicts, nil
	}
}

func (s *scenario) runPlain(argv []string) {
	dir := s.w.Root + " plain"
	s.Check(os.CopyFS(dir, os.DirFS(s.w.Root)))
	// It may exit as it likes, since a test must fail.
	output, exit := s.w.Capture(context.Background(), s.w.Command(dir, argv...))
	s.Logf("%s\n%v", output, exit)
	var err error
	s.verdicts, err = s.readPlain(Plain{Dir: dir, Output: output})
	s.Check(err)
	for _, status := range []coverage.Status{coverage.Passed, coverage.Failed, coverage.Skipped} {
		if !slices.ContainsFunc(s.verdicts, func(v Verdict) bool { return v.Status == status }) {
			s.Fatalf("no test has %s: %v", status, s.verdicts)
		}
	}
}

func (s *scenario) agrees([]string) {
	var ours []Verdict
	for _, test := range s.last {
		stem, _, _ := strings.Cut(path.Base(test.File), ".")
		ours = append(ours, Verdict{Name: cmp.Or(test.Name, stem), Status: test.Status})
	}
	if got, want := linesOf(ours), linesOf(s.verdicts); len(want) == 0 || !slices.Equal(got, want) {
		s.Fatalf("our results are\n%q\nand the runner's own are\n%q", got, want)
	}
}

// qualifier is the part of a name that each runner spells in its own way: modules, classes and suites.
var qualifier = regexp.MustCompile(`^doc |.*(::|\.| > )`)

func linesOf(verdicts []Verdict) []string {
	var lines []string
	for _, v := range verdicts {
		lines = append(lines, qualifier.ReplaceAllString(v.Name, "")+" "+string(v.Status))
	}
	slices.Sort(lines)
	return lines
}
