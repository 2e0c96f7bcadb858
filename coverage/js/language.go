// Package js finds, runs and records vitest and jest tests.
//
// The project's own runner does the running, with its own configuration. The scripts in recorder/ add probes to each
// module after the project's transforms and append events to a file, which this package turns into results and traces.
// Outlines are made here, without Node, so that asking what is stale starts no process.
package js

import (
	"embed"
	"path"
	"sync"

	"lanehand/coverage"
)

// New returns the language of JavaScript, TypeScript and JSX.
func New() coverage.Language { return language{} }

type language struct{}

//go:embed recorder
var recorder embed.FS

// outlineRevision changes whenever the same source would get another outline.
const outlineRevision = "4"

var revision = sync.OnceValue(func() string { return outlineRevision + "-" + coverage.Digest(recorder) })

func (language) Name() string { return "js" }

func (language) Frameworks() []string { return frameworks }

func (language) Revision() string { return revision() }

func (language) IsSource(file string) bool { return isSource(file) }

func isSource(file string) bool {
	_, known := loaders[path.Ext(file)]
	return known
}
