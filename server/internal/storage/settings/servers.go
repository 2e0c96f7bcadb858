package settings

// LanguageServer is one of the user's own, or another command for "go", "python" or "typescript".
type LanguageServer struct {
	// Command speaks LSP on standard input and output.
	Command []string `toml:"command" check:"argv"`
	// Extensions are those of the files that it reads, such as ".rs". Its name is their language id.
	Extensions []string `toml:"extensions"`
	// Options are added to its initializationOptions.
	Options map[string]any `toml:"options"`
}
