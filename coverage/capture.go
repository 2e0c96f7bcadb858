package coverage

import (
	"context"
	"errors"
	"io"
	"os"
	"regexp"

	"lanehand/server/proc"
)

// maxCaptured is how much of a process's output is kept, half from its start and half from its end.
const maxCaptured = 4 << 20

// Capture is Exec, returning both streams in order.
func (w *Workspace) Capture(ctx context.Context, c proc.Cmd) (string, error) {
	return w.CaptureFrom(func(log *os.File) error {
		c.Stdout, c.Stderr = log, log
		return Exec(ctx, c)
	})
}

// CaptureFrom returns what run has had written to a file in Scratch. That is read through its own descriptor, since a
// confined process could put a link in the file's place.
func (w *Workspace) CaptureFrom(run func(log *os.File) error) (string, error) {
	log, err := os.CreateTemp(w.Scratch, "output-")
	if err != nil {
		return "", err
	}
	defer os.Remove(log.Name())
	defer log.Close()
	exit := run(log)
	size, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return "", errors.Join(exit, err)
	}
	const half = maxCaptured / 2
	output, err := io.ReadAll(io.MultiReader(io.NewSectionReader(log, 0, half), io.NewSectionReader(log, max(half, size-half), half)))
	if exit != nil {
		return string(output), exit
	}
	return string(output), err
}

var colour = regexp.MustCompile("\x1b\\[[0-9;]*m")

// Uncoloured returns a runner's output without its colours.
func Uncoloured(output string) string { return colour.ReplaceAllString(output, "") }
