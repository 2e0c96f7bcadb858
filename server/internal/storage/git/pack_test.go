package git

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"lanehand/server/proc"
)

func TestUnpackRefusesATreeThatWouldWriteIntoGit(t *testing.T) {
	ctx := t.Context()
	env := proc.Env(nil).With("GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1")
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	open := func() Repo {
		dir := t.TempDir()
		must(NewEmpty(ctx, dir, "sha1", env))
		place, err := Locate(ctx, dir, env)
		must(err)
		return Open(place, env)
	}
	there, here := open(), open()
	blob, err := there.line(ctx, "text\n", "hash-object", "-w", "--stdin")
	must(err)
	for name, refused := range map[string]bool{"plain.txt": false, ".git": true, ".GIT": true, "..": true} {
		tree, err := there.line(ctx, strings.Join([]string{"100644 blob " + blob, name + "\n"}, "\t"), "mktree")
		must(err)
		commit, err := there.Note(ctx, tree, "", "Work")
		must(err)
		var pack bytes.Buffer
		must(there.Pack(ctx, []string{commit}, Stock{}, &pack))
		err = here.Unpack(ctx, pack.Bytes())
		if errors.Is(err, ErrMalformed) != refused || here.Has(ctx, commit) == refused {
			t.Errorf("a tree with %s: %v", name, err)
		}
	}
}
