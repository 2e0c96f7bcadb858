package ext

var (
	// TaskAdd creates a task: a draft, unless it is ready or has a queue.
	TaskAdd = method[NewTask, Task]("task/add")
	// TaskAddEach creates a task of each item, if the prompt is a Markdown list, and otherwise one task. It creates all or none.
	TaskAddEach = method[NewTask, []Task]("task/addEach")
	// TaskList lists tasks: those of a queue in its order, finished ones newest first, and otherwise oldest first.
	TaskList = method[TaskQuery, TaskPage]("task/list")
	// TaskGet returns one task, with its texts.
	TaskGet = method[TaskRef, TaskDetail]("task/get")
	// TaskChoose returns the modes and contexts that a task can run in, and those that it has.
	TaskChoose = method[TaskRef, TaskChoices]("task/choices")
	// TaskUpdate changes a task.
	TaskUpdate = method[TaskChanges, Task]("task/update")
	// TaskDo does one of a task's `actions`, other than edit, review and open, which a client does itself.
	TaskDo = method[TaskCommand, []Task]("task/do")
	// TaskCommit lands a task without review. It is `review/finish` for the task's id.
	TaskCommit = method[TaskRef, Finished]("task/commit")
	// TaskOpen returns a folder that holds a task's work, to try it out.
	TaskOpen = method[TaskRef, Folder]("task/open")
	// TaskWait returns when none of the tasks can go on without the user.
	TaskWait = method[TaskRefs, []Task]("task/wait")
	// TaskDocument returns a task or its plan as a Markdown document. With no id, it is the form for a new task.
	TaskDocument = method[DocumentRef, TaskText]("task/document")
	// TaskSave stores an edited document, and with no id creates a draft. It is refused, with code 4009, if the task has changed since.
	TaskSave = method[TaskText, TaskText]("task/save")

	// TaskReport ends the calling session's task, with a summary.
	TaskReport = method[AgentReport, None]("task/report", RoleAgent)
	// TaskAsk ends the calling session's turn with a question for the user.
	TaskAsk = method[AgentNote, None]("task/ask", RoleAgent)
	// TaskFile files a problem that an agent found on the way, as a draft in Incoming.
	TaskFile = method[AgentNote, Task]("task/file", RoleAgent)
)

// TaskRef names a task.
type TaskRef struct {
	ID string `json:"id"`
}

// Folder is a folder on disk.
type Folder struct {
	Dir string `json:"dir"`
	// Notes say where to find any edits that the folder held from an earlier time.
	Notes []string `json:"notes,omitzero"`
}

// TaskRefs names tasks. A goal or a queue stands for those of its tasks that are neither drafts nor finished.
type TaskRefs struct {
	IDs []string `json:"ids"`
}

// AgentReport ends a task's turn.
type AgentReport struct {
	Text string `json:"text"`
	// Outcome is `done` if absent.
	Outcome TaskOutcome `json:"outcome,omitzero"`
}

// TaskOutcome is how a task has gone, in its agent's words.
type TaskOutcome string

const (
	// OutcomeDone has the task tested, and taken to review.
	OutcomeDone TaskOutcome = "done"
	// OutcomeBlocked has the task wait for the user, which holds up those that come after it.
	OutcomeBlocked TaskOutcome = "blocked"
)

// AgentNote is what an agent says through a task tool.
type AgentNote struct {
	Text string `json:"text"`
}

// Task is a piece of work.
type Task struct {
	ID    string    `json:"id"`
	Title string    `json:"title"`
	State TaskState `json:"state"`
	// Detail explains the state: what it is doing, what it waits for, or why it failed.
	Detail string `json:"detail,omitzero"`
	// Blocked is true for a queued task that cannot start until the user does something.
	Blocked bool   `json:"blocked,omitzero"`
	Goal    string `json:"goal,omitzero"`
	Queue   string `json:"queue,omitzero"`
	// Branch is the one that it is committed on, once that is known. Chosen is true if the user has named it.
	Branch string `json:"branch,omitzero"`
	Chosen bool   `json:"chosen,omitzero"`
	// After are the tasks that must reach review first.
	After   []string `json:"after,omitzero"`
	Session string   `json:"session,omitzero"`
	// Incoming marks a draft that an agent filed and the user has not seen.
	Incoming bool `json:"incoming,omitzero"`
	// Result is there once the agent has worked on it.
	Result  *TaskResult  `json:"result,omitzero"`
	Actions []TaskAction `json:"actions"`
	// Servers are those that its agent has running.
	Servers []Server `json:"servers,omitzero"`
	// Made says that the request which returns the task has made its branch.
	Made string `json:"made,omitzero"`
}

