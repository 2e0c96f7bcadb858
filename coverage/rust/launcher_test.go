//go:build unix

package rust

import (
	"context"
	"errors"
	"testing"

	"lanehand/coverage"
	"lanehand/server/proc"
)

func TestALauncherOutlivesWhatItStarts(t *testing.T) {
	t.Parallel()
	l := &launcher{w: &coverage.Workspace{Root: t.TempDir(), Scratch: t.TempDir()}}
	defer l.close()
	const awkward = "it's $HOME\n`*` ~ #\\"
	run := func(ctx context.Context, script string) (string, error) {
		return l.run(ctx, proc.Cmd{Argv: []string{"sh", "-c", script}, Dir: l.w.Root, Env: proc.Env{"WORD=" + awkward}})
	}
	if _, err := run(t.Context(), `kill -9 $PPID`); err == nil {
		t.Error("a program that ends the shell has succeeded")
	}
	output, err := run(t.Context(), `cat; printf %s "$WORD" >&2; exit 3`)
	if exit, ok := errors.AsType[*proc.ExitError](err); !ok || exit.Code != 3 || output != awkward {
		t.Errorf("got %q, %v", output, err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := run(cancelled, `sleep 3600`); err == nil {
		t.Error("a cancelled program has succeeded")
	}
}
