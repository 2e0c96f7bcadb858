package ext

// Revision changes whenever a client and a daemon of different builds can no longer understand each other.
const Revision = 2

// The variables through which a command in an agent's shell speaks as that agent.
const (
	// TokenVariable holds the session's token.
	TokenVariable = "LANEHAND_TOKEN"
)

var (
	// Hello opens a connection to the daemon's socket. The language server sends it for its editor.
	Hello = method[Greeting, DaemonInfo]("hello", RoleAgent)
	// DaemonStatus describes the running daemon.
	DaemonStatus = method[None, DaemonInfo]("daemon/status", RoleAgent)
	// DaemonStop ends the daemon. Running turns are interrupted, and can be resumed.
	DaemonStop = method[None, DaemonInfo]("daemon/stop")
	// DaemonRetire ends the daemon only if nothing runs and no other client is attached, so that a newer one can start.
	DaemonRetire = method[None, DaemonInfo]("daemon/retire")
	// Clean removes worktrees, snapshots and caches. It refuses while work has not landed.
	Clean = method[None, Cleaned]("clean")
	// GetState returns what a client shows at first. Apply the events whose `seq` is above its own.
	GetState = method[None, State]("state")

	// Reset tells an editor that the connection to a daemon is new: take `lanehand/state` again.
	Reset = event[None]("reset")
	// Notified carries something that the user should know.
	Notified = event[Notice]("notified")
	// Reveal asks editors to bring something into view.
	Reveal = event[Target]("reveal")
)

// Cleaned is what `clean` has done.
type Cleaned struct {
	Worktrees int `json:"worktrees"`
	// Kept are the names under refs/lanehand/ that may hold the only copy of some edits.
	Kept []string `json:"kept"`
	// Notes say where to find what else the worktrees held.
	Notes []string `json:"notes,omitzero"`
}

// Greeting introduces a client.
type Greeting struct {
	Kind ClientKind `json:"kind"`
	// Dir is the folder that the client works in.
	Dir string `json:"dir"`
	// Env is the environment for the work that the client starts.
	Env []string `json:"env"`
	// Token limits the client to a session's role.
	Token string `json:"token,omitzero"`
	// Watch asks for events.
	Watch bool `json:"watch,omitzero"`
}

// ClientKind says who is behind a connection.
type ClientKind string

const (
	// ClientEditor is the language server.
	ClientEditor ClientKind = "editor"
	// ClientTerminal is a command with a person at its terminal.
	ClientTerminal ClientKind = "terminal"
	// ClientScript is a command with no terminal.
	ClientScript ClientKind = "script"
	// ClientAgent is `lanehand mcp`.
	ClientAgent ClientKind = "agent"
)

// DaemonInfo describes a daemon.
type DaemonInfo struct {
	PID     int    `json:"pid"`
	Version string `json:"version"`
	// Built is when its binary was written, in Unix milliseconds.
	Built    int64 `json:"built"`
	Revision int   `json:"revision"`
	Clients  int   `json:"clients"`
	// Goroutines is how many it has, for finding a leak.
	Goroutines int `json:"goroutines"`
	// Busy is true while work runs or is due.
	Busy bool `json:"busy"`
	// Log is the path of its log file.
	Log string `json:"log"`
	// Tools is the loopback address at which it serves MCP to those who have a session's token.
	Tools string `json:"tools,omitzero"`
}

// State is a snapshot of one repository.
type State struct {
	// Seq is the number of the last event that the snapshot includes.
	Seq int64 `json:"seq"`
	// Repository is the same for all folders that share a daemon.
	Repository string `json:"repository"`
	// Root is the top of the caller's checkout.
	Root string `json:"root"`
	// Worktrees is the folder that holds our worktrees, whose changes are not the user's.
	Worktrees string     `json:"worktrees"`
	Sessions  []Session  `json:"sessions"`
	Questions []Question `json:"questions"`
	// Notices hold for as long as their cause does, such as settings that are not trusted.
	Notices []Notice `json:"notices"`
}

// Notice is a message for the user.
type Notice struct {
	Level Level  `json:"level"`
	Text  string `json:"text"`
	// Remedy is what a client can offer to do about it.
	Remedy Remedy `json:"remedy,omitzero"`
}

// Level is how much a notice matters.
type Level string

// The levels of a notice.
const (
	LevelInfo    Level = "info"
	LevelWarning Level = "warning"
	LevelError   Level = "error"
)

// Remedy is a next step that a client can offer as a button.
type Remedy string

const (
	// RemedyTrust shows what the project's settings would run or grant.
	RemedyTrust Remedy = "trust"
	// RemedySetup picks an agent or signs in.
	RemedySetup Remedy = "setup"
	// RemedyClear starts a fresh conversation in the session.
	RemedyClear Remedy = "clear"
	// RemedySwitch has another agent take the session over.
	RemedySwitch Remedy = "switchAgent"
)

// Target names one thing to show.
type Target struct {
	Session string `json:"session,omitzero"`
	Review  string `json:"review,omitzero"`
}
