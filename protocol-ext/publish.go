package ext

var (
	// PublishPreview says what `publish` would push, and what its pull request would say. It changes nothing.
	PublishPreview = method[Publication, Preview]("publish/preview")
	// Publish pushes one branch, and opens or updates its pull request.
	Publish = method[Publication, Published]("publish")
	// PullList asks the forge about the pull requests of published branches, and returns them.
	PullList = method[None, []Pull]("pull/list")
	// PullGet asks the forge about the pull request of one branch or goal, and returns it.
	PullGet = method[PullRef, Pull]("pull/get")
	// PullFix queues a task on a pull request's branch, for its failed checks and the comments that have had none.
	PullFix = method[PullRef, Task]("pull/fix")
	// PullSeen takes a pull request's failed checks and comments as dealt with.
	PullSeen = method[PullRef, Pull]("pull/seen")
	// IssueList returns the forge's open issues, newest first.
	IssueList = method[None, []Issue]("issue/list")
	// IssueImport makes a draft of each issue that has no task yet, and returns the tasks of all.
	IssueImport = method[Import, []Task]("issue/import")
	// ForgeToken keeps a token for the repository's forge in the system keychain, or removes it for "".
	ForgeToken = method[Token, Notice]("forge/token")
	// BranchList returns the names of the local branches, latest first.
	BranchList = method[None, []string]("branch/list")
)

// PullRef names a pull request by its branch, its goal or its number. "" stands for the branch that is checked out.
type PullRef struct {
	Target string `json:"target,omitzero"`
}

// Publication says what to publish.
type Publication struct {
	PullRef
	// Base is the branch to merge into. It is the remote's default one if absent.
	Base  string `json:"base,omitzero"`
	Title string `json:"title,omitzero"`
	// Draft applies to a pull request that is being opened.
	Draft bool `json:"draft,omitzero"`
	// PushOnly leaves the forge out. New opens another pull request after one has been closed or merged.
	PushOnly bool `json:"pushOnly,omitzero"`
	New      bool `json:"new,omitzero"`
	// Version is that of the preview which the user has seen. If more would be pushed or replaced now, the request is refused.
	Version string `json:"version,omitzero"`
}

// Preview is what publishing would do.
type Preview struct {
	Branch string `json:"branch"`
	// Text says it in a sentence or two.
	Text string `json:"text"`
	// Commits are those that the remote does not have on that branch or its base, oldest first.
	Commits []Commit `json:"commits"`
	// Title and Body are the pull request's. They are absent if there is only a push.
	Title string `json:"title,omitzero"`
	Body  string `json:"body,omitzero"`
	// Opens is true if the pull request would be a new one.
	Opens   bool     `json:"opens,omitzero"`
	Notes   []string `json:"notes"`
	Version string   `json:"version"`
}

// Commit is one of git's.
type Commit struct {
	ID      string `json:"id"`
	Subject string `json:"subject"`
	Author  string `json:"author"`
}

// Published is what publishing has done.
type Published struct {
	Branch string `json:"branch"`
	// URL is the pull request's, or "" if there was only a push.
	URL    string `json:"url"`
	Commit string `json:"commit"`
	Text   string `json:"text"`
}

// Pull is a pull request, as the forge last described it.
type Pull struct {
	Branch string    `json:"branch"`
	Number int       `json:"number"`
	URL    string    `json:"url"`
	Title  string    `json:"title"`
	State  PullState `json:"state"`
	// Text sums up its checks and reviews, and what is being done about them. Command is the next step, if that is the user's.
	Text    string `json:"text"`
	Command string `json:"command,omitzero"`
	// Commit is the one that its checks are for.
	Commit  string      `json:"commit"`
	Checks  []PullCheck `json:"checks"`
	Remarks []Remark    `json:"remarks"`
	// Asked is when the forge last answered, and Ended when it was first seen closed or merged, in Unix milliseconds.
	Asked   int64        `json:"asked"`
	Ended   int64        `json:"ended,omitzero"`
	Actions []PullAction `json:"actions"`
}

// PullState is how far a pull request has come.
type PullState string

// The states of a pull request.
const (
	PullOpen   PullState = "open"
	PullMerged PullState = "merged"
	PullClosed PullState = "closed"
)

// PullAction is something that the user may do about a pull request now.
type PullAction string

const (
	// PullMayPublish is `publish`: the branch has commits that the pull request lacks.
	PullMayPublish PullAction = "publish"
	// PullMayFix is `pull/fix`, and goes with `pull/seen`.
	PullMayFix PullAction = "fix"
)

// PullCheck is the forge's verdict on a commit.
type PullCheck struct {
	Name  string     `json:"name"`
	State CheckState `json:"state"`
	Text  string     `json:"text,omitzero"`
	URL   string     `json:"url,omitzero"`
	// Job names its log, if the forge keeps one.
	Job int64 `json:"job,omitzero"`
}

// CheckState is how a check has gone.
type CheckState string

// The states of a check. One that was cancelled, or that may fail, counts as skipped.
const (
	CheckPending CheckState = "pending"
	CheckPassed  CheckState = "passed"
	CheckFailed  CheckState = "failed"
	CheckSkipped CheckState = "skipped"
)

// Remark is a comment or a review on the forge. Resolved ones are left out.
type Remark struct {
	ID     string `json:"id"`
	Author string `json:"author"`
	// Writer is true if the author may write to the repository. Nobody else's remark becomes work.
	Writer bool `json:"writer"`
	// Approves and Objects mark a review that approves, or that asks for changes.
	Approves bool   `json:"approves,omitzero"`
	Objects  bool   `json:"objects,omitzero"`
	Path     string `json:"path,omitzero"`
	Line     int    `json:"line,omitzero"`
	Text     string `json:"text"`
}

// Issue is one on the forge.
type Issue struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
	Title  string `json:"title,omitzero"`
	Author string `json:"author,omitzero"`
	// Task is the one that has been made of it.
	Task string `json:"task,omitzero"`
}

// Import names issues by number or address.
type Import struct {
	Issues []string `json:"issues"`
	// Goal is as in NewTask.
	Goal string `json:"goal,omitzero"`
}

// Token is a secret.
type Token struct {
	Token string `json:"token"`
}