// TaskResult is what has come of a task.
type TaskResult struct {
	Summary string `json:"summary,omitzero"`
	// Tests words the results of the tests that Lanehand ran, or says "not tested". For a task in review they are those
	// of its review as it is now, and for one that has landed those of its commit. TestState sums them up.
	Tests     string        `json:"tests,omitzero"`
	TestState EvidenceState `json:"testState,omitzero"`
	// Flags name the tests that the change deleted, skipped or weakened.
	Flags []string `json:"flags,omitzero"`
	// Changed are the paths of its change.
	Changed []string `json:"changed,omitzero"`
	Commit  string   `json:"commit,omitzero"`
	// Branch is the one that Commit was made on.
	Branch string `json:"branch,omitzero"`
	// Milliseconds is the time that it has run, and Finished when it ended, in Unix milliseconds.
	Milliseconds int64 `json:"milliseconds,omitzero"`
	Finished     int64 `json:"finished,omitzero"`
	Usage        Usage `json:"usage,omitzero"`
}

// TaskDetail is a task with all that was said about it.
type TaskDetail struct {
	Task
	TaskOptions
	Prompt string `json:"prompt"`
	Plan   string `json:"plan,omitzero"`
	// FiledBy is the task or session whose agent filed it.
	FiledBy string `json:"filedBy,omitzero"`
	// Link is the address of the issue that it was imported from, or of the pull request that it follows up.
	Link string `json:"link,omitzero"`
	// Notes are what Lanehand has to say about the run, such as uncommitted work that it did not start from.
	Notes []string `json:"notes"`
}

// TaskOptions say how a task runs. An absent one takes its default.
type TaskOptions struct {
	// Files are globs of what it will change, which help to place it.
	Files []string `json:"files,omitzero"`
	// Agent replaces the queue's.
	Agent string `json:"agent,omitzero"`
	Model string `json:"model,omitzero"`
	// Mode is `auto` by default. In `plan` the agent writes a plan, and carries it out in `auto` once that is approved.
	Mode    Mode        `json:"mode,omitzero"`
	Context TaskContext `json:"context,omitzero"`
	// Priority is higher for a task that the Manager should place sooner.
	Priority int `json:"priority,omitzero"`
}

// TaskChoices is what a picker of a task's options shows. Mode and Context are those in force, defaults included.
type TaskChoices struct {
	Modes    []Choice    `json:"modes"`
	Mode     Mode        `json:"mode"`
	Contexts []Choice    `json:"contexts"`
	Context  TaskContext `json:"context"`
}

// TaskContext says which conversation a task runs in.
type TaskContext string

const (
	// ContextNew is a session of its own, and the default.
	ContextNew TaskContext = "new"
	// ContextReuse is the queue's last session.
	ContextReuse TaskContext = "reuse"
	// ContextCompact is the queue's last session, compacted first.
	ContextCompact TaskContext = "compact"
)

// TaskState is how far a task has come.
type TaskState string

const (
	// TaskDraft does not run.
	TaskDraft TaskState = "draft"
	// TaskReady is for the Manager to place in a queue.
	TaskReady TaskState = "ready"
	// TaskQueued waits its turn.
	TaskQueued TaskState = "queued"
	// TaskRunning is with its agent, or being tested.
	TaskRunning TaskState = "running"
	// TaskWaiting has a question for the user.
	TaskWaiting TaskState = "waiting"
	// TaskReview has a change to review.
	TaskReview TaskState = "review"
	// TaskDone has landed, or had nothing to land.
	TaskDone TaskState = "done"
	// TaskFailed was cancelled or hit an error. Its work is kept, and it can be retried.
	TaskFailed TaskState = "failed"
	// TaskDismissed is put aside for good. Its work is kept.
	TaskDismissed TaskState = "dismissed"
)

// TaskAction is something that the user may do to a task now.
type TaskAction string

const (
	// DoEdit opens its document.
	DoEdit TaskAction = "edit"
	// DoSeen takes it out of Incoming.
	DoSeen TaskAction = "seen"
	// DoReady marks it ready.
	DoReady TaskAction = "ready"
	// DoDraft makes it a draft again.
	DoDraft TaskAction = "draft"
	// DoQueue puts it in `queue`, ahead of `before` or else last. That also reorders, and moves between queues.
	DoQueue TaskAction = "queue"
	// DoStart runs it next, even in a queue that is paused or does not advance.
	DoStart TaskAction = "start"
	// DoMessage sends `text` to its agent: into the running turn, if the agent can take it there.
	DoMessage TaskAction = "message"
	// DoCancel stops it.
	DoCancel TaskAction = "cancel"
	// DoRetry queues it again, with its work so far.
	DoRetry TaskAction = "retry"
	// DoOpen opens the folder that `task/open` returns.
	DoOpen TaskAction = "open"
	// DoReview opens the review with its id.
	DoReview TaskAction = "review"
	// DoCommit is `task/commit`.
	DoCommit TaskAction = "commit"
	// DoDismiss puts it aside for good.
	DoDismiss TaskAction = "dismiss"
)

