package settings

// Permissions are the pre-approvals.
type Permissions struct {
	Edit     []string `toml:"edit" trust:"needed" merge:"add" check:"glob"`
	Commands []string `toml:"commands" trust:"needed" merge:"add"`
	Deny     []string `toml:"deny" merge:"add"`
	VCS      bool     `toml:"vcs" trust:"needed"`
}

// Sandbox widens what an agent may write to.
type Sandbox struct {
	Writable []string `toml:"writable" merge:"add"`
}

// MCPServer is one of the user's own MCP servers.
type MCPServer struct {
	Command []string `toml:"command" check:"argv"`
	URL     string   `toml:"url"`
}
