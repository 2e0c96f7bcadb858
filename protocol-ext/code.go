package ext

var (
	// CodeDiagnostics lists the errors and warnings of a file, of a folder, or without a path of what is uncommitted.
	CodeDiagnostics = method[CodePath, CodeAnswer]("code/diagnostics", RoleAgent)
	// CodeSymbol finds a symbol by name: its definition, signature, source and uses.
	CodeSymbol = method[CodeName, CodeAnswer]("code/symbol", RoleAgent)
	// CodeOutline lists a file's declarations with their lines.
	CodeOutline = method[CodePath, CodeAnswer]("code/outline", RoleAgent)
)

// CodePath names a part of the checkout.
type CodePath struct {
	// Path is absolute, or starts from the caller's folder.
	Path string `json:"path,omitzero"`
}

// CodeName names a symbol.
type CodeName struct {
	// Name may be qualified, as in `Cart.total` or `strings.Cut`.
	Name string `json:"name"`
	// Path is a file or a folder that defines or uses it.
	Path string `json:"path,omitzero"`
}

// CodeAnswer is what a language server knows of the files as they are on disk, in brief.
type CodeAnswer struct {
	Text string `json:"text"`
}
