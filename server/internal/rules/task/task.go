// Package task holds the rules of the task board: what may start, what a task stands on, and what the user may do to it.
// It does no I/O and has no clock.
package task

import (
	"path/filepath"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/review"
)

// Task is a piece of work, as it is stored. It is a value: its slices are replaced, never written into.
type Task struct {
	ID string `json:"id"`
	// Number orders tasks by age.
	Number  int             `json:"number"`
	Prompt  string          `json:"prompt"`
	Options ext.TaskOptions `json:"options,omitzero"`
	Goal    string          `json:"goal,omitzero"`
	After   []string        `json:"after,omitzero"`
	// State changes only in Apply.
	State ext.TaskState `json:"state"`
	// Landing says what is being done to it in the landing phase. It is not stored, since no landing outlasts the daemon.
	Landing string `json:"-"`
	Detail  string `json:"detail,omitzero"`
	FiledBy string `json:"filedBy,omitzero"`
	Unseen  bool   `json:"unseen,omitzero"`
	// Tried names what the Manager has tried on it.
	Tried []string `json:"tried,omitzero"`

	Queue string `json:"queue,omitzero"`
	// Position orders the tasks of a queue.
	Position int `json:"position,omitzero"`
	// Wanted is true when the user has asked for it to run: it goes first, whether or not its queue advances.
	Wanted bool   `json:"wanted,omitzero"`
	Origin Origin `json:"origin,omitzero"`
	// Onto is the branch that the user has chosen for this very task.
	Onto string `json:"onto,omitzero"`
	// Issue is the one that it was imported from.
	Issue    ext.Issue `json:"issue,omitzero"`
	FollowUp FollowUp  `json:"followUp,omitzero"`
	// Guest is set on a worker, for its copy of another daemon's task.
	Guest *Guest `json:"guest,omitzero"`

	Run    Run            `json:"run,omitzero"`
	Result ext.TaskResult `json:"result,omitzero"`
}

// FollowUp is what a task is to put right on a pull request.
type FollowUp struct {
	// Pull is its address, and Keys name the checks and comments.
	Pull string   `json:"pull"`
	Keys []string `json:"keys"`
	// Unasked is true if a setting made the task.
	Unasked bool `json:"unasked,omitzero"`
}

// Origin is where a task was queued from, and where it lands.
type Origin struct {
	// Root is the user's checkout, and Folder the project's place in it, with forward slashes.
	Root   string `json:"root"`
	Folder string `json:"folder,omitzero"`
	// Ref is the branch's full name, or HEAD for a detached one.
	Ref string `json:"ref,omitzero"`
	// From is the one that it was queued from, while Ref is one that the user has chosen.
	From string `json:"from,omitzero"`
}

// Run is how far the work on a task has come.
type Run struct {
	Session string `json:"session,omitzero"`
	// Started is when it first ran, in Unix milliseconds.
	Started int64 `json:"started,omitzero"`
	// Ended is when it last stopped running. Stopped is true if it is failed because the user stopped it.
	Ended   int64 `json:"ended,omitzero"`
	Stopped bool  `json:"stopped,omitzero"`
	// Order is its place among all tasks that have begun. A task only ever stands on those before it.
	Order int  `json:"order,omitzero"`
	Here  bool `json:"here,omitzero"`
	// Base and Head are commits, and its change is the one between them. Stack names the tasks whose changes Base holds.
	Base  string   `json:"base,omitzero"`
	Head  string   `json:"head,omitzero"`
	Stack []string `json:"stack,omitzero"`
	// Beside is the rest of its change, which no commit holds.
	Beside []Beside `json:"beside,omitzero"`
	// Worktree names the one that it last worked in.
	Worktree string `json:"worktree,omitzero"`
	// Errand is set while it runs on a worker.
	Errand *Errand `json:"errand,omitzero"`
	// Offered is true from when Head goes to review until the agent has it back.
	Offered bool `json:"offered,omitzero"`
	// Offers counts how often it has gone to review with new work. LeftOut goes with the latest, and so does
	// Replies, which is the last report with the replies to comments, unless the summary says the same.
	Offers  int      `json:"offers,omitzero"`
	Replies string   `json:"replies,omitzero"`
	LeftOut []string `json:"leftOut,omitzero"`
	// Reviewed is a commit of Head as its review left it, if that differs. It is kept for when the review has been put away.
	Reviewed string `json:"reviewed,omitzero"`
	// Conflicts are the files that were handed to the agent with conflict markers.
	Conflicts []string `json:"conflicts,omitzero"`
	// Prompt is on its way to the agent as turn number Turn, or being worked on.
	Prompt string `json:"prompt,omitzero"`
	Turn   int    `json:"turn,omitzero"`
	// Briefed is true once its session has been given the prompt.
	Briefed bool `json:"briefed,omitzero"`
	// Messages go to the agent when it next runs.
	Messages []string `json:"messages,omitzero"`
	// Reported and Asked hold what the agent has said through its tools in this turn.
	Reported string `json:"reported,omitzero"`
	Asked    string `json:"asked,omitzero"`
	Plan     string `json:"plan,omitzero"`
	Approved bool   `json:"approved,omitzero"`
	// Waived is true when the user has said to take the work to review as it is.
	Waived bool `json:"waived,omitzero"`
	// Blocked is true if Reported says why the agent cannot do the task.
	Blocked bool `json:"blocked,omitzero"`
	// Evidence is the key of the result that its work went to review with.
	Evidence string `json:"evidence,omitzero"`
	// Findings are a second agent's. Advised is true once some have gone back to the task's own.
	Findings []Finding `json:"findings,omitzero"`
	Advised  bool      `json:"advised,omitzero"`
	// Needed are the tasks that it was built on, and that have been dismissed since.
	Needed []string `json:"needed,omitzero"`
	// Due is true while the task is in review only until it has landed by itself.
	Due bool `json:"due,omitzero"`
	// Kept is true if its review ended without a commit.
	Kept bool `json:"kept,omitzero"`
	// Epoch is, for a task in the user's checkout, that of the review which holds its lines.
	Epoch string `json:"epoch,omitzero"`
	// Question is what a waiting task waits for.
	Question *Question `json:"question,omitzero"`
	Notes    []string  `json:"notes,omitzero"`
}

