// Package action turns an editor action into a prompt that holds all the evidence, so that the agent need not search.
package action

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/prompt"
	"lanehand/server/internal/transcript"
)

const (
	maxFileBytes = 32 << 20
	maxCodeBytes = 48 << 10
	// surroundings is how many lines are quoted on either side of a problem.
	surroundings = 20
)

// Plan is a session to start.
type Plan struct {
	Title, Prompt string
	// Mode is "" for the usual one.
	Mode ext.Mode
}

var kinds = map[ext.ActionName]struct {
	verb string
	mode ext.Mode
}{
	ext.ActionFix:     {verb: "Fix"},
	ext.ActionExplain: {verb: "Explain", mode: ext.ModePlan},
	ext.ActionReview:  {verb: "Review", mode: ext.ModePlan},
	ext.ActionTests:   {verb: "Generate tests for"},
}

// evidence is what the templates see.
type evidence struct {
	Path                string
	FirstLine, LastLine int
	Code                string
	Cut, Unsaved        bool
	Diagnostics         []ext.Diagnostic
}

// Prepare words an action for an agent that works in dir.
func Prepare(a ext.Action, dir string) (Plan, error) {
	kind, known := kinds[a.Name]
	if !known {
		return Plan{}, ext.Errorf(ext.Invalid, "there is no action %q", a.Name)
	}
	if a.Name == ext.ActionFix && len(a.Diagnostics) == 0 {
		return Plan{}, ext.Errorf(ext.Invalid, "there is no problem to fix")
	}
	if !filepath.IsAbs(a.Path) {
		a.Path = filepath.Join(dir, a.Path)
	}
	text, err := readText(a.Path)
	if err != nil && (a.Buffer == nil || !errors.Is(err, fs.ErrNotExist)) {
		return Plan{}, ext.Errorf(ext.Invalid, "cannot use %s: %v", a.Path, err)
	}
	e := evidence{Path: a.Path, Diagnostics: a.Diagnostics}
	if relative, err := filepath.Rel(dir, a.Path); err == nil && filepath.IsLocal(relative) {
		e.Path = filepath.ToSlash(relative)
	}
	if a.Buffer != nil {
		buffer := lineEnds.Replace(*a.Buffer)
		e.Unsaved, text = strings.TrimSuffix(buffer, "\n") != strings.TrimSuffix(text, "\n"), buffer
	}
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	margin, subject := 0, e.Path
	if a.Name == ext.ActionFix {
		margin, subject = surroundings, filepath.Base(a.Path)+": "+a.Diagnostics[0].Message
	} else if a.StartLine > 0 {
		subject += fmt.Sprintf(":%d-%d", a.StartLine, cmp.Or(a.EndLine, a.StartLine))
	}
	e.FirstLine = min(max(a.StartLine-margin, 1), len(lines))
	e.LastLine = max(min(cmp.Or(a.EndLine, a.StartLine, len(lines))+margin, len(lines)), e.FirstLine)
	code := strings.Join(lines[e.FirstLine-1:e.LastLine], "\n")
	e.Code, e.Cut = transcript.Clip(code, maxCodeBytes), len(code) > maxCodeBytes
	return Plan{Title: kind.verb + " " + subject, Prompt: prompt.Render("action-"+string(a.Name), e), Mode: kind.mode}, nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// readText reads a file as an editor shows it.
func readText(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFileBytes {
		return "", fmt.Errorf("it must be an ordinary file of at most %d MiB", maxFileBytes>>20)
	}
	raw, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	text, _, err := transform.String(unicode.BOMOverride(encoding.Nop.NewDecoder()), string(raw))
	return lineEnds.Replace(text), err
}
