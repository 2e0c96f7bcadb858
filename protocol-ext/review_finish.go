package ext

// NewComment is feedback on a hunk, on lines of a file, or with neither on the whole change.
type NewComment struct {
	ID   string `json:"id"`
	Text string `json:"text"`
	// Comment names an unsent comment whose text is replaced.
	Comment string `json:"comment,omitzero"`
	Hunk    string `json:"hunk,omitzero"`
	Path    string `json:"path,omitzero"`
	// Line and EndLine count from 1 and include both ends.
	Line    int `json:"line,omitzero"`
	EndLine int `json:"endLine,omitzero"`
	// Side is the one that the lines are counted in; `current` if absent.
	Side Side `json:"side,omitzero"`
}

// CommentRef names a comment of a review.
type CommentRef struct {
	ID      string `json:"id"`
	Comment string `json:"comment"`
}

// Comment is feedback for the agent, with its reply.
type Comment struct {
	ID   string `json:"id"`
	Text string `json:"text"`
	Hunk string `json:"hunk,omitzero"`
	Path string `json:"path,omitzero"`
	// Line is where the comment belongs in the file as it is now.
	Line  int  `json:"line,omitzero"`
	Round int  `json:"round"`
	Sent  bool `json:"sent"`
	// By names the second agent whose finding this is. Such a comment is not sent by finishing.
	By string `json:"by,omitzero"`
	// Reply is Markdown.
	Reply   string         `json:"reply,omitzero"`
	Actions []ReviewAction `json:"actions"`
}

// Finish ends a round of review.
type Finish struct {
	ID string `json:"id"`
	// Revision is the one that the user saw. Finishing is refused, with code 4009, if it has moved.
	Revision int `json:"revision,omitzero"`
	// Message is the commit's. Without it, the commit mode says who writes one.
	Message string `json:"message,omitzero"`
	// Onto is the branch to commit a task on, from now on. One that is missing is made.
	Onto string `json:"onto,omitzero"`
	// Squash makes one commit of a goal's or a queue's tasks.
	Squash bool `json:"squash,omitzero"`
	// NoCommit leaves the result in the working tree.
	NoCommit bool `json:"noCommit,omitzero"`
	// WithMine also commits the user's uncommitted lines that the hunks rest on.
	WithMine bool `json:"withMine,omitzero"`
	// Hooked names the tree, as hooks changed it, that the user has seen and agrees to commit.
	Hooked string `json:"hooked,omitzero"`
	// Untested commits although tests fail.
	Untested bool `json:"untested,omitzero"`
	// NoBudget lets the tests take as long as they need.
	NoBudget bool `json:"noBudget,omitzero"`
	// Unreviewed says that the user commits without having looked, which the testing regimen may treat more strictly.
	Unreviewed bool `json:"unreviewed,omitzero"`
	// Feedback is sent to the agent as a comment on the whole change.
	Feedback string `json:"feedback,omitzero"`
}

// Finished says how finishing went.
type Finished struct {
	Outcome FinishOutcome `json:"outcome"`
	// Text says so in a sentence or two.
	Text   string `json:"text"`
	Commit string `json:"commit,omitzero"`
	// Branch is the one that has the commit, or would have it.
	Branch string `json:"branch,omitzero"`
	// Message is the commit's, or the one to confirm.
	Message string `json:"message,omitzero"`
	// Paths are the files that rest on the user's lines, or that hooks changed.
	Paths []string `json:"paths,omitzero"`
	// Output is what a failing hook or test printed.
	Output string `json:"output,omitzero"`
	// Patch is what hooks changed.
	Patch string    `json:"patch,omitzero"`
	Sent  *Accepted `json:"sent,omitzero"`
	Undo  string    `json:"undo,omitzero"`
	// Next holds the ways on from an outcome that left the review open.
	Next []FinishStep `json:"next"`
}

// FinishStep is a button: it calls `review/finish` with Finish. After `confirm`, put the edited message into it first.
type FinishStep struct {
	Label  string `json:"label"`
	Finish Finish `json:"finish"`
}

// FinishOutcome is what finishing did, or why it stopped.
type FinishOutcome string

const (
	// FinishCommitted made a commit, and closed the review.
	FinishCommitted FinishOutcome = "committed"
	// FinishKept closed the review without a commit.
	FinishKept FinishOutcome = "kept"
	// FinishSent gave the comments to the agent, for another round.
	FinishSent FinishOutcome = "sent"
	// FinishConfirm waits for the user to confirm or edit the message.
	FinishConfirm FinishOutcome = "confirm"
	// FinishOtherBranch stopped because the commit would go on a branch that the user is not on, and has not chosen.
	FinishOtherBranch FinishOutcome = "otherBranch"
	// FinishRestsOnYours stopped because hunks cannot be committed without the user's uncommitted lines.
	FinishRestsOnYours FinishOutcome = "restsOnYours"
	// FinishHookFailed stopped because a commit hook refused.
	FinishHookFailed FinishOutcome = "hookFailed"
	// FinishTestsFailed stopped because tests fail on what would be committed.
	FinishTestsFailed FinishOutcome = "testsFailed"
	// FinishTestsIncomplete stopped because the budget ran out before all the tests had run.
	FinishTestsIncomplete FinishOutcome = "testsIncomplete"
	// FinishHookChanged stopped because hooks changed what was reviewed.
	FinishHookChanged FinishOutcome = "hookChanged"
)
