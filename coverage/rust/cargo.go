package rust

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"lanehand/coverage"
	"lanehand/server/proc"
)

// cargo is a workspace as "cargo metadata" describes it, and a project's Detail.
type cargo struct {
	Root     string    `json:"workspace_root"`
	Packages []*member `json:"packages"`

	dir, version, host string
	// watch has the files that change with the toolchain; files, all those of the checkout.
	watch, files []string
}

type member struct {
	Manifest     string   `json:"manifest_path"`
	Targets      []target `json:"targets"`
	Dependencies []struct{ Path, Kind string }
}

type target struct {
	Name string   `json:"name"`
	Kind []string `json:"kind"`
	Root string   `json:"src_path"`
}

func (t target) is(kinds ...string) bool {
	return slices.ContainsFunc(t.Kind, func(kind string) bool { return slices.Contains(kinds, kind) })
}

func (t target) isLibrary() bool { return !t.is("bin", "test", "bench", "example", "custom-build") }

func (m *member) dir() string { return filepath.Dir(m.Manifest) }

var errNoCompiler = errors.New("they need a Rust toolchain that works")

func describe(ctx context.Context, w *coverage.Workspace, dir string) (*cargo, error) {
	c := &cargo{}
	if err := c.askCompiler(ctx, w, dir); err != nil {
		return nil, fmt.Errorf("%w: %w", errNoCompiler, err)
	}
	out, err := proc.Output(ctx, w.Command(dir, "cargo", "metadata", "--no-deps", "--format-version=1"))
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(out, c); err != nil {
		return nil, fmt.Errorf("cargo metadata did not answer in JSON: %w", err)
	}
	c.dir = w.Rel(c.Root)
	return c, nil
}

func (c *cargo) askCompiler(ctx context.Context, w *coverage.Workspace, dir string) error {
	out, err := proc.Output(ctx, w.Command(dir, "rustc", "--print=sysroot"))
	if err != nil {
		return err
	}
	sysroot := strings.TrimSpace(string(out))
	c.watch = []string{filepath.Join(sysroot, "lib"), filepath.Join(sysroot, "../../settings.toml")}
	out, err = proc.Output(ctx, w.Command(dir, "rustc", "-vV"))
	c.version, _, _ = strings.Cut(string(out), "\n")
	_, rest, _ := strings.Cut(string(out), "host: ")
	c.host, _, _ = strings.Cut(rest, "\n")
	return err
}

// owner returns the innermost member whose folder holds an absolute path, or nil.
func (c *cargo) owner(file string) *member {
	var found *member
	for _, m := range c.Packages {
		if coverage.Within(m.dir(), file) && (found == nil || len(m.Manifest) > len(found.Manifest)) {
			found = m
		}
	}
	return found
}

// needs adds a folder to found, with those of all the members that its package depends on.
func (c *cargo) needs(dir string, found map[string]bool) {
	if found[dir] {
		return
	}
	found[dir] = true
	if m := c.owner(dir); m != nil {
		for _, dependency := range m.Dependencies {
			if dependency.Path != "" {
				c.needs(dependency.Path, found)
			}
		}
	}
}

// compileTime returns the folders of the packages whose code a build script or a macro may run.
func (c *cargo) compileTime() map[string]bool {
	found := map[string]bool{}
	for _, m := range c.Packages {
		macro := slices.ContainsFunc(m.Targets, func(t target) bool { return t.is("proc-macro") })
		for _, dependency := range m.Dependencies {
			if dependency.Path != "" && (dependency.Kind == "build" || macro && dependency.Kind == "") {
				c.needs(dependency.Path, found)
			}
		}
	}
	return found
}

// hasStrangers reports whether the build may take packages that are no members from folders of the checkout.
func (c *cargo) hasStrangers(w *coverage.Workspace) bool {
	for _, m := range c.Packages {
		for _, dependency := range m.Dependencies {
			if owner := c.owner(dependency.Path); dependency.Path != "" && (owner == nil || owner.dir() != dependency.Path) {
				return true
			}
		}
	}
	return slices.ContainsFunc(append(settingsFiles(c.dir), filepath.Join(c.Root, manifestFile)), func(file string) bool {
		text := w.Text(file)
		return strings.Contains(text, "[patch") || strings.Contains(text, "[replace")
	})
}

// ownHarness reports whether a target has a main function in place of the standard runner.
func ownHarness(manifest string, t target) bool {
	type entry struct {
		Name    string
		Harness *bool
	}
	var declared struct {
		Lib                       entry
		Bin, Test, Bench, Example []entry
	}
	// Cargo has accepted it.
	_ = toml.Unmarshal([]byte(strings.TrimPrefix(manifest, "\uFEFF")), &declared)
	declared.Lib.Name = t.Name
	entries := map[string][]entry{"bin": declared.Bin, "test": declared.Test, "bench": declared.Bench, "example": declared.Example}[t.Kind[0]]
	if t.isLibrary() {
		entries = []entry{declared.Lib}
	}
	return slices.ContainsFunc(entries, func(e entry) bool { return e.Name == t.Name && e.Harness != nil && !*e.Harness })
}
