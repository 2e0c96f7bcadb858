// Package repotest gives a unit test a real repository, in a home folder of its own.
package repotest

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/store"
	"lanehand/server/proc"
)

// Repo is such a repository. It also stands in for the clients, to whom events are published.
type Repo struct {
	*testing.T
	// Ctx has the user as its caller.
	Ctx context.Context
	Dir string
	Env proc.Env
}

// functions lets scripts say `swap FILE OLD NEW` and `hook NAME BODY`.
const functions = `
swap() { sed "s/^$2\$/$3/" "$1" > "$HOME/swapped"; cat "$HOME/swapped" > "$1"; }
hook() { mkdir -p .git/hooks; printf '#!/bin/sh\n%s\n' "$2" > ".git/hooks/$1"; chmod +x ".git/hooks/$1"; }
`

// New makes one with no commit, on the branch main, and has the test run in parallel.
func New(t *testing.T) *Repo {
	t.Parallel()
	home, _ := filepath.EvalSymlinks(t.TempDir())
	r := &Repo{T: t, Dir: filepath.Join(home, "my projét")}
	r.Env = proc.Env{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	r.Ctx = ext.WithCaller(context.Background(), ext.Caller{Role: ext.RoleUser, Dir: r.Dir, Env: r.Env})
	r.Must(os.Mkdir(r.Dir, 0o755))
	r.Sh(`printf '[user]\nname = Test\nemail = test@example.com\n[maintenance]\nauto = false\n' > ~/.gitconfig
		git init -q -b main --template=`)
	return r
}

// Open finds the repository, and opens its store, which the caller closes.
func (r *Repo) Open() (git.Place, *store.Store) {
	place, err := git.Locate(r.Ctx, r.Dir, r.Env)
	r.Must(err)
	db, err := store.Open(filepath.Join(r.Env.Get("HOME"), "state.db"))
	r.Must(err)
	return place, db
}

// Publish drops an event.
func (r *Repo) Publish(string, any) {}

// Must ends the test on an error.
func (r *Repo) Must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// Sh returns a script's output.
func (r *Repo) Sh(script string) string {
	r.Helper()
	out, err := proc.Output(r.Ctx, proc.Cmd{Argv: []string{"sh", "-ec", functions + script}, Dir: r.Dir, Env: r.Env})
	r.Must(err)
	return string(out)
}

// Words is Sh, with every run of white space made one space.
func (r *Repo) Words(script string) string {
	r.Helper()
	return strings.Join(strings.Fields(r.Sh(script)), " ")
}

// Want compares a script's Words.
func (r *Repo) Want(script, words string) {
	r.Helper()
	if got := r.Words(script); got != words {
		r.Fatalf("%s\n got: %s\nwant: %s", script, got, words)
	}
}
