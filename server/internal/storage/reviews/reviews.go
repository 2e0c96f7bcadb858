// Package reviews is how reviews are stored: by the code that keeps them, and by the journal's steps.
package reviews

import (
	"errors"
	"strconv"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/store"
)

// Source is where a review's lines come from.
type Source string

const (
	// Turns are those of a session that we drive.
	Turns Source = "turns"
	// Terminal is the one long turn of a session in its agent's own interface.
	Terminal Source = "terminal"
	// Uncommitted is all that differs from HEAD in a checkout.
	Uncommitted Source = "uncommitted"
	// Offer is the work of a task that ran in a worktree.
	Offer Source = "offer"
)

// Record is a review without its files.
type Record struct {
	ID     string `json:"id"`
	Source Source `json:"source"`
	Root   string `json:"root"`
	// Dir is the folder whose settings apply, and that a new session gets.
	Dir     string `json:"dir"`
	Title   string `json:"title"`
	Session string `json:"session,omitzero"`
	// Desk is, for an offer, the one that the review last took in.
	Desk *Desk `json:"desk,omitzero"`
	// Epoch changes each time the review is finished.
	Epoch    string         `json:"epoch,omitzero"`
	Revision int            `json:"revision"`
	Hunks    review.Counter `json:"hunks"`
	// Waiting counts the files that hold lines of the change.
	Waiting int `json:"waiting"`
	// Head is the commit that the checkout was on when we last looked.
	Head string `json:"head,omitzero"`
	// Mark differs whenever the review's lines do. Checked is the mark that they had when Checks were last made.
	Mark    string `json:"mark,omitzero"`
	Checked string `json:"checked,omitzero"`
	// Tested is never edited, only replaced.
	Tested *Tested `json:"tested,omitzero"`
	// Checks has what Lanehand's own checks found, by their kind.
	Checks      map[string][]string `json:"checks,omitzero"`
	Summaries   []string            `json:"summaries,omitzero"`
	Comments    []Comment           `json:"comments,omitzero"`
	LastComment int                 `json:"lastComment,omitzero"`
	Skipped     map[string]git.Skip `json:"skipped,omitzero"`
}

// Tested points to the result of a review's tests.
type Tested struct {
	// Key is "" while they are due.
	Key string `json:"key"`
	// Mark is the review's when they ran, and Tree what the user's checkout held, if they ran there.
	Mark string `json:"mark,omitzero"`
	Tree string `json:"tree,omitzero"`
}

// Desk is the version of a task's work that its review shows. It is never edited, only replaced.
type Desk struct {
	Base   string `json:"base"`
	Head   string `json:"head"`
	Offers int    `json:"offers,omitzero"`
	// Offered has the digest, in Head, of each file on the desk.
	Offered map[store.Name]string `json:"offered"`
	// Meanwhile has the files that the reviewer has edited while the agent had the task, as they were before that.
	Meanwhile map[store.Name][]byte `json:"meanwhile,omitzero"`
}

// Comment is feedback for the agent.
type Comment struct {
	ID    string     `json:"id"`
	Text  string     `json:"text"`
	Round int        `json:"round"`
	Hunk  string     `json:"hunk,omitzero"`
	Path  store.Name `json:"path,omitzero"`
	Line  int        `json:"line,omitzero"`
	// Code is what the comment is about, as it was then.
	Code string `json:"code,omitzero"`
	// Around is its anchor. Schema version 1 had none.
	Around []string `json:"around,omitzero"`
	// By names the second agent whose finding it is. Such a comment is only for the user to read.
	By string `json:"by,omitzero"`
	// Sent is the turn that is to answer it.
	Sent  *ext.Accepted `json:"sent,omitzero"`
	Reply string        `json:"reply,omitzero"`
}

// File is one path under review.
type File struct {
	Path store.Name `json:"path"`
	// Blob holds the encoded review.File, and Sides the contents that its lines come from. Blob is empty until they are
	// stored. Schema version 1 had no sides, and kept the lines in the blob.
	Blob    string           `json:"blob"`
	Sides   []review.Version `json:"sides,omitzero"`
	Letters string           `json:"verdicts"`
	Outside ext.Outside      `json:"outside,omitzero"`
	// From is the path that the file was renamed from.
	From store.Name `json:"from,omitzero"`
	// Own is set when the agent has committed the file itself.
	Own *Commits `json:"own,omitzero"`
}

// MarkUsed marks the blobs that the file needs.
func (f File) MarkUsed(used map[string]bool) {
	used[f.Blob] = true
	for _, side := range f.Sides {
		used[side.Blob] = true
	}
}

// Commits are those after From, up to To.
type Commits struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// The tables. A file's id starts with its review's, and a slash.
var (
	Records = store.Table[Record]("review")
	Files   = store.Table[File]("reviewFile")
)

// Effect is what turns a stored review into its next version.
type Effect struct {
	Record Record       `json:"change"`
	Put    []File       `json:"put,omitzero"`
	Delete []store.Name `json:"delete,omitzero"`
	// Gone removes the record.
	Gone bool `json:"gone,omitzero"`
}

// Write stores the effect. The blobs that it names must be stored already.
func (e Effect) Write(tx *store.Tx) (err error) {
	id := e.Record.ID
	key := func(path store.Name) string { return id + "/" + strconv.Quote(string(path)) }
	for _, file := range e.Put {
		err = errors.Join(err, Files.Put(tx, key(file.Path), file))
	}
	for _, path := range e.Delete {
		err = errors.Join(err, Files.Delete(tx, key(path)))
	}
	if e.Gone {
		return errors.Join(err, Records.Delete(tx, id))
	}
	return errors.Join(err, Records.Put(tx, id, e.Record))
}
