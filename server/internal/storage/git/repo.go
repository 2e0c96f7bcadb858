// Package git is the only caller of git. It never takes the user's index lock to read, and writes to their index and
// branches only through an IndexLock and MoveRef.
package git

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lanehand/server/proc"
)

// Repo runs git in one checkout.
type Repo struct {
	Place
	env     proc.Env
	options []string
}

// Open returns the checkout at a place, for work in the given environment. The objects that it makes go to a folder of
// ours, where the user's git neither sees nor collects them, until a ref or an index is to name them (publish.go).
func Open(place Place, env proc.Env) Repo {
	r := Visit(place, env)
	if r.prepareOwnObjects() == nil {
		r = r.with("GIT_OBJECT_DIRECTORY=" + r.OwnObjects())
	}
	return r
}

// Visit is Open for a repository that we only read, such as a submodule.
func Visit(place Place, env proc.Env) Repo {
	env = env.Without("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX").
		With("GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0")
	if place.Private {
		env = env.With("GIT_DIR="+place.GitDir, "GIT_WORK_TREE="+place.Root)
	}
	return Repo{place, env, withoutHooks}
}

// withoutHooks keeps our bookkeeping from the user's hooks: those in their folder, and those in git's configuration.
var withoutHooks = []string{
	"--literal-pathspecs", "-c", "core.hooksPath=" + os.DevNull, "-c", "hook.reference-transaction.enabled=false",
	"-c", "hook.post-index-change.enabled=false", "-c", "hook.post-checkout.enabled=false", "-c", "core.bigFileThreshold=512m",
}

// shared returns the repository as the user's git has it, without our own objects.
func (r Repo) shared() Repo {
	r.env = r.env.Without("GIT_OBJECT_DIRECTORY")
	return r
}

// guarded is for reading a repository that an agent may have made, whose settings could name programs to run.
func (r Repo) guarded() Repo {
	return r.with("GIT_ALLOW_PROTOCOL=none", "GIT_NO_LAZY_FETCH=1").configured("core.fsmonitor=false")
}

// with returns the repository as seen under further variables.
func (r Repo) with(variables ...string) Repo {
	r.env = r.env.With(variables...)
	return r
}

// asUser returns the repository under the user's own settings, hooks included.
func (r Repo) asUser() Repo {
	r.options = nil
	return r.shared()
}

// run gives input to git and returns what it prints.
func (r Repo) run(ctx context.Context, input string, args ...string) (string, error) {
	var out strings.Builder
	err := r.stream(ctx, input, &out, args...)
	return out.String(), err
}

func (r Repo) stream(ctx context.Context, input string, out io.Writer, args ...string) error {
	cmd := proc.Cmd{Argv: slices.Concat([]string{"git"}, r.options, args), Dir: r.Root, Env: r.env, Stdout: out}
	if input != "" {
		cmd.Stdin = strings.NewReader(input)
	}
	return r.explain(proc.Run(ctx, cmd))
}

// follow gives what git prints to read as it comes, so that it is never all in memory.
func (r Repo) follow(ctx context.Context, input string, read func(*bufio.Reader) error, args ...string) error {
	from, to := io.Pipe()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		to.CloseWithError(r.stream(ctx, input, to, args...))
	}()
	err := read(bufio.NewReaderSize(from, 64<<10))
	_ = from.Close()
	<-ended
	return err
}

// line is run for a command that prints one value.
func (r Repo) line(ctx context.Context, input string, args ...string) (string, error) {
	out, err := r.run(ctx, input, args...)
	return strings.TrimSuffix(out, "\n"), err
}

// optional is line for a command that exits with 1 when it has no answer.
func (r Repo) optional(ctx context.Context, args ...string) (string, error) {
	out, err := r.line(ctx, "", args...)
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && exit.Code == 1 {
		return "", nil
	}
	return out, err
}

// list is run for a command that ends each item with a NUL.
func (r Repo) list(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.run(ctx, "", args...)
	if out == "" || err != nil {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00"), nil
}

func nulList(items []string) string { return strings.Join(items, "\x00") + "\x00" }

// setting reads a boolean from git's configuration.
func (r Repo) setting(ctx context.Context, name, fallback string) (bool, error) {
	value, err := r.line(ctx, "", "config", "--type=bool", "--default="+fallback, name)
	return value == "true", err
}

// tempDir makes a scratch folder, which the caller removes. Sweep removes those that a crash left.
func (r Repo) tempDir() (string, error) {
	if err := os.MkdirAll(r.scratchDir(), 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(r.scratchDir(), "")
}

func (r Repo) scratchDir() string { return filepath.Join(r.StateDir(), "scratch") }