// Beside is a review.Beside as it is stored. Name is its path in Go's quotes, since that may hold any bytes.
type Beside struct {
	Name    string         `json:"name"`
	Outside ext.Outside    `json:"outside"`
	Before  review.Version `json:"before,omitzero"`
	After   review.Version `json:"after,omitzero"`
}

// Finding is a problem that a second agent sees in a task's change.
type Finding struct {
	By   string `json:"by"`
	Path string `json:"path"`
	Line int    `json:"line"`
	Text string `json:"text"`
}

// Question is a task's question for the user.
type Question struct {
	ID   string           `json:"id"`
	Kind ext.QuestionKind `json:"kind"`
	Text string           `json:"text"`
}

// Goal is a named group of tasks.
type Goal struct {
	ID          string `json:"id"`
	Title       string `json:"title"`
	Description string `json:"description,omitzero"`
	Later       bool   `json:"later,omitzero"`
	Branch      string `json:"branch,omitzero"`
	// TypedIn is the task whose document has made it, until the goal itself is changed.
	TypedIn string `json:"typedIn,omitzero"`
}

// Queue is an ordered lane.
type Queue struct {
	ID      string `json:"id"`
	Agent   string `json:"agent,omitzero"`
	Manual  bool   `json:"manual,omitzero"`
	Here    bool   `json:"here,omitzero"`
	Managed bool   `json:"managed,omitzero"`
	Branch  string `json:"branch,omitzero"`
	Paused  bool   `json:"paused,omitzero"`
	// Worker names the machine that it runs on, or is "" for this one.
	Worker string `json:"worker,omitzero"`
	// Why explains a pause that the user did not ask for, and Resumes is when that ends, in Unix milliseconds.
	Why     string `json:"why,omitzero"`
	Resumes int64  `json:"resumes,omitzero"`
	// Limited counts the usage limits met in a row.
	Limited int `json:"limited,omitzero"`
	// Heeded is the end of the last limit that it was paused for. Once the user has resumed it, that one holds it no more.
	Heeded int64 `json:"heeded,omitzero"`
	// Session is the last one that it used.
	Session string `json:"session,omitzero"`
}

const titleRunes = 100

// Title is the prompt's first line, without the mark of a Markdown heading.
func (t *Task) Title() string {
	line, _, _ := strings.Cut(strings.TrimSpace(t.Prompt), "\n")
	if rest := strings.TrimLeft(line, "#"); strings.HasPrefix(rest, " ") {
		line = rest
	}
	line, runes := strings.TrimSpace(line), 0
	for at := range line {
		if runes++; runes > titleRunes {
			return line[:at] + "…"
		}
	}
	return line
}

// Is reports whether the task is in one of the states.
func (t *Task) Is(states ...ext.TaskState) bool { return slices.Contains(states, t.State) }

// Closed reports whether the task is in History.
func (t *Task) Closed() bool { return t.State == ext.TaskDone || t.State == ext.TaskDismissed }

// Planning reports whether the task's next step is to write a plan.
func (t *Task) Planning() bool { return t.Options.Mode == ext.ModePlan && !t.Run.Approved }

// Mode is the mode that its agent works in now.
func (t *Task) Mode() ext.Mode {
	if t.Options.Mode == ext.ModePlan && t.Run.Approved {
		return ext.ModeAuto
	}
	return WithDefaults(t.Options).Mode
}

// HasChange reports whether the task has work in a worktree that has not landed.
func (t *Task) HasChange() bool { return t.Run.Head != t.Run.Base && !t.Closed() }

// Review is the id of the review that holds the task's change. In the user's own checkout that is its session's.
func (t *Task) Review() string {
	if t.Run.Here && t.Run.Session != "" {
		return t.Run.Session
	}
	return t.ID
}

