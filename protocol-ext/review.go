package ext

var (
	// ReviewList lists the open reviews. It looks at the caller's checkout afresh, so call it when files have changed.
	ReviewList = method[None, Reviews]("review/list")
	// ReviewStart opens a review of whatever is uncommitted. From a session that has changes of its own, it returns that session's review.
	ReviewStart = method[NewReview, ReviewSummary]("review/start", RoleAgent)
	// ReviewMembers lists the reviews that a name stands for: those of a goal's or a queue's tasks in order, or else that one.
	ReviewMembers = method[TaskRef, []string]("review/members")
	// ReviewShow returns a review as the files are now.
	ReviewShow = method[ReviewQuery, Review]("review/show")
	// ReviewText returns one side of a file, for a diff editor whose right side is the file itself.
	ReviewText = method[SideRef, SideText]("review/text")
	// ReviewJudge sets the verdict of hunks. A rejected hunk leaves the file at once, and accepting it brings it back.
	ReviewJudge = method[Judgement, Judged]("review/judge")
	// ReviewEditBegin says that the file is about to be saved from within the review. What changes until `review/editEnd` becomes accepted hunks, marked as the user's.
	ReviewEditBegin = method[ReviewEdit, None]("review/editBegin")
	// ReviewEditEnd says that the file has been saved.
	ReviewEditEnd = method[ReviewFileRef, None]("review/editEnd")
	// ReviewComment adds feedback for the agent, or rewrites a comment that has not been sent.
	ReviewComment = method[NewComment, Comment]("review/comment")
	// ReviewUncomment deletes a comment that has not been sent.
	ReviewUncomment = method[CommentRef, None]("review/uncomment")
	// ReviewFinish ends a round: unsent comments go to the agent, and without any the hunks that are not rejected are committed.
	ReviewFinish = method[Finish, Finished]("review/finish")

	// ReviewChanged says that a review is new, has changed, or has no files any more.
	ReviewChanged = event[ReviewSummary]("reviewChanged")
)

// Reviews holds the reviews that have files.
type Reviews struct {
	Reviews []ReviewSummary `json:"reviews"`
	// Uncommitted is true when `review/start` has something to show.
	Uncommitted bool `json:"uncommitted"`
}

// NewReview asks for a review of uncommitted work.
type NewReview struct {
	// Session gets its comments. Without one they go to a new session.
	Session string `json:"session,omitzero"`
}

// ReviewQuery names a review, or one file of it.
type ReviewQuery struct {
	// ID is that of a session, or the one that `review/start` gave.
	ID string `json:"id"`
	// Path limits `files` to one.
	Path string `json:"path,omitzero"`
	// Whole unfolds the patches of generated and very large changes.
	Whole bool `json:"whole,omitzero"`
}

// ReviewSummary is a review without its files.
type ReviewSummary struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	// Session gets the comments.
	Session string `json:"session,omitzero"`
	// Root is the top of the checkout. Paths are relative to it, with forward slashes.
	Root string `json:"root"`
	// Revision moves when hunks come, go or change. A verdict does not move it.
	Revision int `json:"revision"`
	// Round counts the turns that changed something, from 1.
	Round     int `json:"round"`
	FileCount int `json:"fileCount"`
	Pending   int `json:"pending"`
	Accepted  int `json:"accepted"`
	Rejected  int `json:"rejected"`
	// Unsent counts the comments that finishing would send.
	Unsent int `json:"unsent"`
	// Busy is true while the agent works on the next round. The review is then as the last round left it, and takes no verdicts.
	Busy bool `json:"busy"`
	// Tests is absent until Lanehand has tested the change, or has begun to.
	Tests   *Evidence      `json:"tests,omitzero"`
	Actions []ReviewAction `json:"actions"`
}

// Review is verdicts and comments on one change's hunks.
type Review struct {
	ReviewSummary
	// Branch is the one that a commit would go on. It is absent for a detached HEAD, and if a group's tasks differ.
	Branch string `json:"branch,omitzero"`
	// Summary is the agent's last message or, for a task, its reports over all rounds.
	Summary  string       `json:"summary,omitzero"`
	Files    []ReviewFile `json:"files"`
	Comments []Comment    `json:"comments"`
	// Checks are what Lanehand found itself: test results, tests that were weakened, whether a fix holds.
	Checks []string `json:"checks"`
	// Skipped files changed too, but no snapshot holds them: they are never rejected or committed.
	Skipped []SkippedFile `json:"skipped"`
}

// SkippedFile is a path that a review leaves alone.
type SkippedFile struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// ReviewFile is one changed file.
type ReviewFile struct {
	Path   string     `json:"path"`
	Status FileStatus `json:"status"`
	// OldPath is where a renamed file was.
	OldPath string `json:"oldPath,omitzero"`
	// Binary is true when a text diff would show nothing useful: binary content or a symbolic link.
	Binary bool `json:"binary,omitzero"`
	// Outside is set for a file that is reviewed like any other, but is never part of the commit.
	Outside Outside `json:"outside,omitzero"`
	// Folded says why the hunks' patches are left out or cut short. `whole` in the query brings them.
	Folded string `json:"folded,omitzero"`
	// Exists is false when the file is not on disk now.
	Exists bool `json:"exists"`
	// Added and Removed count lines, in hunks that are not rejected.
	Added   int `json:"added"`
	Removed int `json:"removed"`
	// Notes say what a diff does not show, such as "line ends: LF to CRLF".
	Notes   []string       `json:"notes"`
	Hunks   []Hunk         `json:"hunks"`
	Actions []ReviewAction `json:"actions"`
}

// Outside says why a file is not the repository's to commit.
type Outside string

