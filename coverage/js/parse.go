package js

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/go-sourcemap/sourcemap"
	"github.com/grafana/sobek/ast"
	"github.com/grafana/sobek/file"
	"github.com/grafana/sobek/parser"
)

// program is a source as plain JavaScript. esbuild reads every dialect but keeps its tree to itself, so its output is
// parsed again. On the way it evens out layout, and renames each local that shadows a top-level name.
type program struct {
	*ast.Program
	code       []byte
	lineStarts []int
	origins    *sourcemap.Consumer
}

var loaders = map[string]api.Loader{
	".js": api.LoaderJSX, ".jsx": api.LoaderJSX, ".mjs": api.LoaderJSX, ".cjs": api.LoaderJSX,
	".ts": api.LoaderTS, ".mts": api.LoaderTS, ".cts": api.LoaderTS, ".tsx": api.LoaderTSX,
}

// errUnsupported marks valid code that we cannot take apart.
var errUnsupported = errors.New("unsupported syntax")

func parse(source []byte, loader api.Loader) (*program, error) {
	compiled := compile(source, loader, api.JSXTransform)
	if len(compiled.Errors) > 0 {
		first := compiled.Errors[0]
		if first.Location == nil {
			return nil, errors.New(first.Text)
		}
		return nil, fmt.Errorf("line %d: %s", first.Location.Line, first.Text)
	}
	p := &program{code: compiled.Code, lineStarts: []int{0}}
	for line := range bytes.Lines(p.code) {
		p.lineStarts = append(p.lineStarts, p.lineStarts[len(p.lineStarts)-1]+len(line))
	}
	var err error
	if p.Program, err = parser.ParseFile(nil, "", p.code, 0, parser.WithDisableSourceMaps, parser.IsModule); err != nil {
		// CommonJS need not be strict.
		p.Program, err = parser.ParseFile(nil, "", p.code, 0, parser.WithDisableSourceMaps)
	}
	if err == nil && len(p.Body) > 0 {
		p.origins, err = sourcemap.Parse("", compiled.Map)
	}
	if err != nil {
		return nil, errors.Join(errUnsupported, err)
	}
	return p, nil
}

func compile(source []byte, loader api.Loader, jsx api.JSX) api.TransformResult {
	return api.Transform(string(source), api.TransformOptions{
		Loader: loader, JSX: jsx, Platform: api.PlatformNeutral, LogLevel: api.LogLevelSilent,
		Sourcemap: api.SourceMapExternal, SourcesContent: api.SourcesContentExclude, LegalComments: api.LegalCommentsNone,
		TsconfigRaw: `{"compilerOptions": {"experimentalDecorators": true, "verbatimModuleSyntax": true}}`,
		// These are rewritten, since the second parser does not know them.
		Supported: map[string]bool{"decorators": false, "using": false, "import-attributes": false, "import-assertions": false},
	})
}

// line returns the source's line for a place in the code, or 0 for a helper that esbuild added.
func (p *program) line(at file.Idx) int {
	offset := int(at) - p.File.Base()
	if offset < 0 {
		return 0
	}
	after, _ := slices.BinarySearch(p.lineStarts, offset+1)
	_, _, line, _, _ := p.origins.Source(after, offset-p.lineStarts[after-1])
	return line
}