// TaskCommand does one action to some tasks: to all of them, or to none.
type TaskCommand struct {
	Action TaskAction `json:"action"`
	// IDs are tasks, or goals, which stand for those of their tasks that allow the action.
	IDs []string `json:"ids"`
	// Queue is created, set to advance, if there is none of that name.
	Queue  string `json:"queue,omitzero"`
	Before string `json:"before,omitzero"`
	Text   string `json:"text,omitzero"`
	// Later keeps a message for the end of the running turn, even if the agent could take it sooner.
	Later bool `json:"later,omitzero"`
}

// NewTask describes a task to create.
type NewTask struct {
	TaskOptions
	// Prompt's first line is the title.
	Prompt string `json:"prompt"`
	// Goal is an id or a title. An unknown title creates the goal.
	Goal  string   `json:"goal,omitzero"`
	After []string `json:"after,omitzero"`
	Ready bool     `json:"ready,omitzero"`
	Queue string   `json:"queue,omitzero"`
	// Onto is the branch to start from and commit on. One that is missing is made.
	Onto string `json:"onto,omitzero"`
}

// TaskChanges lists what to change; absent fields stay.
type TaskChanges struct {
	ID     string  `json:"id"`
	Prompt *string `json:"prompt,omitzero"`
	// Goal is "" for none.
	Goal  *string   `json:"goal,omitzero"`
	After *[]string `json:"after,omitzero"`
	// Onto is as in NewTask. With "" the task goes by its goal, its queue or the branch that it was queued from.
	Onto *string `json:"onto,omitzero"`
	// Options replaces all of them.
	Options *TaskOptions `json:"options,omitzero"`
}

// TaskQuery chooses tasks. Every condition that is given must hold.
type TaskQuery struct {
	Section Section     `json:"section,omitzero"`
	States  []TaskState `json:"states,omitzero"`
	// Action is one that they must allow now.
	Action TaskAction `json:"action,omitzero"`
	// Goal is an id, or "-" for tasks under none.
	Goal  string `json:"goal,omitzero"`
	Queue string `json:"queue,omitzero"`
	// Search holds words, each of which must be in the id, prompt, summary or commit.
	Search string `json:"search,omitzero"`
	// Since leaves out tasks that were finished before a time, in Unix milliseconds.
	Since  int64 `json:"since,omitzero"`
	Offset int   `json:"offset,omitzero"`
	// Limit is absent for all.
	Limit int `json:"limit,omitzero"`
}

// Section is a part of the task board.
type Section string

const (
	// SectionPlan is drafts and ready tasks, other than those in Incoming.
	SectionPlan Section = "plan"
	// SectionIncoming is drafts that agents filed and the user has not seen.
	SectionIncoming Section = "incoming"
	// SectionExecute is tasks that are queued, running, waiting or failed.
	SectionExecute Section = "execute"
	// SectionUpNext is what each queue runs now, and next.
	SectionUpNext Section = "upNext"
	// SectionReview is tasks in review.
	SectionReview Section = "review"
	// SectionHistory is tasks that are done or dismissed.
	SectionHistory Section = "history"
)

// TaskPage is some of the tasks that a query chose.
type TaskPage struct {
	Tasks []Task `json:"tasks"`
	// Total, Milliseconds and Usage sum up all that it chose.
	Total        int   `json:"total"`
	Milliseconds int64 `json:"milliseconds"`
	Usage        Usage `json:"usage"`
}

// DocumentRef names a task's document.
type DocumentRef struct {
	ID string `json:"id,omitzero"`
	// Plan asks for the plan that waits for approval.
	Plan bool `json:"plan,omitzero"`
	// Goal is filled into the form for a new task.
	Goal string `json:"goal,omitzero"`
}

// TaskText is a document: options as TOML between two `+++` lines, and then the prompt. A plan is Markdown alone.
type TaskText struct {
	DocumentRef
	Text string `json:"text"`
	// Version is that of the text that was edited.
	Version string `json:"version,omitzero"`
}
