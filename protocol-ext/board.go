package ext

var (
	// BoardGet returns goals, queues and counts. `task/list` has the tasks.
	BoardGet = method[None, Board]("board")
	// GoalSave creates a goal, or changes the one with this id.
	GoalSave = method[GoalChanges, Goal]("goal/save")
	// GoalRemove removes a goal. Its tasks stay, under none.
	GoalRemove = method[TaskRef, None]("goal/remove")
	// QueueSave creates a queue, or changes the one of this name.
	QueueSave = method[QueueChanges, Queue]("queue/save")
	// QueueRemove removes a queue that has no open task, and its worktree.
	QueueRemove = method[TaskRef, RemovedQueue]("queue/remove")

	// BoardChanged says that tasks, goals or queues have changed: read again what is on show.
	BoardChanged = event[None]("boardChanged")
)

// Board is the task board without its tasks.
type Board struct {
	Goals  []Goal  `json:"goals"`
	Queues []Queue `json:"queues"`
	// Workers are those of the settings.
	Workers []Worker `json:"workers,omitzero"`
	// Counts has the number of tasks in each section.
	Counts map[Section]int `json:"counts"`
}

// Goal is a named group of tasks.
type Goal struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	// Description tells each task's agent what the whole is for.
	Description string `json:"description,omitzero"`
	// Later sets the goal aside: none of its tasks start.
	Later bool `json:"later"`
	// Branch is the one that its tasks are committed on, unless they name their own.
	Branch string `json:"branch,omitzero"`
	// Made says that the request which returns the goal has made its branch.
	Made string `json:"made,omitzero"`
	// Pull is the pull request of its branch. Publishable is true if it has committed work for `publish` to push.
	Pull        *Pull `json:"pull,omitzero"`
	Publishable bool  `json:"publishable,omitzero"`
	// Total counts its tasks, those dismissed aside, and Done those that are done.
	Total int `json:"total"`
	Done  int `json:"done"`
	// Actions are those that `task/do` takes with the goal's id.
	Actions []TaskAction `json:"actions"`
}

// GoalChanges lists what to change; absent fields stay.
type GoalChanges struct {
	// ID is absent for a new goal. A title will do for it.
	ID          string  `json:"id,omitzero"`
	Title       string  `json:"title,omitzero"`
	Description *string `json:"description,omitzero"`
	Later       *bool   `json:"later,omitzero"`
	// Branch is made if it is missing, and "" is for none.
	Branch *string `json:"branch,omitzero"`
}

// Queue is an ordered lane that runs one task at a time.
type Queue struct {
	// ID is its name.
	ID string `json:"id"`
	// Agent is absent for the usual one.
	Agent string `json:"agent,omitzero"`
	// Branch is the one that its tasks are committed on, unless they or their goals name another.
	Branch string `json:"branch,omitzero"`
	// Made says that the request which returns the queue has made its branch.
	Made string `json:"made,omitzero"`
	// Manual is true when each task waits to be started.
	Manual bool `json:"manual"`
	// Here is true when it works in the user's own checkout rather than in a worktree.
	Here   bool `json:"here"`
	Paused bool `json:"paused"`
	// Worker is the machine that it runs on, and is absent for this one.
	Worker string `json:"worker,omitzero"`
	// Detail says why it is paused or held.
	Detail string `json:"detail,omitzero"`
	// Resumes is when a pause for a usage limit ends, in Unix milliseconds.
	Resumes int64 `json:"resumes,omitzero"`
	// Managed is true for one of the Manager's own.
	Managed bool `json:"managed,omitzero"`
	// Dir is its worktree, once it has one.
	Dir string `json:"dir,omitzero"`
	// Current is the task that runs or waits for an answer, and Next the one to start after it.
	Current string `json:"current,omitzero"`
	Next    string `json:"next,omitzero"`
	// Open counts its tasks in Execute, and InReview those in Review.
	Open     int           `json:"open"`
	InReview int           `json:"inReview"`
	Actions  []QueueAction `json:"actions"`
}

// QueueAction is something that the user may do to a queue now.
type QueueAction string

const (
	// QueuePause is `queue/save` with `paused`. A running task goes on to its end.
	QueuePause QueueAction = "pause"
	// QueueResume is `queue/save` without `paused`.
	QueueResume QueueAction = "resume"
	// QueueSwitch is `queue/save` with another `agent`, which also ends a pause for a usage limit.
	QueueSwitch QueueAction = "switchAgent"
	// QueueReview opens the reviews of its tasks, in order.
	QueueReview QueueAction = "review"
	// QueueCommit is `task/commit` with the queue's id: it lands its tasks in order.
	QueueCommit QueueAction = "commit"
	// QueueOpen opens its worktree.
	QueueOpen QueueAction = "open"
	// QueueDelete is `queue/remove`.
	QueueDelete QueueAction = "remove"
)

// QueueChanges lists what to change; absent fields stay.
type QueueChanges struct {
	ID     string  `json:"id"`
	Agent  *string `json:"agent,omitzero"`
	Manual *bool   `json:"manual,omitzero"`
	Here   *bool   `json:"here,omitzero"`
	Paused *bool   `json:"paused,omitzero"`
	// Worker is "" for this machine.
	Worker *string `json:"worker,omitzero"`
	// Branch is made if it is missing, and "" is for none.
	Branch *string `json:"branch,omitzero"`
}

// RemovedQueue names a queue that is gone.
type RemovedQueue struct {
	ID string `json:"id"`
	// Notes say where to find what its worktree held that was stored nowhere else.
	Notes []string `json:"notes,omitzero"`
}
