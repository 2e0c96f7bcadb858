package golang

import (
	"bufio"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"lanehand/coverage"
	"lanehand/server/proc"
)

// buildOutput is what the go command printed about each package that it built; under "", about none in particular.
type buildOutput map[string]string

func (b buildOutput) of(importPath string) string {
	if b[importPath] != "" {
		return b[importPath]
	}
	return strings.Join(slices.Sorted(maps.Values(b)), "\n")
}

// stream runs "go test -json", and hands each event to its package's suite.
func stream(ctx context.Context, command proc.Cmd, suites map[string]*suite) (buildOutput, error) {
	events, out := io.Pipe()
	command.Stdout = batching{out}
	ended := make(chan error, 1)
	go func() {
		ended <- coverage.Exec(ctx, command)
		out.Close()
	}()
	output := buildOutput{}
	for lines := bufio.NewReader(events); ; {
		line, err := lines.ReadString('\n')
		event := gjson.Parse(line)
		if event.Get("Action").Str == "build-output" {
			output[event.Get("ImportPath").Str] += event.Get("Output").Str
		} else if s := suites[event.Get("Package").Str]; s != nil {
			s.handle(event)
		}
		if err != nil {
			break
		}
	}
	for _, s := range suites {
		// After a cancellation, the tests that finished keep their coverage.
		s.attachTraces()
	}
	err := <-ended
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		// Before Go 1.24, and for errors outside any package, this is where the reason is.
		output[""], err = strings.TrimSpace(exit.Stderr), nil
	}
	return output, err
}

// batching lets output gather after a short write. Waking for each event would cost a tenth of a short run.
type batching struct{ io.Writer }

func (b batching) Write(p []byte) (int, error) {
	n, err := b.Writer.Write(p)
	if n < 4<<10 {
		time.Sleep(5 * time.Millisecond)
	}
	return n, err
}
