package coverage

import (
	"testing"

	"lanehand/server/proc"
)

func TestAProjectsVariablesDoNotReachTheSandboxItself(t *testing.T) {
	confine := func(c proc.Cmd) proc.Cmd {
		c.Argv = append([]string{"sh", "-c", `printf '%s,' "$CHOSEN"; exec "$@"`, "sandbox"}, c.Argv...)
		return c
	}
	w := &Workspace{Root: t.TempDir(), Wrap: confine}
	out, err := proc.Output(t.Context(), w.CommandWith(".", []string{"CHOSEN=inside"}, "sh", "-c", `printf %s "$CHOSEN"`))
	if string(out) != ",inside" || err != nil {
		t.Errorf("got %q and %v", out, err)
	}
}