// NeedsReview reports whether the task waits for the user in any commit mode, since its prompt is somebody else's text.
func (t *Task) NeedsReview() bool { return t.FollowUp.Pull != "" }

// Pin is the name under which git keeps the task's work.
func (t *Task) Pin() string { return "tasks/" + t.ID }

// Reuses reports whether the task goes on in its queue's last session.
func (t *Task) Reuses() bool {
	return t.Options.Context == ext.ContextReuse || t.Options.Context == ext.ContextCompact
}

// Idle reports whether the task is in review although its agent has changed nothing.
func (t *Task) Idle() bool { return t.State == ext.TaskReview && len(t.Result.Changed) == 0 }

// Sum adds a report to the task's summary, which thus describes all of its rounds.
func (t *Task) Sum(report string) {
	if !strings.Contains(t.Result.Summary, report) {
		t.Result.Summary = strings.TrimSpace(t.Result.Summary + "\n\n" + report)
	}
}

// BuiltOnDismissed warns of dismissed tasks that this one was built on.
func (t *Task) BuiltOnDismissed() []string {
	if len(t.Run.Needed) == 0 {
		return nil
	}
	return []string{"It was built on " + strings.Join(t.Run.Needed, ", ") +
		", which you dismissed. See that it needs none of that work, and has not brought it back."}
}

// Section is the part of the board that shows the task.
func (t *Task) Section() ext.Section {
	switch {
	case t.Closed():
		return ext.SectionHistory
	case t.State == ext.TaskReview:
		return ext.SectionReview
	case t.State == ext.TaskDraft && t.Unseen:
		return ext.SectionIncoming
	case t.Is(ext.TaskDraft, ext.TaskReady):
		return ext.SectionPlan
	default:
		return ext.SectionExecute
	}
}

var actionsByState = map[ext.TaskState][]ext.TaskAction{
	ext.TaskDraft:     {ext.DoEdit, ext.DoReady, ext.DoQueue, ext.DoDismiss},
	ext.TaskReady:     {ext.DoEdit, ext.DoDraft, ext.DoQueue, ext.DoDismiss},
	ext.TaskQueued:    {ext.DoEdit, ext.DoStart, ext.DoQueue, ext.DoDraft, ext.DoReady, ext.DoMessage, ext.DoDismiss},
	ext.TaskRunning:   {ext.DoMessage, ext.DoCancel, ext.DoOpen},
	ext.TaskWaiting:   {ext.DoMessage, ext.DoCancel, ext.DoOpen, ext.DoDismiss},
	ext.TaskReview:    {ext.DoReview, ext.DoCommit, ext.DoMessage, ext.DoOpen, ext.DoDismiss},
	ext.TaskFailed:    {ext.DoEdit, ext.DoRetry, ext.DoQueue, ext.DoMessage, ext.DoOpen, ext.DoDismiss},
	ext.TaskDismissed: {ext.DoDraft},
}

// Actions are what the user may do to the task now. The caller must not change the result.
func (t *Task) Actions() []ext.TaskAction {
	if t.Landing != "" {
		return nil
	}
	actions := actionsByState[t.State]
	if t.Section() == ext.SectionIncoming {
		return append([]ext.TaskAction{ext.DoSeen}, actions...)
	}
	return actions
}

// Allows reports whether an action is one of Actions.
func (t *Task) Allows(action ext.TaskAction) bool { return slices.Contains(t.Actions(), action) }

// Dir is the project's folder in the user's checkout.
func (o Origin) Dir() string { return filepath.Join(o.Root, o.Folder) }

// Branch is the short name of Ref, or "" for a detached HEAD.
func (o Origin) Branch() string {
	if name, ok := strings.CutPrefix(o.Ref, BranchPrefix); ok {
		return name
	}
	return ""
}

// Resumed is the queue without its pause.
func (q Queue) Resumed() Queue {
	q.Paused, q.Why, q.Resumes = false, "", 0
	return q
}

// AtLimit reports whether the queue is paused for a usage limit.
func (q Queue) AtLimit() bool { return q.Paused && q.Why != "" && q.Limited > 0 }

// Note adds to what the user is told about the run, leaving out what they have been.
func (t *Task) Note(notes ...string) { t.Run.Notes = union(t.Run.Notes, notes) }

// FollowsGoal reports whether an action on the task's goal is done to the task too.
func (t *Task) FollowsGoal(action ext.TaskAction) bool {
	switch action {
	case ext.DoReady:
		return t.State == ext.TaskDraft && !t.Unseen
	case ext.DoQueue:
		return t.Section() == ext.SectionPlan
	case ext.DoCommit:
		return t.State == ext.TaskReview
	default:
		return (action == ext.DoDraft && t.Is(ext.TaskReady, ext.TaskQueued)) || (action == ext.DoDismiss && t.Section() == ext.SectionPlan)
	}
}

// IsOurs reports whether a path, with forward slashes, is one of Lanehand's own files in a project.
func IsOurs(path string) bool { return strings.Contains("/"+path, "/.lanehand/") }
