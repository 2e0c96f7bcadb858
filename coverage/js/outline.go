package js

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"path"
	"regexp"
	"runtime"
	"slices"
	"sync"

	"github.com/evanw/esbuild/pkg/api"
	"golang.org/x/sync/errgroup"

	"lanehand/coverage"
)

func (language) Outline(ctx context.Context, _ *coverage.Workspace, _ coverage.Project, sources []coverage.Source) ([]coverage.Outline, error) {
	outlines := make([]coverage.Outline, len(sources))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, source := range sources {
		group.Go(func() error {
			if ctx.Err() == nil {
				outlines[i] = outline(source.Content, loaders[path.Ext(source.Path)])
			}
			return ctx.Err()
		})
	}
	return outlines, group.Wait()
}

// pragmas are the comments that runners and compilers obey.
var pragmas = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`@(?:jest|vitest)-environment-options[^\r\n*]+|@(?:(?:jest|vitest)-environment|jsx\w*|module-tag)[ \t]+[^\s*]+`)
})

func outline(source []byte, loader api.Loader) (result coverage.Outline) {
	defer func() {
		// A parser that trips over one file must not take the daemon with it.
		if recover() != nil {
			result = opaque(source)
		}
	}()
	p, err := parse(source, loader)
	if err != nil && loader != api.LoaderJSX && !errors.Is(err, errUnsupported) {
		return coverage.Outline{Invalid: err.Error()}
	}
	// The project's transforms may know syntax that we do not, such as Flow's, or count lines otherwise.
	if err != nil || hasRareLineEnd(source) {
		return opaque(source)
	}
	o := &outliner{program: p}
	if loader != api.LoaderJSX {
		o.nodes = append(o.nodes, typesNode(source, p, loader))
	}
	if found := pragmas().FindAll(source, -1); found != nil {
		o.nodes = append(o.nodes, coverage.Node{Kind: coverage.Statement, Parent: -1, Start: 1, Hash: hashOf(bytes.Join(found, nil))})
	}
	o.module()
	return coverage.Outline{Nodes: o.nodes}
}

// hasRareLineEnd looks for those at which JavaScript ends a line, and editors and some compilers do not.
func hasRareLineEnd(source []byte) bool {
	return bytes.Count(source, []byte("\r")) > bytes.Count(source, []byte("\r\n")) ||
		bytes.Contains(source, []byte("\u2028")) || bytes.Contains(source, []byte("\u2029"))
}

// opaque is the outline of a file in which any edit selects all that loaded it.
func opaque(source []byte) coverage.Outline {
	whole := coverage.Node{Kind: coverage.Statement, Parent: -1, Start: 1, End: 1, Hash: hashOf(source), Uses: []string{coverage.AnyName}}
	return coverage.Outline{Nodes: []coverage.Node{whole}}
}

// outliner turns one program into nodes.
type outliner struct {
	*program
	nodes []coverage.Node
	// top holds the names that the module declares or imports.
	top map[string]binding
	// demands gives the first line at which each is made.
	demands map[demand]int
}

// draft is a node whose syntax is being read.
type draft struct {
	*outliner
	coverage.Node
	index  int
	syntax []byte
}

// add appends a node below parent, which is nil at the top level, and has fill read its syntax and add its children.
func (o *outliner) add(parent *draft, node coverage.Node, fill func(*draft)) {
	d := &draft{outliner: o, Node: node, index: len(o.nodes)}
	d.Parent = -1
	if parent != nil {
		d.Parent = parent.index
	}
	o.nodes = append(o.nodes, coverage.Node{})
	fill(d)
	if d.Start == 0 && parent != nil {
		d.Start, d.End = parent.End, parent.End
	}
	slices.Sort(d.Uses)
	d.Uses, d.Hash = slices.Compact(d.Uses), hashOf(d.syntax)
	o.nodes[d.index] = d.Node
	if parent != nil {
		parent.cover(d.Start)
		parent.cover(d.End)
	}
}

// cover extends the node to a line.
func (d *draft) cover(line int) {
	if line > 0 && (d.Start == 0 || line < d.Start) {
		d.Start = line
	}
	d.End = max(d.End, line)
}

func (d *draft) write(text string) { d.syntax = append(append(d.syntax, text...), 0) }

func hashOf(content []byte) string {
	sum := sha256.Sum256(content)
	return base64.RawURLEncoding.EncodeToString(sum[:9])
}
