package ext

var (
	// ActionRun starts a session that does an editor action. For filing or dismissing a finding, there is no session.
	ActionRun = method[Action, Accepted]("action/run")
	// ActionList lists the actions that work on any code, the user's own last.
	ActionList = method[None, []ActionChoice]("action/list")
)

// ActionCommand is the command of `workspace/executeCommand` that runs an editor action. Its one argument is an
// ActionArgument, and its result is Started.
const ActionCommand = "lanehand.action"

// Request is an action, and what it is about within its file.
type Request struct {
	// Name is a built-in action, or the title of one of the user's own.
	Name  ActionName `json:"name"`
	Scope Scope      `json:"scope,omitzero"`
	// StartLine and EndLine count from 1 and include both ends. They are absent for the whole file.
	StartLine int `json:"startLine,omitzero"`
	EndLine   int `json:"endLine,omitzero"`
	// Diagnostics are what to fix. Without any, `warnings` asks the project's language server.
	Diagnostics []Diagnostic `json:"diagnostics,omitzero"`
	// Text is the request for `ask`, and for `fixException` the exception with its stack and locals.
	Text string `json:"text,omitzero"`
	// ID is the test for `fixTest`, the finding for the actions on one, and for the scope `branch` the base if that is not the main branch.
	ID    string `json:"id,omitzero"`
	Agent string `json:"agent,omitzero"`
	// Mode is for an action that edits. One that explains or reviews always runs in `plan`.
	Mode Mode `json:"mode,omitzero"`
}

// Action is a request about a file.
type Action struct {
	Request
	// Path is absent for an action that names no file.
	Path string `json:"path,omitzero"`
	// Buffer is the editor's text of the file, which may be unsaved.
	Buffer *string `json:"buffer,omitzero"`
}

// Scope is what an action works on. Without one it is the lines given, or else the file.
type Scope string

const (
	// ScopeSymbol is the function or class around the lines, or the file where there is none.
	ScopeSymbol Scope = "symbol"
	// ScopeUncommitted is all uncommitted changes.
	ScopeUncommitted Scope = "uncommitted"
	// ScopeBranch is all that the branch and the files have changed since its base.
	ScopeBranch Scope = "branch"
)

// ActionName names an editor action.
type ActionName = string

// The built-in actions.
const (
	ActionExplain  = "explain"
	ActionReview   = "review"
	ActionSecurity = "security"
	ActionWarnings = "warnings"
	ActionOptimize = "optimize"
	ActionDocs     = "docs"
	ActionTests    = "tests"
	ActionAsk      = "ask"

	ActionFix            = "fix"
	ActionFixTest        = "fixTest"
	ActionFixException   = "fixException"
	ActionFixFinding     = "fixFinding"
	ActionFileFinding    = "fileFinding"
	ActionDismissFinding = "dismissFinding"
)

// ActionChoice is an action that works on any code.
type ActionChoice struct {
	// Name is one of explain, review, security, warnings, optimize, docs, tests and ask, or the title of the user's own.
	// The fixes are fix, fixTest, fixException and fixFinding; a finding also takes fileFinding and dismissFinding.
	Name  ActionName `json:"name"`
	Title string     `json:"title"`
	// Review marks one that reports findings. It can also take the scopes `uncommitted` and `branch`.
	Review bool `json:"review,omitzero"`
}

// BuiltinActions are the first items of `action/list`.
var BuiltinActions = []ActionChoice{
	{Name: ActionExplain, Title: "Explain"}, {ActionReview, "Review for quality", true}, {ActionSecurity, "Review for security", true},
	{Name: ActionWarnings, Title: "Fix warnings"}, {Name: ActionOptimize, Title: "Optimize"}, {Name: ActionDocs, Title: "Update docs"},
	{Name: ActionTests, Title: "Generate tests"}, {Name: ActionAsk, Title: "Make a request"},
}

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
	Request
	// URI is the file, or for an action that names none a workspace folder.
	URI string `json:"uri"`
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
