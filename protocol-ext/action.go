package ext

var (
	// ActionRun starts a session that does an editor action.
	ActionRun = method[Action, Accepted]("action/run")
)

// The commands of `workspace/executeCommand`.
const (
	// ActionCommand runs an editor action. Its one argument is an ActionArgument, and its result is Started.
	ActionCommand = "lanehand.action"
)

// Action is an editor action with all that the agent needs to know.
type Action struct {
	Name ActionName `json:"name"`
	Path string     `json:"path"`
	// StartLine and EndLine count from 1 and include both ends. They are absent for the whole file.
	StartLine int `json:"startLine,omitzero"`
	EndLine   int `json:"endLine,omitzero"`
	// Buffer is the editor's text of the file, which may be unsaved.
	Buffer      *string      `json:"buffer,omitzero"`
	Diagnostics []Diagnostic `json:"diagnostics,omitzero"`
	Agent       string       `json:"agent,omitzero"`
}

// ActionName names an editor action.
type ActionName string

// The built-in actions.
const (
	ActionFix     ActionName = "fix"
	ActionExplain ActionName = "explain"
	ActionReview  ActionName = "review"
	ActionTests   ActionName = "tests"
)

// Diagnostic is another tool's complaint about a line.
type Diagnostic struct {
	// Line counts from 1.
	Line     int    `json:"line"`
	Severity string `json:"severity,omitzero"`
	Source   string `json:"source,omitzero"`
	Code     string `json:"code,omitzero"`
	Message  string `json:"message"`
}

// ActionArgument is the argument of the command `lanehand.action`.
type ActionArgument struct {
	Name ActionName `json:"name"`
	URI  string     `json:"uri"`
	// StartLine and EndLine count from 1 and include both ends. They are absent for the whole file.
	StartLine   int          `json:"startLine,omitzero"`
	EndLine     int          `json:"endLine,omitzero"`
	Diagnostics []Diagnostic `json:"diagnostics,omitzero"`
}

// Started is the result of the command `lanehand.action`.
type Started struct {
	// Folder is the URI of the workspace folder that the session belongs to.
	Folder  string `json:"folder"`
	Session string `json:"session"`
}

// EditorOptions are the `initializationOptions` of the language server.
type EditorOptions struct {
	// Views is true for a client that shows sessions, questions and notices itself. It gets the lanehand/* events;
	// any other gets standard messages and progress.
	Views bool `json:"views,omitzero"`
}

// Extras are the types that no method or event mentions.
var Extras = []any{ActionArgument{}, Started{}, EditorOptions{}}
