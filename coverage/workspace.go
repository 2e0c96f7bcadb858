package coverage

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"lanehand/server/proc"
)

// Workspace is a checkout, and how processes run in it.
type Workspace struct {
	// Root is absolute, with symbolic links resolved.
	Root string
	// Origin is the user's own checkout when Root is a worktree of it, where an uncopied environment may be found.
	Origin string
	Env    proc.Env
	// Scratch is an existing folder outside the checkout that test processes may write to. It may be emptied between runs.
	Scratch string
	// Wrap, if set, rewrites each command, as for a sandbox.
	Wrap     func(proc.Cmd) proc.Cmd
	Settings Settings
	// Spares, if set, keeps runners ready between runs.
	Spares *Spares
}

// Settings override detection.
type Settings struct {
	// Frameworks, unless empty, are the only ones used. Naming unittest without pytest prefers it to pytest.
	Frameworks []string
	// Exclude are globs of test files to leave out. The engine applies them.
	Exclude []string
	// Python and Node are the commands that start those interpreters.
	Python, Node []string
	// Args are further arguments for each framework's runner, by framework. The engine counts them as configuration.
	Args map[string][]string
	// Command is another suite, run as one test.
	Command []string
	// Timeout limits each test. The engine enforces it.
	Timeout time.Duration
	// Serial keeps each project's tests to one runner.
	Serial bool
}

// Allows reports whether any of the frameworks may be used.
func (s Settings) Allows(frameworks ...string) bool {
	chosen := func(framework string) bool { return slices.Contains(s.Frameworks, framework) }
	return len(s.Frameworks) == 0 || slices.ContainsFunc(frameworks, chosen)
}

func (s Settings) excludes(file string) bool {
	return slices.ContainsFunc(s.Exclude, func(pattern string) bool {
		return Within(pattern, file) || doublestar.MatchUnvalidated(pattern, file)
	})
}

// Nearest returns the folder of file, or the closest above it in the workspace, that holds one of the names.
func (w *Workspace) Nearest(file string, names ...string) (dir string, found bool) {
	for dir = file; dir != path.Dir(dir); {
		dir = path.Dir(dir)
		if slices.ContainsFunc(names, func(name string) bool { return Exists(w.Abs(path.Join(dir, name))) }) {
			return dir, true
		}
	}
	return ".", false
}

// Has reports whether a program can be started. A wrapped command would say so only by failing.
func (w *Workspace) Has(program string) bool {
	_, err := w.Env.LookPath(program, w.Root)
	return err == nil
}

// Abs turns a path of the workspace into one of the system.
func (w *Workspace) Abs(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(w.Root, filepath.FromSlash(path))
}

// Rel is the inverse of Abs. A path outside the workspace stays absolute.
func (w *Workspace) Rel(path string) string {
	path = w.Abs(path)
	if rel, err := filepath.Rel(w.Root, path); err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(rel)
	}
	return filepath.Clean(path)
}

// Within reports whether file is dir, or lies in it.
func Within(dir, file string) bool {
	rest, found := strings.CutPrefix(file, dir)
	return dir == "." || found && (rest == "" || rest[0] == '/')
}

// Exists reports whether a path of the system can be reached.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Command prepares argv to run in a folder of the workspace, wrapped and with its environment.
func (w *Workspace) Command(dir string, argv ...string) proc.Cmd {
	c := proc.Cmd{Argv: argv, Dir: w.Abs(dir), Env: w.Env}
	if w.Wrap != nil {
		return w.Wrap(c)
	}
	return c
}

// CommandWith is Command with NAME=value entries that the project has chosen. They are set inside the sandbox, since in
// a Cmd's Env they would also reach the program that confines it. Windows has neither a sandbox nor an env program.
func (w *Workspace) CommandWith(dir string, entries []string, argv ...string) proc.Cmd {
	if len(entries) > 0 && runtime.GOOS != "windows" {
		return w.Command(dir, slices.Concat([]string{"env", "--"}, entries, argv)...)
	}
	c := w.Command(dir, argv...)
	c.Env = c.Env.With(entries...)
	return c
}

// Exec runs c to its end, and ends whatever it leaves behind.
func Exec(ctx context.Context, c proc.Cmd) error {
	process, err := proc.Start(c)
	if err != nil {
		return err
	}
	return process.Wait(ctx)
}
