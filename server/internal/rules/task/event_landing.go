package task

import ext "lanehand/protocol-ext"

// Claimed begins the landing phase, in which only a Shift can change the task's state.
type Claimed struct {
	// Doing completes "T1 is".
	Doing string
	// In is the state that the task must be in.
	In ext.TaskState
}

func (c Claimed) apply(t *Task) error {
	t.Landing = c.Doing
	return t.require(c.In)
}

// Released ends the landing phase.
type Released struct{}

func (Released) apply(t *Task) error {
	t.Landing = ""
	return nil
}

// Standing is all of a task that depends on whether its work has landed.
type Standing struct {
	State    ext.TaskState `json:"state"`
	Detail   string        `json:"detail,omitzero"`
	Commit   string        `json:"commit,omitzero"`
	Branch   string        `json:"branch,omitzero"`
	Kept     bool          `json:"kept,omitzero"`
	Base     string        `json:"base,omitzero"`
	Head     string        `json:"head,omitzero"`
	Reviewed string        `json:"reviewed,omitzero"`
	Offers   int           `json:"offers,omitzero"`
	// Account is absent where it stays as it is.
	Account *Account `json:"account,omitzero"`
}

// Account is what History says of a task. Once that has landed, it describes what did.
type Account struct {
	Summary   string            `json:"summary,omitzero"`
	Changed   []string          `json:"changed,omitzero"`
	Tests     string            `json:"tests,omitzero"`
	TestState ext.EvidenceState `json:"testState,omitzero"`
}

// Standing returns the task's own.
func (t *Task) Standing() Standing {
	return Standing{
		State: t.State, Detail: t.Detail, Commit: t.Result.Commit, Branch: t.Result.Branch, Kept: t.Run.Kept,
		Base: t.Run.Base, Head: t.Run.Head, Reviewed: t.Run.Reviewed, Offers: t.Run.Offers,
		Account: &Account{t.Result.Summary, t.Result.Changed, t.Result.Tests, t.Result.TestState},
	}
}

// Shift is what a step of the journal does to a task: a landing, a commit of its agent's, or the undo of either.
type Shift struct {
	Task string   `json:"task"`
	From Standing `json:"from"`
	To   Standing `json:"to"`
	At   int64    `json:"at"`
	// Over are the tasks that were built on a commit which the step takes off the branch.
	Over []string `json:"over,omitzero"`
}

func (s Shift) apply(t *Task) error {
	err := t.require(s.From.State)
	t.State, t.Detail = s.To.State, s.To.Detail
	t.Result.Commit, t.Result.Branch = s.To.Commit, s.To.Branch
	t.Run.Kept = s.To.Kept
	t.Run.Base, t.Run.Head, t.Run.Reviewed = s.To.Base, s.To.Head, s.To.Reviewed
	t.Run.Offers = s.To.Offers
	if a := s.To.Account; a != nil {
		t.Result.Summary, t.Result.Changed = a.Summary, a.Changed
		t.Result.Tests, t.Result.TestState = a.Tests, a.TestState
	}
	if t.Closed() {
		t.Result.Finished = s.At
	}
	return err
}

// ByAgent reports whether the shift is a commit that the task's agent made while it worked.
func (s Shift) ByAgent() bool { return s.To.State == ext.TaskRunning }

// Back returns the shift that undoes s, for the task as it is now. It refuses if the task has gone another way since.
// After a commit of the agent's, the caller must put that commit's lines back between Base and Head.
func (s Shift) Back(t *Task) (Shift, error) {
	now := t.Standing()
	back := Shift{Task: t.ID, From: now, To: now}
	back.To.Commit, back.To.Branch = s.From.Commit, s.From.Branch
	if s.ByAgent() {
		if !t.Is(ext.TaskReview, ext.TaskDone, ext.TaskDismissed) {
			return back, ext.Errorf(ext.Conflict, "%s is %s; let it reach review, or dismiss it, first", t.ID, states[t.State])
		}
		if t.State == ext.TaskDone {
			back.To.State, back.To.Detail = ext.TaskReview, ""
		}
		if now.Kept {
			return back, ext.Errorf(ext.Conflict, "the rest of %s has been put in your files since; undo that first", t.ID)
		}
		return back, nil
	}
	if now.State != s.To.State {
		return back, ext.Errorf(ext.Conflict, "%s has gone on since, and is in the state %s", t.ID, t.State)
	}
	if now.Offers != s.To.Offers {
		return back, ext.Errorf(ext.Conflict, "%s has been reworked since; commit it again instead", t.ID)
	}
	back.To.State, back.To.Detail, back.To.Kept = s.From.State, s.From.Detail, s.From.Kept
	back.To.Account = s.From.Account
	if s.From.Offers != s.To.Offers {
		back.To.Base, back.To.Head = s.From.Base, s.From.Head
		back.To.Offers++
	}
	return back, nil
}
