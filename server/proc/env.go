package proc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// Env is an environment as NAME=value entries. Nil stands for our own.
type Env []string

// ErrNotFound reports a program that is not there, or not runnable.
var ErrNotFound = errors.New("program not found")

// Get returns a variable's value, or "".
func (e Env) Get(name string) string {
	for _, entry := range slices.Backward(e.entries()) {
		if key, value, _ := strings.Cut(entry, "="); sameName(key, name) {
			return value
		}
	}
	return ""
}

// With returns a copy in which the NAME=value entries are set.
func (e Env) With(entries ...string) Env {
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i], _, _ = strings.Cut(entry, "=")
	}
	return append(e.Without(names...), entries...)
}

// Without returns a copy that lacks the named variables.
func (e Env) Without(names ...string) Env {
	kept := Env{}
	for _, entry := range e.entries() {
		key, _, _ := strings.Cut(entry, "=")
		if !slices.ContainsFunc(names, func(name string) bool { return sameName(key, name) }) {
			kept = append(kept, entry)
		}
	}
	return kept
}

// LookPath finds a program on this environment's PATH. A name with a separator is taken relative to dir.
func (e Env) LookPath(program, dir string) (string, error) {
	if filepath.Base(program) != program {
		if !filepath.IsAbs(program) {
			program = filepath.Join(dir, program)
		}
		absolute, err := filepath.Abs(program)
		if err != nil {
			return "", err
		}
		if path, err := exec.LookPath(absolute); err == nil {
			return path, nil
		}
		return "", fmt.Errorf("%w: %s is missing or not executable", ErrNotFound, program)
	}
	for _, folder := range filepath.SplitList(e.Get("PATH")) {
		// A relative entry would let a repository supply the program.
		if !filepath.IsAbs(folder) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(folder, program)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%w: %s is not on PATH", ErrNotFound, program)
}

func (e Env) entries() []string {
	if e == nil {
		return os.Environ()
	}
	return e
}

func sameName(a, b string) bool {
	return a == b || runtime.GOOS == "windows" && strings.EqualFold(a, b)
}

// NameMatches reports whether a variable's name is one of some globs.
func NameMatches(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		matched, _ := filepath.Match(glob, name)
		return matched
	})
}

// Volatile matches the variables, and their entries, that differ from one shell or command to the next and mean nothing.
var Volatile = regexp.MustCompile(`^(_|PWD|OLDPWD|SHLVL|TMPDIR|WINDOWID|TMUX_PANE|LANEHAND_TOKEN|(VSCODE|ELECTRON|TERM|SSH)_\w+)(=|$)`)

// Steady returns the other entries, sorted.
func (e Env) Steady() []string {
	return slices.Sorted(slices.Values(slices.DeleteFunc(e.Without(), Volatile.MatchString)))
}
