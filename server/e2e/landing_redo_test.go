package e2e

import (
	"testing"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
)

// landAndUndo returns the step that redoes the landing.
func (f landingFixture) landAndUndo() ext.UndoRef {
	f.t.Helper()
	f.finish().wantSuccess()
	undo := harness.Call(f.t, f.api, ext.Undo, ext.UndoRef{})
	f.wantState(ext.TaskReview)
	return ext.UndoRef{ID: undo.ID}
}

func TestARedoMakesAnUntouchedTaskDoneAgain(t *testing.T) {
	f := newLandingFixture(t, "T1")
	harness.Call(t, f.api, ext.Undo, f.landAndUndo())
	f.wantState(ext.TaskDone)
	f.wantBranch(1, afterLanding)
}

func TestARedoIsRefusedOnceTheTaskHasChanged(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		commands [][]string
		state    ext.TaskState
	}{
		"dismissed": {[][]string{{"task", "dismiss", "T1"}}, ext.TaskDismissed},
		"reworked":  {[][]string{{"task", "message", "T1", "More"}, {"task", "wait", "T1"}}, ext.TaskReview},
		"rejected":  {[][]string{{"review", "reject", "T1", "H1"}}, ext.TaskReview},
	} {
		t.Run(name, func(t *testing.T) {
			f := newLandingFixture(t, "T1")
			redo := f.landAndUndo()
			for _, args := range c.commands {
				f.Run(append([]string{"lanehand"}, args...)...)
			}
			steps := f.Run("lanehand", "undo", "--list")

			_, err := ext.Undo.Call(t.Context(), f.api, redo)
			if ext.CodeOf(err) != ext.Conflict {
				t.Errorf("the redo was not refused as a conflict; the error is %v", err)
			}
			f.wantState(c.state)
			f.wantBranch(0, beforeLanding)
			wantText(t, f.Run("lanehand", "undo", "--list"), steps)
		})
	}
}
