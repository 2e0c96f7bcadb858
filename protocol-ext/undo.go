package ext

var (
	// UndoList lists what can be undone, newest first.
	UndoList = method[None, []UndoStep]("undo/list")
	// Undo takes a step back, keeping edits made since, and returns the step that undoes the undo. An overlap refuses it, with code 4009.
	Undo = method[UndoRef, UndoStep]("undo")

	// StepProgressed says how far a landing, a finish or an undo has come. A quick one sends nothing.
	StepProgressed = event[StepProgress]("stepProgressed")
)

// StepProgress is the state of a landing, a finish or an undo that takes a while.
type StepProgress struct {
	// Key is the same in all the events about one piece of work.
	Key string `json:"key"`
	// Title names the work, such as "Committing T3".
	Title string `json:"title"`
	// Doing is its present stage, such as "running the pre-commit hook" or "writing files".
	Doing string `json:"doing"`
	// Done and Total count the files of a stage that has any.
	Done  int `json:"done,omitzero"`
	Total int `json:"total,omitzero"`
	// Ended is true in the last event, however the work went.
	Ended bool `json:"ended,omitzero"`
}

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
	// Note says which files an undo has left as they are, and where their earlier versions are.
	Note string `json:"note,omitzero"`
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
	UndoRewind  UndoKind = "rewind"
	UndoUndo    UndoKind = "undo"
)
