package ext

var (
	// UndoList lists what can be undone, newest first.
	UndoList = method[None, []UndoStep]("undo/list")
	// Undo takes a step back, keeping edits made since, and returns the step that undoes the undo. An overlap refuses it, with code 4009.
	Undo = method[UndoRef, UndoStep]("undo")
)

// UndoRef names a step.
type UndoRef struct {
	// ID is absent for the latest step in the caller's checkout, which may be an undo.
	ID string `json:"id,omitzero"`
}

// UndoStep is something that changed files or made a commit.
type UndoStep struct {
	ID    string   `json:"id"`
	Kind  UndoKind `json:"kind"`
	Title string   `json:"title"`
	// Review is the session or review that it belongs to.
	Review string `json:"review,omitzero"`
	Turn   int    `json:"turn,omitzero"`
	// At is in Unix milliseconds.
	At    int64    `json:"at"`
	Paths []string `json:"paths"`
	// Undone is true once a later step has taken it back.
	Undone bool `json:"undone"`
}

// UndoKind says what made a step.
type UndoKind string

// The kinds of step.
const (
	UndoTurn    UndoKind = "turn"
	UndoVerdict UndoKind = "verdict"
	UndoFinish  UndoKind = "finish"
	UndoLanding UndoKind = "landing"
	UndoUndo    UndoKind = "undo"
)
