package settings

// Debugger is a debug adapter of the user's own, or another command for "go", "python", "node", "rust" or "jvm".
type Debugger struct {
	// Command speaks DAP on standard input and output, or on the loopback port that stands in it as {port}.
	Command []string `toml:"command" check:"argv"`
	// Extensions are those of the programs that it runs, such as ".js".
	Extensions []string `toml:"extensions"`
	// Launch is added to the arguments of its launch request.
	Launch map[string]any `toml:"launch"`
}
