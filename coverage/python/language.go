// Package python runs pytest and unittest for the coverage engine.
//
// The work is done by the scripts embedded here, in the project's own interpreter. They are found through PYTHONPATH,
// so nothing is installed, and the Python processes that a test starts record themselves too.
package python

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"lanehand/coverage"
	"lanehand/server/proc"
)

// New returns the language of pytest and unittest projects.
func New() coverage.Language { return language{} }

type language struct{}

const (
	pytest   = "pytest"
	unittest = "unittest"
)

//go:embed scripts/*.py scripts/*/*.py
var embedded embed.FS

var (
	// The folder is embedded, so this cannot fail.
	scripts, _ = fs.Sub(embedded, "scripts")
	revision   = sync.OnceValue(func() string { return coverage.Digest(scripts) })
)

func (language) Name() string { return "python" }

func (language) Frameworks() []string { return []string{pytest, unittest, django} }

func (language) Revision() string { return revision() }

func (language) IsSource(path string) bool { return strings.HasSuffix(path, ".py") }

// Outline has the project's interpreter parse the sources, since only it knows which syntax is valid there.
func (language) Outline(ctx context.Context, w *coverage.Workspace, p coverage.Project, sources []coverage.Source) ([]coverage.Outline, error) {
	folder, err := w.Unpack(scripts)
	if err != nil {
		return nil, err
	}
	contents := make([][]byte, len(sources))
	for i, source := range sources {
		// A nil slice would be sent as null.
		contents[i] = append([]byte{}, source.Content...)
	}
	request, err := json.Marshal(contents)
	if err != nil {
		return nil, err
	}
	command := w.Command(folder, p.Detail.(detail).python.Executable, "-E", "-S", "-m", "lanehand_outline")
	command.Stdin = bytes.NewReader(request)
	var outlines []coverage.Outline
	err = decodeOutput(ctx, command, &outlines)
	return outlines, err
}

func decodeOutput(ctx context.Context, command proc.Cmd, into any) error {
	output, err := proc.Output(ctx, command)
	if err != nil {
		return err
	}
	// A site's start-up code may have printed something first.
	last := output[bytes.LastIndexByte(output, '\n')+1:]
	if err := json.Unmarshal(last, into); err != nil {
		return fmt.Errorf("%s did not answer as Python does: %w", command.Argv[0], err)
	}
	return nil
}
