package python

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"lanehand/coverage"
	"lanehand/server/proc"
)

// interpreter is the Python that runs a project's tests. probe.py fills in the exported fields.
type interpreter struct {
	Executable string
	Version    []int
	// Packages are the folders of installed packages.
	Packages []string
	Pytest   bool
	// Collects is set if a plugin finds tests in files of its own.
	Collects bool

	argv []string
	// watch are the paths whose change may lead to another interpreter, or other packages.
	watch []string
}

var oldest = []int{3, 9}

// environmentNames are the usual names of a virtual environment, by preference. Any other name is found after these.
var environmentNames = []string{".venv", "venv", "env", ".env", ".conda", ".pixi/envs/default"}

// managers keep a project's environment elsewhere, and print its interpreter.
var managers = []struct {
	marker string
	argv   []string
}{
	{"poetry.lock", []string{"poetry", "env", "info", "--executable"}},
	{"Pipfile", []string{"pipenv", "--py"}},
}

func findInterpreter(ctx context.Context, w *coverage.Workspace, dir string) (*interpreter, error) {
	argv, err := Interpreter(ctx, w, dir)
	if err != nil {
		return nil, err
	}
	folder, err := w.Unpack(scripts)
	if err != nil {
		return nil, err
	}
	python := &interpreter{argv: argv}
	probe := w.Command(dir, slices.Concat(argv, []string{"-B", filepath.Join(folder, "probe.py")})...)
	if err := decodeOutput(ctx, probe, python); err != nil {
		return nil, fmt.Errorf("%w; repair that interpreter, or name another as python under [testing]", err)
	}
	if slices.Compare(python.Version, oldest) < 0 {
		return nil, fmt.Errorf("%s is Python %s and 3.9 is the oldest that works; name another as python under [testing]", python.Executable, python.version())
	}
	python.watch = append([]string{python.Executable}, python.Packages...)
	for folder := range upwards(dir) {
		for _, name := range append([]string{".python-version"}, environmentNames...) {
			python.watch = append(python.watch, path.Join(folder, name))
		}
	}
	return python, nil
}

// Interpreter returns the command of the Python that runs the code in a folder of the workspace. It prefers the
// settings, then the project's own environment, then the active one, then PATH.
func Interpreter(ctx context.Context, w *coverage.Workspace, dir string) ([]string, error) {
	if argv := slices.Clone(w.Settings.Python); len(argv) > 0 {
		if strings.ContainsAny(argv[0], `/\`) && !filepath.IsAbs(argv[0]) {
			argv[0] = inCheckouts(w, argv[0])
		}
		return argv, nil
	}
	for _, environment := range environments(w, dir) {
		if python := pythonIn(w, environment); python != "" {
			return []string{python}, nil
		}
	}
	for _, manager := range managers {
		if marker := inCheckouts(w, path.Join(dir, manager.marker)); coverage.Exists(marker) {
			// A manager that is missing, or has made no environment yet, leaves the other choices.
			if output, err := proc.Output(ctx, w.Command(dir, manager.argv...)); err == nil && coverage.Exists(strings.TrimSpace(string(output))) {
				return []string{strings.TrimSpace(string(output))}, nil
			}
		}
	}
	for _, variable := range []string{"VIRTUAL_ENV", "CONDA_PREFIX"} {
		if python := pythonIn(w, w.Env.Get(variable)); python != "" {
			return []string{python}, nil
		}
	}
	for _, name := range []string{"python3", "python"} {
		if python, err := w.Env.LookPath(name, w.Root); err == nil {
			return []string{python}, nil
		}
	}
	return nil, errors.New("there is no virtual environment, and no python3 on PATH; create one, or name an interpreter as python under [testing]")
}

// environments lists the folders that may be the project's environment: the nearest first, and a worktree's before
// those of the checkout that it was made from.
func environments(w *coverage.Workspace, dir string) []string {
	var found []string
	for _, root := range checkouts(w) {
		for folder := range upwards(dir) {
			names := slices.Clone(environmentNames)
			// A folder that cannot be listed has no environment for us.
			entries, _ := os.ReadDir(filepath.Join(root, folder))
			for _, entry := range entries {
				names = append(names, entry.Name())
			}
			for _, name := range names {
				candidate := filepath.Join(root, folder, name)
				if coverage.Exists(filepath.Join(candidate, "pyvenv.cfg")) || coverage.Exists(filepath.Join(candidate, "conda-meta")) {
					found = append(found, candidate)
				}
			}
		}
	}
	return found
}

func pythonIn(w *coverage.Workspace, environment string) string {
	for _, program := range []string{"bin/python", "Scripts/python", "python"} {
		if python, err := w.Env.LookPath(filepath.Join(environment, program), w.Root); err == nil && environment != "" {
			return python
		}
	}
	return ""
}

func checkouts(w *coverage.Workspace) []string {
	if w.Origin == "" {
		return []string{w.Root}
	}
	return []string{w.Root, w.Origin}
}

// inCheckouts resolves a path in the first checkout that has it.
func inCheckouts(w *coverage.Workspace, relative string) string {
	for _, root := range checkouts(w) {
		if candidate := filepath.Join(root, relative); coverage.Exists(candidate) {
			return candidate
		}
	}
	return w.Abs(relative)
}

func (i *interpreter) version() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(i.Version), "[]"), " ", ".")
}

// packagesDigest changes when a package is installed, removed or upgraded, since its metadata is named by version.
func (i *interpreter) packagesDigest() string {
	var names []string
	for _, folder := range i.Packages {
		// Some of these folders are never created.
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if entry.Name() != "__pycache__" {
				names = append(names, entry.Name())
			}
		}
	}
	return shortDigest(names)
}