const (
	// OutsideIgnored is a file that git ignores. Its contents go into no prompt.
	OutsideIgnored Outside = "ignored"
	// OutsideNested is a file of a submodule, or of another repository within the checkout.
	OutsideNested Outside = "nested"
)

// FileStatus is what happened to a file.
type FileStatus string

// The states of a changed file.
const (
	FileAdded    FileStatus = "added"
	FileModified FileStatus = "modified"
	FileDeleted  FileStatus = "deleted"
	FileRenamed  FileStatus = "renamed"
)

// Hunk is one run of changed lines, or a change to a whole file.
type Hunk struct {
	// ID holds for as long as the hunk's lines do, and is never used again.
	ID string `json:"id"`
	// Patch is a unified hunk with context. A change that has no lines is one sentence.
	Patch   string  `json:"patch"`
	Verdict Verdict `json:"verdict"`
	// Base is its place in the base side, and Current in the file on disk, where a rejected hunk holds the old lines.
	Base    LineSpan `json:"base"`
	Current LineSpan `json:"current"`
	// Round is the one in which it last changed.
	Round int `json:"round"`
	// Yours marks an edit that the user made in the review.
	Yours bool `json:"yours,omitzero"`
	// Conflict marks lines that someone else changed after the agent. They cannot be rejected, only accepted or edited.
	Conflict bool `json:"conflict,omitzero"`
	HunkEvidence
	Actions []ReviewAction `json:"actions"`
}

// LineSpan is Count lines from Start, which counts from 1. An empty span lies just before line Start.
type LineSpan struct {
	Start int `json:"start"`
	Count int `json:"count"`
}

// Verdict is the user's decision on a hunk.
type Verdict string

// The verdicts. A hunk that is pending when its review is finished counts as accepted.
const (
	VerdictPending  Verdict = "pending"
	VerdictAccepted Verdict = "accepted"
	VerdictRejected Verdict = "rejected"
)

// ReviewAction is something that the user may do to a review, a file, a hunk or a comment now.
type ReviewAction string

const (
	// MayAccept is `review/judge` with `accepted`.
	MayAccept ReviewAction = "accept"
	// MayReject is `review/judge` with `rejected`.
	MayReject ReviewAction = "reject"
	// MayReset is `review/judge` with `pending`.
	MayReset ReviewAction = "reset"
	// MayComment is `review/comment`.
	MayComment ReviewAction = "comment"
	// MayEdit rewrites or deletes a comment.
	MayEdit ReviewAction = "edit"
	// MayCommit is `review/finish`, which will commit.
	MayCommit ReviewAction = "commit"
	// MayKeep is `review/finish` with `noCommit`.
	MayKeep ReviewAction = "keep"
	// MaySend is `review/finish`, which will send the comments.
	MaySend ReviewAction = "send"
	// MayTest is `review/test`. It is offered when the result is missing, incomplete, failed or out of date.
	MayTest ReviewAction = "test"
	// MayCover is `review/cover`.
	MayCover ReviewAction = "cover"
	// MayCompare shows a file against its side `lastRound`.
	MayCompare ReviewAction = "compare"
)

// ReviewFileRef names a file of a review.
type ReviewFileRef struct {
	ID   string `json:"id"`
	Path string `json:"path"`
}

// ReviewEdit is a save that is about to come. An editor shares one copy of a file between its own tab and the review's,
// so it says which of the unsaved edits were made where.
type ReviewEdit struct {
	ReviewFileRef
	// Stages are the copy's texts at each time that typing moved from one to the other, oldest first.
	Stages []EditStage `json:"stages,omitzero"`
	// Outside is true if the edits after the last stage were not made in the review.
	Outside bool `json:"outside,omitzero"`
}

// EditStage is a text, and whether the edits that led to it were made outside the review.
type EditStage struct {
	Text    string `json:"text"`
	Outside bool   `json:"outside,omitzero"`
}

// SideRef names a version of a file.
type SideRef struct {
	ReviewFileRef
	Side Side `json:"side"`
}

// Side is a version of a reviewed file.
type Side string

const (
	// SideBase is the file without any of the review's hunks. It holds everyone else's edits.
	SideBase Side = "base"
	// SideLastRound is the file before the latest round.
	SideLastRound Side = "lastRound"
	// SideCurrent is the file as the verdicts leave it.
	SideCurrent Side = "current"
)

// SideText is a side for display, without a byte order mark. It is empty where the file is absent.
type SideText struct {
	Text string `json:"text"`
}

// Judgement gives hunks a verdict. With neither Hunks nor Paths it is for all, and with Paths for all in those files.
// "All" passes over the user's own edits, and it revives rejected hunks only when there are no others.
type Judgement struct {
	ID      string   `json:"id"`
	Verdict Verdict  `json:"verdict"`
	Hunks   []string `json:"hunks,omitzero"`
	Paths   []string `json:"paths,omitzero"`
	// Revision is the one that the user saw. The verdict is refused, with code 4009, if it has moved.
	Revision int `json:"revision,omitzero"`
	// Comment, on a rejection, goes to the agent at once with any unsent comments.
	Comment string `json:"comment,omitzero"`
}

// Judged is the result of a verdict.
type Judged struct {
	Review ReviewSummary `json:"review"`
	// Hunks got the verdict.
	Hunks []string `json:"hunks"`
	// Conflicts were left as they are, since they hold someone else's lines.
	Conflicts []string `json:"conflicts"`
	// Undo names the step that takes a change to files back.
	Undo string `json:"undo,omitzero"`
	// Sent is the turn that the comment started.
	Sent *Accepted `json:"sent,omitzero"`
}

// ReviewID names the review.
func (r ReviewFileRef) ReviewID() string { return r.ID }

// ReviewID names the review.
func (r CommentRef) ReviewID() string { return r.ID }
