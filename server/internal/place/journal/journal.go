// Package journal makes every change of ours to files, index and branch, as steps that survive a crash and can be undone.
//
// Git and the store cannot commit together, so a step stores its intent first, with all that it will do to tasks and
// reviews. Moving the branch is the point of no return. The step then concludes in one transaction, which is the only
// place where a task becomes done by landing, or stops being so.
package journal

import (
	"context"
	"errors"
	"slices"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/board"
	"lanehand/server/internal/storage/reviews"
	"lanehand/server/internal/storage/store"
	"lanehand/server/lock"
)

// Journal holds the steps of one repository.
type Journal struct {
	Store     *store.Store
	Board     *board.Keeper
	Checkouts *checkout.Set
	branches  lock.Set
}

// Step is one change, with all that is needed to complete it or take it back.
type Step struct {
	ID string `json:"id"`
	// Kind is absent from a step that is not the user's to undo, which is kept only until it is complete.
	Kind  ext.UndoKind `json:"kind"`
	Title string       `json:"title"`
	At    int64        `json:"at"`
	Root  string       `json:"root"`

	// Files and Index are in order, and may name a path more than once.
	Files []StoredMove `json:"files,omitzero"`
	Index []StoredMove `json:"index,omitzero"`
	Ref   *RefMove     `json:"ref,omitzero"`
	Tasks []task.Shift `json:"tasks,omitzero"`
	// Outside are those of the files that no commit is to hold. Programs write to ignored ones all the time, so such a file
	// that has changed since does not stand in the way of an undo. The undo's Note then says where its earlier version is.
	Outside []outsider `json:"outside,omitzero"`
	Note    string     `json:"note,omitzero"`
	// ByName marks changes that may well be the user's own, and are undone only by the step's id.
	ByName bool `json:"byName,omitzero"`

	// Review is the one whose lines the step moved, and Epoch that review's at the time.
	Review string `json:"review,omitzero"`
	Epoch  string `json:"epoch,omitzero"`
	Turn   int    `json:"turn,omitzero"`
	// Verdicts holds those that hunks had before.
	Verdicts map[int]ext.Verdict `json:"verdicts,omitzero"`
	// Closed are the reviews that the step finished. Reopened has the edition of each that it brought back.
	Closed   []reviews.Effect  `json:"closed,omitzero"`
	Reopened map[string]string `json:"reopened,omitzero"`

	// Said are the summaries that it gave its review, and Unsaid those that it took away.
	Said   []string `json:"said,omitzero"`
	Unsaid []string `json:"unsaid,omitzero"`

	// Undoes is the step that it takes back, and Rewinds are the turns' steps that a rewind does.
	Undoes  string   `json:"undoes,omitzero"`
	Rewinds []string `json:"rewinds,omitzero"`
	Undone  bool     `json:"undone,omitzero"`
	// Exchange is what it does to a conversation.
	Exchange *Exchange `json:"exchange,omitzero"`

	// Pending is true until all is written. Then is what reviews become at that moment, when the step also
	// becomes part of the earlier one that it Extends, if any.
	Pending bool             `json:"pending,omitzero"`
	Then    []reviews.Effect `json:"then,omitzero"`
	Extends string           `json:"extends,omitzero"`
}

// RefMove takes a branch from one commit to another.
type RefMove struct {
	Ref  string `json:"ref"`
	From string `json:"from"`
	To   string `json:"to"`
}

var steps = store.Table[Step]("step")

// HoldBranch waits until nothing else lands on a branch or is undone there. It is held across hooks and tests.
func (j *Journal) HoldBranch(ctx context.Context, ref string, progress *Progress) (release func(), err error) {
	return j.branches.Take(ctx, ref, func() { progress.Stage("waiting for another commit to the branch") })
}

// Get returns a step.
func (j *Journal) Get(id string) (Step, error) { return steps.Get(j.Store, id) }

// Steps lists those that are complete, newest first.
func (j *Journal) Steps() ([]Step, error) {
	all, err := steps.All(j.Store)
	slices.Reverse(all)
	return slices.DeleteFunc(all, func(s Step) bool { return s.Pending }), err
}

// View describes a step to clients.
func (s Step) View() ext.UndoStep {
	view := ext.UndoStep{ID: s.ID, Kind: s.Kind, Title: s.Title, Review: s.Review, Turn: s.Turn, At: s.At, Undone: s.Undone}
	view.Note = s.Note
	for _, move := range slices.Concat(s.Files, s.Index) {
		view.Paths = append(view.Paths, string(move.Path))
	}
	slices.Sort(view.Paths)
	view.Paths = slices.Compact(view.Paths)
	return view
}

// Concerns reports whether id is that of the step, or of a review or a task that it changed.
func (s Step) Concerns(id string) bool {
	return s.ID == id || s.Review == id || slices.ContainsFunc(s.Tasks, func(t task.Shift) bool { return t.Task == id })
}

// Forget removes the steps taken in a review that is being removed.
func Forget(tx *store.Tx, review string) error {
	later, err := steps.Since(tx, string(reviews.Records), review)
	for _, s := range later {
		if s.Review == review {
			err = errors.Join(err, steps.Delete(tx, s.ID))
		}
	}
	return err
}

// A step can be undone until it is both older than keptFor and not among the keptSteps latest.
const (
	keptSteps = 100
	keptFor   = 7 * 24 * time.Hour
)

// Prune removes old steps, and marks in used the blobs that the others need.
func Prune(tx *store.Tx, used map[string]bool) error {
	all, err := steps.All(tx)
	for i, s := range all {
		if i < len(all)-keptSteps && time.Since(time.UnixMilli(s.At)) > keptFor && !s.Pending {
			err = errors.Join(err, steps.Delete(tx, s.ID))
			continue
		}
		MarkUsed(slices.Concat(s.Files, s.Index), used)
		for _, effect := range slices.Concat(s.Closed, s.Then) {
			for _, file := range effect.Put {
				file.MarkUsed(used)
			}
		}
	}
	return err
}
