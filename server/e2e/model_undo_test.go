package e2e

import (
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
)

// undoStep undoes one of the latest steps. That is a redo when the step is an undo.
func (u *modelUser) undoStep() {
	steps, _ := query(u, ext.UndoList, ext.None{})
	steps = slices.DeleteFunc(steps, func(step ext.UndoStep) bool { return step.Undone })
	if len(steps) == 0 {
		return
	}
	u.files.RLock()
	defer u.files.RUnlock()
	if u.chance(15) {
		u.undoUnseen()
		return
	}
	step := steps[0]
	if u.chance(30) {
		step = oneOf(u, steps[:min(4, len(steps))]...)
	}
	origin := step.Kind
	kind, known := u.undoKinds.Load(step.ID)
	if known {
		origin = kind.(ext.UndoKind)
	}

	u.logf("%s sees %s: %s", u.name, step.ID, step.Title)
	undo, r := request(u, ext.Undo, ext.UndoRef{ID: step.ID})
	u.noteUndo(r)
	if r.acknowledged {
		u.undoKinds.Store(undo.ID, origin)
	}
	// Verdicts outlast the undoing of a commit. Undoing anything else takes lines out, or puts them back.
	isCommit := origin == ext.UndoLanding || origin == ext.UndoFinish
	// Undoing gives hunks the verdicts that they had before the step, which can write a file that the step did not.
	if !isCommit && !r.acknowledged && len(step.Paths) == 0 {
		u.ledger.blur(r, modelLine.MatchString)
	} else if !isCommit {
		u.ledger.blur(r, linesIn(slices.Concat(step.Paths, undo.Paths)))
	}
	if step.Kind != ext.UndoUndo {
		return
	}
	// A redo brings the old commit back, and sends no comment that has been written since.
	u.ledger.allow(r, false, u.commented)
	if isCommit && r.acknowledged {
		u.tally.add("redo")
	}
}

// undoUnseen leaves it to Lanehand to find the step: the latest of all, or a task's.
func (u *modelUser) undoUnseen() {
	var ref ext.UndoRef
	tasks := u.tasks()
	if len(tasks) > 0 && u.chance(50) {
		ref.ID = oneOf(u, tasks...).ID
	}
	undo, r := request(u, ext.Undo, ref)
	u.noteUndo(r)
	u.ledger.allow(r, false, u.commented)
	if r.acknowledged {
		u.ledger.blur(r, linesIn(undo.Paths))
	} else {
		u.ledger.blur(r, modelLine.MatchString)
	}
}

func (u *modelUser) noteUndo(r receipt) {
	u.ledger.allow(r, false, func(fact string) bool { return strings.HasSuffix(fact, " done") })
	if r.acknowledged {
		u.tally.add("undo")
	}
}

// commented is true for a line that a comment asked for.
func (m *modelRun) commented(line string) bool {
	_, found := m.comments.Load(line)
	return found
}

// linesIn is true for the lines that these files can hold.
func linesIn(paths []string) func(string) bool {
	return func(fact string) bool {
		return modelLine.MatchString(fact) && slices.Contains(paths, fileOfLine(fact))
	}
}

func fileOfLine(line string) string {
	switch {
	case isSharedLine(line):
		return "shared.txt"
	case strings.Contains(line, "n"):
		return line + ".txt"
	default:
		return ownerOfLine(line) + ".txt"
	}
}
