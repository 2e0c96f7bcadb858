// Package settings is the only reader of the user's and the project's config.toml.
//
// A setting is a field of Settings, with a line in described.txt. Its tags say the rest:
//
//	trust:"needed"  in a project's file it runs or grants something, so it is ignored until `lanehand trust`
//	merge:"add"     the project's list adds to the user's, where other values replace it
//	oneof:"a b"     the values allowed
//	names:"frameworks"  the values allowed, or a table's keys, are the test frameworks
//	check:"glob"    see checks
package settings

//go:generate go test -run TestTheReferenceIsCurrent . -update

// Settings is what the two files say together.
type Settings struct {
	Agent       string                    `toml:"agent" trust:"needed"`
	Agents      map[string]Agent          `toml:"agents" trust:"needed"`
	Permissions Permissions               `toml:"permissions"`
	Sandbox     Sandbox                   `toml:"sandbox" trust:"needed"`
	Testing     Testing                   `toml:"testing"`
	Commit      Commit                    `toml:"commit" trust:"needed"`
	Tasks       Tasks                     `toml:"tasks"`
	Worktree    Worktree                  `toml:"worktree" trust:"needed"`
	Manager     Manager                   `toml:"manager" trust:"needed"`
	Notify      Notify                    `toml:"notify" trust:"needed"`
	Forge       Forge                     `toml:"forge" trust:"needed"`
	Actions     []Action                  `toml:"actions" trust:"needed" merge:"add"`
	MCP         map[string]MCPServer      `toml:"mcp" trust:"needed"`
	Debug       map[string]Debugger       `toml:"debug" trust:"needed"`
	Servers     map[string]LanguageServer `toml:"servers" trust:"needed"`
	Plugins     map[string]Plugin         `toml:"plugins" trust:"needed"`
	Workers     map[string]Worker         `toml:"workers" trust:"needed"`
}

func defaults() Settings {
	return Settings{
		Sandbox: Sandbox{Enabled: true}, Testing: defaultTesting, Commit: Commit{Mode: "on-request"}, Tasks: defaultTasks,
		Manager: Manager{StallAfter: "20m"}, Notify: Notify{Desktop: true}, Forge: Forge{MaxRounds: 3, Poll: "1m"},
	}
}

// Agent is any ACP agent, or another path for a known one.
type Agent struct {
	Command []string `toml:"command" check:"argv"`
	// KeyFrom says where its API key comes from: "keychain", or "$" and a variable's name.
	KeyFrom string `toml:"key_from" check:"source"`
}

// Commit says when reviewed work is committed, and who writes the message.
type Commit struct {
	Mode string `toml:"mode" oneof:"on-request after-task discretion generated confirm"`
}

// Manager runs ready tasks without the user assigning them.
type Manager struct {
	Enabled bool `toml:"enabled"`
	// Agent and Model are those that it calls for judgement.
	Agent string `toml:"agent"`
	Model string `toml:"model"`
	// It starts nothing more once a run has spent one of these budgets. Each is off when absent.
	MaxTokens int     `toml:"max_tokens" check:"count"`
	MaxCost   float64 `toml:"max_cost"`
	MaxTime   string  `toml:"max_time" check:"duration"`
	// StallAfter is how long a task's agent may be silent before the user is told.
	StallAfter string `toml:"stall_after" check:"duration"`
}

// Notify says how a user who is away is told that something needs them.
type Notify struct {
	Desktop bool `toml:"desktop"`
	// Command gets each notice as JSON on its standard input.
	Command []string `toml:"command" check:"argv"`
	// URLs name services as Shoutrrr does, and may hold $VARIABLES.
	URLs []string `toml:"urls"`
}

// Forge says where pull requests go, and how they are followed.
type Forge struct {
	// Kind and URL are for a forge that cannot be told from the remote.
	Kind string `toml:"kind" oneof:"github gitlab gitea"`
	URL  string `toml:"url" check:"web"`
	// Remote replaces the one that git would push to.
	Remote string `toml:"remote"`
	// FollowUp queues a task for failed checks and new comments, at most MaxRounds times for one pull request.
	FollowUp  bool `toml:"follow_up"`
	MaxRounds int  `toml:"max_rounds" check:"positive"`
	// Poll is how often the forge is asked about open pull requests.
	Poll string `toml:"poll" check:"duration"`
}

// Action is one of the user's own editor actions.
type Action struct {
	Title  string `toml:"title" check:"required"`
	Prompt string `toml:"prompt" check:"required"`
	// Review runs it read-only, and has it report findings.
	Review bool `toml:"review"`
}
