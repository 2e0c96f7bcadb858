package analysis

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/storage/git"
	"lanehand/server/realpath"
)

const maxFileBytes = 8 << 20

// Place is where a caller asks.
type Place struct {
	// With no sandbox, no program of the project's own is run, as these tools never ask.
	workspace.Workspace
	Repo git.Repo
	// Python finds the project's interpreter.
	Python func(context.Context) ([]string, error)
	// Denied, if set, names the files that the caller may not read.
	Denied func(path string) bool
}

// Real resolves the links in a path, as far as it exists.
func Real(path string) string {
	if resolved, err := realpath.Existing(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Real(parent), filepath.Base(path))
	}
	return path
}

// find resolves a path from the caller's folder. It need not exist.
func (p Place) find(name string) (string, error) {
	path := name
	if !filepath.IsAbs(name) {
		path = filepath.Join(p.Dir, name)
	}
	if path = Real(path); !within(p.Root, path) {
		return "", ext.Errorf(ext.Invalid, "%s is outside the checkout", name)
	}
	if !p.readable(path) {
		return "", ext.Errorf(ext.Forbidden, "a deny rule covers %s", name)
	}
	return path, nil
}

// readable reports whether an answer may quote a file.
func (p Place) readable(path string) bool {
	path = Real(path)
	return within(p.Root, path) && (p.Denied == nil || !p.Denied(path))
}

// show spells a path as the caller would.
func (p Place) show(path string) string {
	if relative, err := filepath.Rel(p.Dir, path); err == nil && within(p.Root, path) {
		return filepath.ToSlash(relative)
	}
	return path
}

func (p Place) files(ctx context.Context) ([]string, error) {
	files, err := p.Repo.Files(ctx)
	for i, name := range files {
		files[i] = filepath.Join(p.Root, name)
	}
	return files, err
}

func within(folder, path string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, string(filepath.Separator))+string(filepath.Separator))
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// read returns a file's text as a server is given it.
func read(path string) (string, error) {
	var content bytes.Buffer
	if err := readInto(&content, path); err != nil {
		return "", err
	}
	if bytes.IndexByte(content.Bytes(), 0) >= 0 {
		return "", ext.Errorf(ext.Invalid, "%s is binary, or not UTF-8", path)
	}
	return clean(content.String()), nil
}

// readInto lets a search through many files reuse one buffer.
func readInto(content *bytes.Buffer, path string) error {
	switch info, err := os.Stat(path); {
	case err != nil || !info.Mode().IsRegular():
		return ext.Errorf(ext.NotFound, "there is no file %s", path)
	case info.Size() > maxFileBytes:
		return ext.Errorf(ext.Invalid, "%s is over %d MiB, too large to analyse", path, maxFileBytes>>20)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	content.Reset()
	_, err = content.ReadFrom(file)
	return err
}

func clean(text string) string {
	return strings.ToValidUTF8(strings.TrimPrefix(text, "\ufeff"), "\ufffd")
}

// lineOf counts from 1.
func lineOf(lines []string, number int) string {
	if number < 1 || number > len(lines) {
		return ""
	}
	return cut(strings.TrimRight(lines[number-1], "\r \t"), 200)
}

func cut(text string, runes int) string {
	if short := fmt.Sprintf("%.*s", runes, text); len(short) < len(text) {
		return short + "…"
	}
	return text
}

// atMost joins the first lines, and counts the rest.
func atMost(limit int, lines []string) string {
	if len(lines) > limit {
		lines = append(lines[:limit:limit], fmt.Sprintf("… and %d more", len(lines)-limit))
	}
	return strings.Join(lines, "\n")
}
