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
	"lanehand/server/internal/rules/prompt"
)

const (
	maxFileBytes = 32 << 20
	maxCodeBytes = 48 << 10
	// surroundings is how many lines are quoted on either side of a problem.
	surroundings = 20
)

// excerpt is the code that a prompt quotes.
type excerpt struct {
	Path                string
	FirstLine, LastLine int
	Code                string
	Cut, Unsaved        bool
}

func excerptOf(a ext.Action, dir string, margin int) (excerpt, error) {
	text, err := ReadText(a.Path)
	if err != nil && (a.Buffer == nil || !errors.Is(err, fs.ErrNotExist)) {
		return excerpt{}, ext.Errorf(ext.Invalid, "cannot use %s: %v", a.Path, err)
	}
	e := excerpt{Path: relative(dir, a.Path)}
	if a.Buffer != nil {
		buffer := lineEnds.Replace(*a.Buffer)
		e.Unsaved, text = strings.TrimSuffix(buffer, "\n") != strings.TrimSuffix(text, "\n"), buffer
	}
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	e.FirstLine = min(max(a.StartLine-margin, 1), len(lines))
	e.LastLine = max(min(cmp.Or(a.EndLine, a.StartLine, len(lines))+margin, len(lines)), e.FirstLine)
	e.Code, e.Cut = clip(strings.Join(lines[e.FirstLine-1:e.LastLine], "\n"))
	return e, nil
}

func clip(text string) (string, bool) {
	return prompt.Clip(text, maxCodeBytes), len(text) > maxCodeBytes
}

func relative(dir, path string) string {
	if below, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(below) {
		return filepath.ToSlash(below)
	}
	return path
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// ReadText reads a file as an editor shows it.
func ReadText(path string) (string, error) {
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
	if strings.ContainsRune(text, 0) {
		return "", errors.New("it is not text")
	}
	return lineEnds.Replace(text), err
}
