package ext

var (
	// SessionList lists sessions, closed ones too, oldest first.
	SessionList = method[None, []Session]("session/list")
	// SessionGet returns one session.
	SessionGet = method[SessionRef, Session]("session/get")
	// SessionLatest returns the open conversation of the caller's checkout that was used last. Tasks' sessions do not count.
	SessionLatest = method[None, Session]("session/latest")
	// SessionNew creates a conversation. Its agent starts with the first prompt.
	SessionNew = method[NewSession, Session]("session/new")
	// SessionPrompt sends a prompt, and returns once it is stored. While the agent works, it joins the running turn if the
	// agent can take it there, and otherwise waits as a follow-up.
	SessionPrompt = method[Prompt, Accepted]("session/prompt")
	// SessionWait returns when a turn has ended.
	SessionWait = method[Accepted, TurnResult]("session/wait")
	// SessionCancel stops the running turn. Follow-ups that were waiting go back to the draft, and their texts are returned.
	SessionCancel = method[SessionRef, Unsent]("session/cancel")
	// SessionResume asks the agent to carry on with a turn that was interrupted or has failed. Work that it has done is not asked for again.
	SessionResume = method[SessionRef, Accepted]("session/resume")
	// SessionRecall takes back a follow-up that waits.
	SessionRecall = method[Recall, Session]("session/recall")
	// SessionUpdate renames a session or changes its mode, model or agent.
	SessionUpdate = method[SessionChanges, Session]("session/update")
	// SessionClear starts a fresh conversation. The old one stays, as a closed session.
	SessionClear = method[SessionRef, Session]("session/clear")
	// SessionCompact has the agent shorten its context.
	SessionCompact = method[SessionRef, Accepted]("session/compact")
	// SessionClose ends a session's agent and puts the session away. Nothing is deleted.
	SessionClose = method[SessionRef, Session]("session/close")
	// SessionReopen brings a closed session back.
	SessionReopen = method[SessionRef, Session]("session/reopen")
	// AgentList lists the agents that a session can use.
	AgentList = method[None, []AgentChoice]("agent/list")

	// SessionChanged carries a session that is new or has changed.
	SessionChanged = event[Session]("sessionChanged")
)

// SessionRef names a session.
type SessionRef struct {
	Session string `json:"session"`
}

// Session is one conversation with one agent in one checkout.
type Session struct {
	ID    string      `json:"id"`
	Title string      `json:"title"`
	Kind  SessionKind `json:"kind"`
	// Agent is the id of its profile, and AgentName is for people.
	Agent     string `json:"agent"`
	AgentName string `json:"agentName"`
	// Dir is the agent's working directory.
	Dir   string       `json:"dir"`
	State SessionState `json:"state"`
	// Detail explains the state: what it waits for, or why it failed.
	Detail string `json:"detail,omitzero"`
	// Remedy is the next step after a failure.
	Remedy Remedy `json:"remedy,omitzero"`
	Mode   Mode   `json:"mode"`
	// Modes are those that this agent can run in.
	Modes []Choice `json:"modes"`
	Model string   `json:"model,omitzero"`
	// Models and Commands are known once the agent has started.
	Models   []Choice `json:"models"`
	Commands []Choice `json:"commands"`
	Todos    []Todo   `json:"todos"`
	Usage    Usage    `json:"usage"`
	// Quota is that of its agent's account, as last reported.
	Quota []Meter `json:"quota,omitzero"`
	// Steers is true while a prompt would join the running turn.
	Steers bool `json:"steers,omitzero"`
	// Branch is set for a conversation in a worktree of its own, and is where its work is committed.
	Branch string `json:"branch,omitzero"`
	// FollowUps are prompts that wait for the running turn. After a failure they wait for the next turn that ends well.
	FollowUps []string `json:"followUps"`
	// Changes counts the files that wait for review.
	Changes int `json:"changes"`
	// Epoch goes up when the conversation is cleared or rewound: drop the entries held, and read them again.
	Epoch int `json:"epoch"`
	// Updated is in Unix milliseconds.
	Updated int64           `json:"updated"`
	Actions []SessionAction `json:"actions"`
	Servers []Server        `json:"servers,omitzero"`
}

// Server is one that an agent has started in its sandbox.
type Server struct {
	// Port is the one that it listens on there, and URL is where the user reaches it.
	Port int    `json:"port"`
	URL  string `json:"url"`
}

// SessionKind says how a session is driven.
type SessionKind string

const (
	// KindConversation is driven by Lanehand, turn by turn.
	KindConversation SessionKind = "conversation"
	// KindTerminal runs in the agent's own interface.
	KindTerminal SessionKind = "terminal"
)

// SessionState is what a session is doing.
type SessionState string

