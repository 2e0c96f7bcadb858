package coverage

import (
	"context"
	"errors"
	"testing"

	"lanehand/server/proc"
)

func TestOnlyARunThatWasNotCancelledLeavesASpare(t *testing.T) {
	w := &Workspace{Root: t.TempDir(), Scratch: t.TempDir(), Spares: &Spares{}}
	prepared := 0
	launch := Launch{Waits: true, Prepare: func(string) (proc.Cmd, error) {
		prepared++
		return proc.Cmd{}, errors.New("this is far enough")
	}}
	ctx, cancel := context.WithCancel(t.Context())
	w.KeepSpare(ctx, launch)
	cancel()
	w.KeepSpare(ctx, launch)
	if prepared != 1 {
		t.Errorf("%d spares were prepared", prepared)
	}
}

func TestASaveJudgesNoProjectThatHasNothingToBuild(t *testing.T) {
	_, e, w := newToy(t, 1)
	runQuickly(t, e, w)
	write(t, w.Abs(toyFile), "2")
	q, err := e.begin(t.Context(), w)
	if err != nil {
		t.Fatal(err)
	}
	defer q.end()
	plans, err := q.planBuilds()
	if err != nil || len(plans) > 0 || len(q.verdicts) > 0 {
		t.Errorf("%d plans came of %d verdicts: %v", len(plans), len(q.verdicts), err)
	}
}
