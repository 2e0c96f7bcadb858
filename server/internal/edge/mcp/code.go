package mcp

import (
	"context"

	ext "lanehand/protocol-ext"
)

type codeFile struct {
	Path string `json:"path"`
}

func codeTools(t *toolbox) {
	codeTool(t, "code_diagnostics", "Compiler and type errors of a file or folder; by default of changed files.",
		ext.CodeDiagnostics, func(in ext.CodePath) ext.CodePath { return in })
	codeTool(t, "code_symbol", "Definition, source and uses of a name such as Type.method.",
		ext.CodeSymbol, func(in ext.CodeName) ext.CodeName { return in })
	codeTool(t, "code_outline", "A file's declarations, with their lines.",
		ext.CodeOutline, func(in codeFile) ext.CodePath { return ext.CodePath(in) })
}

func codeTool[In, P any](t *toolbox, name, description string, method ext.Method[P, ext.CodeAnswer], params func(In) P) {
	addReader(t, name, description, func(ctx context.Context, api ext.Client, in In) (string, error) {
		answer, err := method.Call(ctx, api, params(in))
		return answer.Text, err
	})
}
