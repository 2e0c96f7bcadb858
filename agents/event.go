package agents

import (
	"context"
	"encoding/json"
)

// Handler receives what an agent does.
type Handler interface {
	// Event is called with one event at a time, in order, and with all of a turn's before Prompt returns.
	// Blocking in it slows the agent and loses nothing. It must not wait for a method of the Agent that takes a context.
	Event(Event)
	// Permit is called on a goroutine of its own and may take as long as a person does. ctx ends when the answer is
	// no longer wanted: the turn was cancelled or is over, or the agent is gone.
	Permit(ctx context.Context, request Permission) Decision
	// Ask is like Permit, for a question to the user. It returns "" if they decline to answer.
	Ask(ctx context.Context, question Question) string
}

// Event is one of Text, Thought, ToolCall, Todos, Context, Commands, Title, ModeChange, Notice and Quota.
type Event interface{ event() }

// Text is the next piece of the agent's answer, in Markdown.
type Text string

// Thought is the next piece of the agent's reasoning.
type Thought string

// ToolCall is the whole state of a call so far. It replaces the earlier event with the same ID.
type ToolCall struct {
	// ID is unique within a turn; some agents use it again in a later one.
	ID string
	// Name is the agent's own name for the tool, where it tells.
	Name   string
	Title  string
	Kind   Kind
	Status Status
	// Input is the arguments as a JSON value, or nil.
	Input json.RawMessage
	// Command is the shell command of a KindExecute call, or "" if the agent does not tell.
	Command string
	// Server and Tool name a KindMCP call.
	Server, Tool string
	Output       string
	// ExitCode is that of a command, if the agent tells.
	ExitCode  *int
	Diffs     []Diff
	Locations []Location
	Links     []Link
}

// Kind is what a tool call does.
type Kind string

// The kinds of tool call. Searching counts as reading; deleting and moving count as editing.
const (
	KindRead       Kind = "read"
	KindEdit       Kind = "edit"
	KindExecute    Kind = "execute"
	KindFetch      Kind = "fetch"
	KindMCP        Kind = "mcp"
	KindSwitchMode Kind = "switch_mode"
	KindOther      Kind = "other"
)

// Status is how far a tool call or a todo has come.
type Status string

// The statuses. A call that is still open when its turn ends becomes Cancelled.
const (
	Pending    Status = "pending"
	InProgress Status = "in_progress"
	Completed  Status = "completed"
	Failed     Status = "failed"
	Cancelled  Status = "cancelled"
)

// Diff is an edit as the agent describes it: for display, never for review. Old and New may be only the part that changes.
type Diff struct{ Path, Old, New string }

// Location is an absolute path, with a line counted from 1 or else 0.
type Location struct {
	Path string
	Line int
}

// Link is a resource that a tool returned. URI is the agent's text and may have any scheme.
type Link struct{ Title, URI string }

// Todos is the agent's whole todo list.
type Todos []Todo

// Todo is one step that the agent has set itself.
type Todo struct {
	Text   string
	Status Status
}

// Context tells how many tokens of the model's window are in use. Size is 0 if unknown.
type Context struct{ Used, Size int64 }

// Commands is the whole list of slash commands. One is run by prompting "/NAME ARGUMENTS".
type Commands []Command

// Command is a slash command. Hint describes its arguments.
type Command struct{ Name, Description, Hint string }

// Title is the agent's name for the conversation.
type Title string

// ModeChange tells that the agent left the mode that we set. The stance is set again before the next prompt.
type ModeChange struct{ Mode string }

// Notice is something that the user should know and that is no part of the answer.
type Notice string

func (Text) event()       {}
func (Thought) event()    {}
func (ToolCall) event()   {}
func (Todos) event()      {}
func (Context) event()    {}
func (Commands) event()   {}
func (Title) event()      {}
func (ModeChange) event() {}
func (Notice) event()     {}
func (Quota) event()      {}

// Attach sends events and permission requests to handler from now on, starting with the commands and the quota announced so far.
// With no handler, events are dropped and requests denied.
func (a *Agent) Attach(handler Handler) {
	a.deliver(func() (events []Event) {
		a.handler = handler
		if a.session.commands != nil {
			events = append(events, a.session.commands)
		}
		if a.quota != nil {
			events = append(events, a.quota)
		}
		return events
	})
}

// deliver runs change under the lock, and hands its events to the handler outside it.
func (a *Agent) deliver(change func() []Event) {
	a.delivering.Lock()
	defer a.delivering.Unlock()
	a.mu.Lock()
	events := change()
	handler := a.handler
	a.mu.Unlock()
	if handler == nil {
		return
	}
	for _, event := range events {
		handler.Event(event)
	}
}