const (
	// SessionIdle is ready for a prompt.
	SessionIdle SessionState = "idle"
	// SessionStarting is starting or reloading its agent.
	SessionStarting SessionState = "starting"
	// SessionWaiting is waiting for another session's turn in the same checkout.
	SessionWaiting SessionState = "waiting"
	// SessionRunning is in a turn.
	SessionRunning SessionState = "running"
	// SessionAsking is waiting for the user's answer.
	SessionAsking SessionState = "asking"
	// SessionInterrupted was in a turn when the daemon ended.
	SessionInterrupted SessionState = "interrupted"
	// SessionFailed ended its last turn with an error. It takes further prompts.
	SessionFailed SessionState = "failed"
	// SessionClosed is put away.
	SessionClosed SessionState = "closed"
)

// SessionAction is something that the user may do to a session now.
type SessionAction string

// The actions on a session.
const (
	CanPrompt      SessionAction = "prompt"
	CanCancel      SessionAction = "cancel"
	CanResume      SessionAction = "resume"
	CanRetry       SessionAction = "retry"
	CanRewind      SessionAction = "rewind"
	CanFork        SessionAction = "fork"
	CanReview      SessionAction = "review"
	CanRename      SessionAction = "rename"
	CanPickMode    SessionAction = "pickMode"
	CanPickModel   SessionAction = "pickModel"
	CanSwitchAgent SessionAction = "switchAgent"
	CanClear       SessionAction = "clear"
	CanCompact     SessionAction = "compact"
	CanClose       SessionAction = "close"
	CanReopen      SessionAction = "reopen"
	CanOpen        SessionAction = "openTerminal"
)

// Mode is how much an agent may do unasked.
type Mode string

const (
	// ModeChat is talk, with no tools.
	ModeChat Mode = "chat"
	// ModePlan reads; nothing in the checkout changes.
	ModePlan Mode = "plan"
	// ModeManual reads; every edit, command and user-added tool asks.
	ModeManual Mode = "manual"
	// ModeAsk does what is pre-approved; the rest asks.
	ModeAsk Mode = "ask"
	// ModeAuto works on in its checkout, and asks about the risky rest.
	ModeAuto Mode = "auto"
	// ModeUnrestricted may do anything.
	ModeUnrestricted Mode = "unrestricted"
)

// ReadOnly reports whether the mode leaves the checkout as it is.
func (m Mode) ReadOnly() bool { return m == ModeChat || m == ModePlan }

// Choice is an item of a menu.
type Choice struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
}

// AgentChoice is an agent that Lanehand knows.
type AgentChoice struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Installed bool   `json:"installed"`
	// Default marks the agent that a new session gets.
	Default bool `json:"default"`
	// Modes are those that it can run in, and Mode is the one that a new session gets.
	Modes []Choice `json:"modes"`
	Mode  Mode     `json:"mode"`
}

// Todo is one item of an agent's own list.
type Todo struct {
	Text   string     `json:"text"`
	Status TodoStatus `json:"status"`
}

// TodoStatus is how far an item has come.
type TodoStatus string

// The states of a todo. One that was active when its turn ended is stalled.
const (
	TodoPending TodoStatus = "pending"
	TodoActive  TodoStatus = "active"
	TodoStalled TodoStatus = "stalled"
	TodoDone    TodoStatus = "done"
)

// Usage is what a session has consumed in all its turns. A figure that the agent does not give is absent.
type Usage struct {
	InputTokens  *int64 `json:"inputTokens,omitzero"`
	OutputTokens *int64 `json:"outputTokens,omitzero"`
	CachedTokens *int64 `json:"cachedTokens,omitzero"`
	// AtLeast is true when the agent reports only part of each turn.
	AtLeast     bool     `json:"atLeast,omitzero"`
	Cost        *float64 `json:"cost,omitzero"`
	Currency    string   `json:"currency,omitzero"`
	ContextUsed *int64   `json:"contextUsed,omitzero"`
	ContextSize *int64   `json:"contextSize,omitzero"`
}

// NewSession describes a session to create. Every field has a default.
type NewSession struct {
	Agent string `json:"agent,omitzero"`
	Mode  Mode   `json:"mode,omitzero"`
	Model string `json:"model,omitzero"`
	Title string `json:"title,omitzero"`
	// Dir is absolute, or relative to the caller's folder.
	Dir string `json:"dir,omitzero"`
	// Worktree gives it a worktree and a branch of its own, which start at the last commit.
	Worktree bool `json:"worktree,omitzero"`
	// TakeDraft gives it the draft that was written with no session.
	TakeDraft bool `json:"takeDraft,omitzero"`
}

// SessionChanges lists what to change; absent fields stay.
type SessionChanges struct {
	Session string `json:"session"`
	Title   string `json:"title,omitzero"`
	Mode    Mode   `json:"mode,omitzero"`
	Model   string `json:"model,omitzero"`
	// Agent takes over, and is told the conversation so far.
	Agent string `json:"agent,omitzero"`
}
