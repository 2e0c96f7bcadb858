package ext

var (
	// ManagerGet describes the Manager.
	ManagerGet = method[None, Manager]("manager/get")
	// ManagerSwitch turns the Manager on or off for this repository, whatever the settings say. Turning it on starts a new run, with a whole budget.
	ManagerSwitch = method[Switch, Manager]("manager/switch")
	// ManagerSplit has the Manager's agent break a goal into tasks, and returns them.
	ManagerSplit = method[Split, []Task]("manager/split")
	// ManagerTalk puts a question about the board to the Manager's agent, in a conversation of its own.
	ManagerTalk = method[AgentNote, Accepted]("manager/talk")
	// ManagerChanges lists what the scheduler and the Manager's agent have done to tasks, newest first.
	ManagerChanges = method[None, []ManagerChange]("manager/changes")
	// ManagerRevert takes one change back. One that no longer applies is refused, with code 4009 and the reason.
	ManagerRevert = method[TaskRef, ManagerChange]("manager/revert")
	// GetReport describes the Manager's run, or all tasks if it has never run.
	GetReport = method[None, Report]("report")

	// ManagerRead describes the board, or one task, to the Manager's agent.
	ManagerRead = method[TaskRef, AgentNote]("manager/read", RoleManager)
	// ManagerPropose checks changes, which are made if the turn then ends well.
	ManagerPropose = method[Proposals, None]("manager/propose", RoleManager)
	// ManagerAsk puts the Manager's own question to the user once its turn has ended.
	ManagerAsk = method[AgentNote, None]("manager/ask", RoleManager)
)

// Manager is the scheduler, and the agent that it calls for judgement. `lanehand/boardChanged` says when to read it again.
type Manager struct {
	Enabled bool `json:"enabled"`
	// Stopped is true if it is on, but starts nothing until it is turned on again.
	Stopped bool `json:"stopped,omitzero"`
	// Detail says what its agent is doing, or why it has stopped placing tasks.
	Detail string `json:"detail,omitzero"`
	// Session is its conversation with the user, once there is one.
	Session string `json:"session,omitzero"`
}

// Switch turns something on or off.
type Switch struct {
	On bool `json:"on"`
}

// Split names a goal to break into tasks.
type Split struct {
	// Goal is an id or a title. An unknown title creates the goal.
	Goal string `json:"goal"`
	// Draft leaves the tasks as drafts. Otherwise they are ready.
	Draft bool `json:"draft,omitzero"`
}

// ManagerChange is one thing that was done to a task without the user.
type ManagerChange struct {
	ID string `json:"id"`
	// At is in Unix milliseconds.
	At int64 `json:"at"`
	// By is "scheduler" or "agent".
	By       string `json:"by"`
	Task     string `json:"task"`
	Text     string `json:"text"`
	Reason   string `json:"reason"`
	Reverted bool   `json:"reverted,omitzero"`
	// Stands says why it cannot be reverted now. It is absent when it can.
	Stands string `json:"stands,omitzero"`
}

// Proposals are changes that the Manager's agent wants, in order.
type Proposals struct {
	Changes []Proposal `json:"changes"`
}

// Proposal is one change that the Manager's agent wants.
type Proposal struct {
	// Do is add, size, keep, duplicate, answer, after, priority or retry.
	Do string `json:"do"`
	// Task is the id of a task. For `add` it is any label, by which later changes can name the new task.
	Task     string   `json:"task"`
	Prompt   string   `json:"prompt,omitzero"`
	Files    []string `json:"files,omitzero"`
	After    []string `json:"after,omitzero"`
	Priority int      `json:"priority,omitzero"`
	// Of is the task that a duplicate repeats, or the decision that answers a question.
	Of     string `json:"of,omitzero"`
	Reason string `json:"reason"`
}

// Report is a run of tasks.
type Report struct {
	// From and To are in Unix milliseconds.
	From  int64        `json:"from"`
	To    int64        `json:"to"`
	Lanes []ReportLane `json:"lanes"`
	// Picture is the lanes as a timeline, in SVG.
	Picture string `json:"picture"`
	// Outcomes counts the tasks in each state.
	Outcomes  map[TaskState]int `json:"outcomes"`
	Changes   []ManagerChange   `json:"changes"`
	Questions []Question        `json:"questions"`
	// Usage is that of the tasks and the Manager's agent together, and ManagerShare the latter's part of the tokens, from 0 to 1.
	Usage        Usage    `json:"usage"`
	ManagerUsage Usage    `json:"managerUsage"`
	ManagerShare *float64 `json:"managerShare,omitzero"`
	// ManagerCalls counts the times that its agent was called.
	ManagerCalls int `json:"managerCalls"`
}

// ReportLane is what one queue ran.
type ReportLane struct {
	Queue string       `json:"queue"`
	Spans []ReportSpan `json:"spans"`
}

// ReportSpan is a task, from its start until it last stopped.
type ReportSpan struct {
	Task  string    `json:"task"`
	Title string    `json:"title"`
	State TaskState `json:"state"`
	From  int64     `json:"from"`
	To    int64     `json:"to"`
	// Milliseconds is how long it has worked, without the time that it waited.
	Milliseconds int64 `json:"milliseconds"`
	// Summary, Tests and Cause are as in the status.
	Summary string    `json:"summary,omitzero"`
	Tests   *Evidence `json:"tests,omitzero"`
	Cause   string    `json:"cause,omitzero"`
}
