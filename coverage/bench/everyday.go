//go:build unix

package main

import (
	"bytes"
	"cmp"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

// dialect has what everyday edits look like in one language.
type dialect struct {
	comment, test string
	// An import goes after what preamble matches.
	preamble *regexp.Regexp
	imported string
	// head matches the first line of a function. Its groups are the name, and the end of the last parameter.
	// Where it matches nothing, only the new test is tried.
	head      *regexp.Regexp
	parameter string
}

func dialectOf(file string) dialect {
	switch path.Ext(file) {
	case ".go":
		return dialect{
			comment: "//", test: "\nfunc TestSeeded(t *testing.T) {}\n",
			preamble: regexp.MustCompile(`(?m)^package \w+.*\n`), imported: "import seeded \"unicode/utf16\"\n",
			head: regexp.MustCompile(`^func (\w+)\([^().]*(\w)\)`), parameter: ", _ ...int",
		}
	case ".py":
		return dialect{
			comment: "#", test: "\n\ndef test_seeded():\n    pass\n",
			preamble: regexp.MustCompile(`(?m)^(from [a-z.][\w.]* )?import [\w., ]+\n`), imported: "import colorsys\n",
			head: regexp.MustCompile(`^def (\w+)\([^()*]*(\w)\)`), parameter: ", seeded=None",
		}
	case ".rs":
		return dialect{comment: "//", test: "\n#[test]\nfn seeded() {}\n", head: regexp.MustCompile(`$.`)}
	case ".java":
		test := "\nclass SeededTest { @org.junit.jupiter.api.Test void seeded() {} }\n"
		return dialect{comment: "//", test: test, head: regexp.MustCompile(`$.`)}
	default:
		return dialect{
			comment: "//", test: "\ntest(\"seeded\", () => {});\n",
			preamble: regexp.MustCompile(`\A`), imported: "import { EOL as seeded } from \"node:os\";\n",
			head: regexp.MustCompile(`^(?:export )?function (\w+)\([^().]*(\w)\)`), parameter: ", seeded = 0",
		}
	}
}

// everydayEdits makes one of each kind, in a function that tests run. A fault stands for the fix that comes with a new test.
func (s *seeder) everydayEdits() (edits []fault, err error) {
	sites := slices.Clone(s.sites[inFunction])
	s.random.Shuffle(len(sites), func(i, j int) { sites[i], sites[j] = sites[j], sites[i] })
	kinds := []func(function) (fault, error){s.newImport, s.newParameter, s.renaming}
	for _, at := range sites {
		if f, found := s.functionAt(at); found && len(edits) < len(kinds) {
			edit, err := kinds[len(edits)](f)
			if err != nil {
				return nil, err
			}
			edits = append(edits, edit)
		}
	}
	// No earlier edit has had this fault, so none of its results is known.
	fix, tests := s.timely[len(s.timely)-1], s.baseline[s.random.IntN(len(s.baseline))].File
	fix.kind = "a new test and a fix"
	if tests == fix.file {
		fix.content = append(slices.Clip(fix.content), dialectOf(tests).test...)
		return append(edits, fix), nil
	}
	content, err := os.ReadFile(s.w.Abs(tests))
	fix.others = map[string][]byte{tests: append(content, dialectOf(tests).test...)}
	return append(edits, fix), err
}

// function is a top-level one whose head has one line.
type function struct {
	site
	dialect
	lines []string
	// first is the index of that line, and match has the places of head's groups in it.
	first int
	match []int
}

func (s *seeder) functionAt(at site) (f function, found bool) {
	content, _ := os.ReadFile(s.w.Abs(at.file))
	f = function{site: at, dialect: dialectOf(at.file), lines: strings.SplitAfter(string(content), "\n")}
	for f.first = at.line - 1; f.first > 0 && strings.ContainsAny(f.lines[f.first][:1], " \t\n"); {
		f.first--
	}
	f.match = f.head.FindStringSubmatchIndex(f.lines[f.first])
	opens := strings.HasSuffix(f.lines[f.first], "{\n") || strings.HasSuffix(f.lines[f.first], ":\n")
	return f, f.match != nil && opens && f.preamble.Match(content) && f.match[3]-f.match[2] > 8
}

func (s *seeder) newImport(f function) (fault, error) {
	use := map[string]string{".go": "\t_ = seeded.IsSurrogate\n", ".py": "    colorsys.ONE_THIRD\n"}[path.Ext(f.file)]
	f.lines[f.first] += cmp.Or(use, "  seeded.at(0);\n")
	text := strings.Join(f.lines, "")
	at := f.preamble.FindStringIndex(text)[1]
	return fault{site: f.site, kind: "a new import", content: []byte(text[:at] + f.imported + text[at:])}, nil
}

func (s *seeder) newParameter(f function) (fault, error) {
	head := f.lines[f.first]
	f.lines[f.first] = head[:f.match[5]] + f.parameter + head[f.match[5]:]
	return fault{site: f.site, kind: "a changed signature", content: []byte(strings.Join(f.lines, ""))}, nil
}

func (s *seeder) renaming(f function) (fault, error) {
	name := f.lines[f.first][f.match[2]:f.match[3]]
	word := regexp.MustCompile(`\b` + name + `\b`)
	edit := fault{site: f.site, kind: "a rename", others: map[string][]byte{}}
	for _, file := range s.files {
		content, err := os.ReadFile(s.w.Abs(file))
		if err != nil {
			return edit, err
		}
		if renamed := word.ReplaceAll(content, []byte(name+"Renamed")); file == f.file {
			edit.content = renamed
		} else if !bytes.Equal(renamed, content) {
			edit.others[file] = renamed
		}
	}
	return edit, nil
}
