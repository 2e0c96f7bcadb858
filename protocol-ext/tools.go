package ext

var (
	// ToolList returns the tools picker of a conversation. It connects to enabled MCP servers in the background,
	// and `lanehand/toolsChanged` follows as each one answers.
	ToolList = method[ToolsRef, Toolbox]("tool/list")
	// ToolEnable offers a group, or one tool of it, to a conversation's agent.
	ToolEnable = method[ToolRef, Toolbox]("tool/enable")
	// ToolDisable withdraws a group, or one tool of it. It is then neither listed nor callable.
	ToolDisable = method[ToolRef, Toolbox]("tool/disable")
	// ToolReconnect starts an MCP server afresh, and returns once it has answered or failed.
	ToolReconnect = method[ToolRef, Toolbox]("tool/reconnect")
	// ToolSignIn starts an MCP server's OAuth sign-in. Open the address in a browser; `lanehand/toolsChanged` follows.
	ToolSignIn = method[ToolRef, SignInPage]("tool/signIn")
	// ToolSignOut forgets an MCP server's tokens.
	ToolSignOut = method[ToolRef, Toolbox]("tool/signOut")
	// ToolsOffered lists the tools that the calling agent's session has.
	ToolsOffered = method[None, []OfferedTool]("tool/offered", RoleAgent)
	// ToolUse calls one of those, once the session's mode or the user has allowed it.
	ToolUse = method[ToolArguments, ToolResult]("tool/use", RoleAgent)

	// ToolsChanged says that a picker on show is out of date: take `lanehand/tool/list` again.
	ToolsChanged = event[None]("toolsChanged")
)

// ToolsRef names a picker.
type ToolsRef struct {
	// Session is absent for what a new conversation would get.
	Session string `json:"session,omitzero"`
	// Wait holds the answer until no server is still connecting.
	Wait bool `json:"wait,omitzero"`
}

// ToolRef names a group, or one tool of it.
type ToolRef struct {
	// Session is needed to enable or disable.
	Session string `json:"session,omitzero"`
	// ID is that of a group or of a tool.
	ID string `json:"id"`
}

// Toolbox is all that a conversation could be offered.
type Toolbox struct {
	Session string      `json:"session,omitzero"`
	Groups  []ToolGroup `json:"groups"`
	// Note says why the choice has no effect just now, as in `chat` mode.
	Note string `json:"note,omitzero"`
}

// ToolGroup is a built-in family, a plugin or an MCP server.
type ToolGroup struct {
	ID          string      `json:"id"`
	Source      ToolSource  `json:"source"`
	Description string      `json:"description,omitzero"`
	Enabled     bool        `json:"enabled"`
	Status      GroupStatus `json:"status"`
	// Detail gives the cause and the next step of a status other than `connected`.
	Detail  string        `json:"detail,omitzero"`
	Tools   []ToolInfo    `json:"tools"`
	Actions []GroupAction `json:"actions"`
}

// ToolInfo is one tool of a group.
type ToolInfo struct {
	// ID is the name that agents see.
	ID          string `json:"id"`
	Description string `json:"description,omitzero"`
	Enabled     bool   `json:"enabled"`
}

// ToolSource says where a group comes from.
type ToolSource string

// The sources of tools.
const (
	SourceBuiltin ToolSource = "builtin"
	SourcePlugin  ToolSource = "plugin"
	SourceMCP     ToolSource = "mcp"
)

// GroupStatus says whether a group's tools can be called.
type GroupStatus string

const (
	// GroupConnected is ready.
	GroupConnected GroupStatus = "connected"
	// GroupConnecting has not answered yet.
	GroupConnecting GroupStatus = "connecting"
	// GroupIdle is a disabled server that was never started.
	GroupIdle GroupStatus = "idle"
	// GroupMissing could not be found, started or reached.
	GroupMissing GroupStatus = "missing"
	// GroupNeedsAuthorization waits for the user to sign in.
	GroupNeedsAuthorization GroupStatus = "needsAuthorization"
)

// GroupAction is something that the user may do to a group now. Each is the method `lanehand/tool/` of that name.
type GroupAction string

// The actions on a group.
const (
	GroupEnable    GroupAction = "enable"
	GroupDisable   GroupAction = "disable"
	GroupReconnect GroupAction = "reconnect"
	GroupSignIn    GroupAction = "signIn"
	GroupSignOut   GroupAction = "signOut"
)

// SignInPage is a sign-in that waits for the user's browser.
type SignInPage struct {
	URL string `json:"url"`
}

// OfferedTool is a tool as an agent sees it.
type OfferedTool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Schema is the JSON Schema of its arguments, as JSON.
	Schema   string `json:"schema"`
	ReadOnly bool   `json:"readOnly,omitzero"`
}

// ToolArguments is one call of a tool.
type ToolArguments struct {
	Name string `json:"name"`
	// Input is the arguments, as JSON.
	Input string `json:"input"`
}

// ToolResult is what a tool answered.
type ToolResult struct {
	// MCP is a CallToolResult, as JSON.
	MCP string `json:"mcp"`
	// Note goes to the agent with it, as when the user has changed the arguments.
	Note string `json:"note,omitzero"`
}
