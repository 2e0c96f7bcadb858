package ext

var (
	// GetStatus returns all that needs the user, what runs, and what has ended since they last looked.
	GetStatus = method[StatusQuery, Status]("status")
	// Presence says whether an editor's window has the focus. While none has, notices go to the desktop and beyond.
	Presence = method[Switch, None]("presence")
)

// StatusQuery says what counts as news.
type StatusQuery struct {
	// Look marks what has ended as seen.
	Look bool `json:"look,omitzero"`
	// Since replaces the time of the last look, in Unix milliseconds.
	Since *int64 `json:"since,omitzero"`
}

// Status is a repository at a glance.
type Status struct {
	// NeedsYou has the most pressing first, and Ended the latest.
	NeedsYou []StatusItem `json:"needsYou"`
	Running  []StatusItem `json:"running"`
	Ended    []StatusItem `json:"ended"`
	// MoreEnded counts those that are left out of a long list. Queued counts the tasks that wait their turn.
	MoreEnded int `json:"moreEnded,omitzero"`
	Queued    int `json:"queued"`
	// Since is when the user last looked, in Unix milliseconds.
	Since    int64     `json:"since"`
	Accounts []Account `json:"accounts"`
	// Usage is that of the tasks and conversations in the three lists.
	Usage Usage `json:"usage"`
}

// StatusItem is one thing in a status.
type StatusItem struct {
	// ID is that of a task, a conversation or a queue, of a question that has none of those, or a pull request's, as in #12.
	ID    string     `json:"id"`
	Kind  StatusKind `json:"kind"`
	Title string     `json:"title"`
	// Task and Session are those that it is about. Question is the one that waits.
	Task     string `json:"task,omitzero"`
	Session  string `json:"session,omitzero"`
	Question string `json:"question,omitzero"`
	// Pull is the pull request that it is about.
	Pull *Pull `json:"pull,omitzero"`
	// Summary is the agent's account of its work.
	Summary string    `json:"summary,omitzero"`
	Tests   *Evidence `json:"tests,omitzero"`
	// Cause is why it needs the user, or for work that runs its latest step.
	Cause string `json:"cause,omitzero"`
	// Command deals with it.
	Command string `json:"command,omitzero"`
}

// StatusKind says why an item is in a status.
type StatusKind string

// The kinds of item. The first seven need the user, in this order.
const (
	StatusQuestion    StatusKind = "question"
	StatusInterrupted StatusKind = "interrupted"
	StatusFailed      StatusKind = "failed"
	StatusStalled     StatusKind = "stalled"
	StatusReview      StatusKind = "review"
	StatusPull        StatusKind = "pull"
	StatusIncoming    StatusKind = "incoming"
	StatusRunning     StatusKind = "running"
	StatusPaused      StatusKind = "paused"
	StatusPublished   StatusKind = "published"
	StatusMerged      StatusKind = "merged"
	StatusClosed      StatusKind = "closed"
	StatusDone        StatusKind = "done"
	StatusDismissed   StatusKind = "dismissed"
)
