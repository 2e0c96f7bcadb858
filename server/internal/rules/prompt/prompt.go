// Package prompt holds all that Lanehand itself says to agents, as templates, and what fits text into a message.
package prompt

import (
	"embed"
	"strings"
	"sync"
	"text/template"
)

//go:embed templates/*.md
var files embed.FS

var templates = sync.OnceValue(func() *template.Template {
	functions := template.FuncMap{"fence": Fence, "join": strings.Join}
	return template.Must(template.New("").Funcs(functions).Option("missingkey=error").ParseFS(files, "templates/*.md"))
})

// Render fills in templates/NAME.md. The templates are ours, so one that fails is a bug, and panics.
func Render(name string, data any) string {
	var out strings.Builder
	if err := templates().ExecuteTemplate(&out, name+".md", data); err != nil {
		panic(err)
	}
	return strings.TrimSpace(out.String())
}

// Fence quotes text as a Markdown code block that nothing in it can close.
func Fence(text string) string {
	longest, run := 2, 0
	for _, c := range []byte(text) {
		if run++; c != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence
}
