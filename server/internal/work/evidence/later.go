package evidence

import (
	"context"
	"slices"

	"lanehand/coverage"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/worktree"
)

// recordingTree is the worktree in which a change is recorded, once the one that it was tested in has been given back.
const recordingTree = worktree.Scratch + "recording"

// traceLater gives a result that came from plain runs its lines, in the background. Its verdict stays as it is. If
// anything goes wrong, the lines stay unknown.
func (t *trial) traceLater(ctx context.Context) {
	// In a worktree, work that fails is about to be changed.
	if !t.result.Unrecorded || t.result.Tree() == "" || t.result.Fails() && t.Space.Origin != "" {
		return
	}
	t.Tests.Go(ctx, func(ctx context.Context) {
		if err := t.retrace(ctx); err != nil || t.result.Unrecorded {
			return
		}
		if t.addLines(ctx, t.result) == nil && t.Traced != nil {
			t.Traced(t.result.Key)
		}
	})
}

func (t *trial) retrace(ctx context.Context) error {
	if t.InPlace && t.Space.Origin == "" {
		return t.retraceInPlace(ctx)
	}
	t.Space.Idle = true
	return t.at(ctx, recordingTree, t.Head, func(there Subject) error {
		t.Subject = there
		err := t.Tests.Record(ctx, t.Space, func(test coverage.State) bool {
			// A plain result does not hold here if, say, the tests left output where they ran.
			return test.AwaitsRecording() || test.Stale != "" && t.ran[test.ID()].Status == ext.TestPassed
		})
		if err != nil {
			return err
		}
		return t.traceAgain(ctx)
	})
}

func (t *trial) retraceInPlace(ctx context.Context) error {
	if err := t.Tests.CatchUp(ctx, t.Space); err != nil {
		return err
	}
	// Others may have run in a worktree that had the same files, or under the last daemon.
	if err := t.Tests.Record(ctx, t.Space, coverage.State.AwaitsRecording); err != nil {
		return err
	}
	if err := t.traceAgain(ctx); err != nil {
		return err
	}
	repo, err := t.Space.Checkout(ctx)
	if err != nil {
		return err
	}
	now, err := repo.Uncommitted(ctx)
	t.result.Unrecorded = t.result.Unrecorded || now.Tree != t.Head
	return err
}

// traceAgain reads the lines anew. A test that has failed only now may be the one that runs a line.
func (t *trial) traceAgain(ctx context.Context) error {
	listed, err := t.Tests.List(ctx, t.Space, ext.TestSelection{})
	if err != nil {
		return err
	}
	failsNow := slices.ContainsFunc(failuresIn(listed), func(test ext.Test) bool {
		isIt := func(known ext.Test) bool { return known.ID == test.ID }
		return !slices.Contains(t.result.Before, test.ID) && !slices.ContainsFunc(t.result.Failures, isIt)
	})
	if err := t.traceLines(ctx, listed); err != nil {
		return err
	}
	t.result.Traceless = t.result.Traceless || failsNow
	return nil
}

// addLines puts the lines into whatever result is now stored for the same trees.
func (k *Keeper) addLines(ctx context.Context, traced Result) error {
	k.storing.Lock()
	defer k.storing.Unlock()
	result, known := k.Get(traced.Key)
	if !known || !result.Unrecorded {
		return nil
	}
	result.Lines, result.Traceless, result.Unrecorded = traced.Lines, traced.Traceless, false
	return k.put(ctx, result)
}
