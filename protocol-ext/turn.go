package ext

var (
	// SessionEntries returns a stretch of a conversation, with long texts cut.
	SessionEntries = method[EntryRange, Transcript]("session/entries")
	// SessionEntry returns one entry whole.
	SessionEntry = method[EntryRef, Entry]("session/entry")

	// EntriesChanged carries entries that are new or have changed, at most every few milliseconds.
	EntriesChanged = event[Transcript]("entriesChanged")
)

// Prompt is what the user says to an agent.
type Prompt struct {
	Session string `json:"session"`
	// Text may be one of the agent's slash commands.
	Text        string       `json:"text"`
	Attachments []Attachment `json:"attachments,omitzero"`
	// Queue has it wait for the end of the running turn, even if the agent could take it sooner.
	Queue bool `json:"queue,omitzero"`
}

// Recall names a follow-up.
type Recall struct {
	Session string `json:"session"`
	// Text is as in the session's `followUps`.
	Text string `json:"text"`
	// Discard drops it. Otherwise it goes back to the draft.
	Discard bool `json:"discard,omitzero"`
}

// Attachment is a file, or some of its lines, sent with a prompt.
type Attachment struct {
	Path string `json:"path"`
	// StartLine and EndLine count from 1 and include both ends. They are absent for a whole file.
	StartLine int `json:"startLine,omitzero"`
	EndLine   int `json:"endLine,omitzero"`
	// Text is what the editor holds. Without it the agent is pointed at the file.
	Text string `json:"text,omitzero"`
}

// Accepted names a turn that is stored, and runs or will.
type Accepted struct {
	Session string `json:"session"`
	Turn    int    `json:"turn"`
	// Steered is true for a prompt that has joined a turn which was running.
	Steered bool `json:"steered,omitzero"`
}

// Unsent holds the follow-ups that a cancel took back.
type Unsent struct {
	Prompts []string `json:"prompts"`
}

// TurnResult is how a turn ended.
type TurnResult struct {
	Session string  `json:"session"`
	Turn    int     `json:"turn"`
	Outcome Outcome `json:"outcome"`
	// Reply is the agent's last message.
	Reply string `json:"reply"`
	// Error gives the cause and the next step of a failed turn.
	Error string `json:"error,omitzero"`
	// Changes counts the files that wait for review.
	Changes int `json:"changes"`
	// Resets is when a usage limit ends, in Unix milliseconds, if the agent says.
	Resets int64 `json:"resets,omitzero"`
}

// Outcome is why a turn ended.
type Outcome string

// The outcomes of a turn.
const (
	TurnDone        Outcome = "done"
	TurnCancelled   Outcome = "cancelled"
	TurnLimited     Outcome = "limited"
	TurnFailed      Outcome = "failed"
	TurnInterrupted Outcome = "interrupted"
	// TurnHeld has not run: it is a follow-up, and the turn before it has failed.
	TurnHeld Outcome = "held"
)

// EntryRange asks for the last Limit entries before Before.
type EntryRange struct {
	Session string `json:"session"`
	// Before is absent for the end of the conversation.
	Before int `json:"before,omitzero"`
	// Limit is absent for all.
	Limit int `json:"limit,omitzero"`
}

// EntryRef names an entry.
type EntryRef struct {
	Session string `json:"session"`
	Index   int    `json:"index"`
}

// Transcript holds entries in order.
type Transcript struct {
	Session string  `json:"session"`
	Epoch   int     `json:"epoch"`
	Entries []Entry `json:"entries"`
}

// Entry is one item of a conversation.
type Entry struct {
	// Index counts from 1, with no gaps.
	Index int `json:"index"`
	// Version goes up with each change. Ignore an update whose version is not above the one held.
	Version int       `json:"version"`
	Turn    int       `json:"turn"`
	Kind    EntryKind `json:"kind"`
	// Text is Markdown in a message or a thought, and plain elsewhere.
	Text string `json:"text,omitzero"`
	// Append marks an update whose text continues that of the version before.
	Append bool `json:"append,omitzero"`
	// Midway marks a prompt that is not the first of its turn.
	Midway bool `json:"midway,omitzero"`
	// Cut marks an entry too long to show; `lanehand/session/entry` has all of it.
	Cut         bool         `json:"cut,omitzero"`
	Attachments []Attachment `json:"attachments,omitzero"`
	Tool        *ToolCall    `json:"tool,omitzero"`
	// Level and Remedy belong to a notice.
	Level  Level  `json:"level,omitzero"`
	Remedy Remedy `json:"remedy,omitzero"`
}

// EntryKind says who or what made an entry.
type EntryKind string

// The kinds of entry.
const (
	EntryPrompt  EntryKind = "prompt"
	EntryMessage EntryKind = "message"
	EntryThought EntryKind = "thought"
	EntryTool    EntryKind = "tool"
	EntryNotice  EntryKind = "notice"
)

// ToolCall is an agent's use of a tool.
type ToolCall struct {
	Name  string `json:"name"`
	Title string `json:"title"`
	// Kind is read, edit, execute, fetch, mcp, other or the like, for choosing an icon.
	Kind   string     `json:"kind"`
	Status ToolStatus `json:"status"`
	// Input is the arguments, as indented JSON.
	Input  string `json:"input,omitzero"`
	Output string `json:"output,omitzero"`
	// ExitCode is that of a command, if the agent says.
	ExitCode *int `json:"exitCode,omitzero"`
	// Decision says who or which rule allowed or denied the call.
	Decision string     `json:"decision,omitzero"`
	Diffs    []FileDiff `json:"diffs,omitzero"`
	Links    []Link     `json:"links,omitzero"`
}

// ToolStatus is how far a call has come.
type ToolStatus string

// The states of a tool call.
const (
	ToolPending   ToolStatus = "pending"
	ToolRunning   ToolStatus = "running"
	ToolDone      ToolStatus = "done"
	ToolFailed    ToolStatus = "failed"
	ToolDenied    ToolStatus = "denied"
	ToolCancelled ToolStatus = "cancelled"
)

// FileDiff is an edit as the agent describes it. A review never relies on one.
type FileDiff struct {
	Path string `json:"path"`
	// Patch is unified hunks, without file headers. Its `@@` lines have no numbers if the edit's place in the file is not known.
	Patch string `json:"patch"`
	// Added and Removed count the lines of the whole edit, even if Patch is cut.
	Added   int `json:"added,omitzero"`
	Removed int `json:"removed,omitzero"`
}

// Link is a structured result that can be opened. One of Path, URL and Task is set.
type Link struct {
	Title string `json:"title"`
	Path  string `json:"path,omitzero"`
	// Line counts from 1.
	Line int    `json:"line,omitzero"`
	URL  string `json:"url,omitzero"`
	Task string `json:"task,omitzero"`
}
