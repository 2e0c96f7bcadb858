package python

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"lanehand/coverage"
	"lanehand/server/proc"
)

// events follows the files in which the processes of one run report, a JSON object a line. Files rather than a pipe
// let xdist's workers and the children of tests report too, whatever happens to their descriptors.
type events struct {
	folder   string
	reporter coverage.Reporter
	offsets  map[string]int64
	// done is set once the runner has gone through all its tests.
	done bool
	// fatal is the runner's own account of why it gave up.
	fatal string
	err   error
}

// event is one call of the Reporter, or the end of the run. Only the fields of that call are set.
type event struct {
	Listed   string
	Tests    []coverage.Test
	Broken   string
	Failure  coverage.Failure
	Started  *coverage.Test
	Finished *coverage.Result
	Shared   string
	Trace    coverage.Trace
	Done     bool
	Fatal    string
}

// read reports the lines that have been completed since the last call.
func (e *events) read() {
	entries, err := os.ReadDir(e.folder)
	for _, entry := range entries {
		if info, gone := entry.Info(); gone == nil && strings.HasSuffix(entry.Name(), ".events") && info.Size() > e.offsets[entry.Name()] {
			err = errors.Join(err, e.readFile(entry.Name()))
		}
	}
	if e.err == nil {
		e.err = err
	}
}

func (e *events) readFile(name string) error {
	file, err := os.Open(filepath.Join(e.folder, name))
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Seek(e.offsets[name], io.SeekStart); err != nil {
		return err
	}
	for lines := bufio.NewReaderSize(file, 64<<10); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		e.offsets[name] += int64(len(line))
		var event event
		if err := errors.Join(err, json.Unmarshal(line, &event)); err != nil {
			return err
		}
		e.report(event)
	}
}

func (e *events) report(event event) {
	switch {
	case event.Listed != "":
		e.reporter.Listed(event.Listed, event.Tests)
	case event.Broken != "":
		e.reporter.Broken(event.Broken, event.Failure)
	case event.Started != nil:
		e.reporter.Started(*event.Started)
	case event.Finished != nil:
		e.reporter.Finished(*event.Finished, &event.Trace)
	case event.Shared != "":
		e.reporter.Shared(event.Shared, event.Trace)
	case event.Done:
		e.done = true
	default:
		e.fatal = event.Fatal
	}
}

// signalled is added to the number of a signal that has ended a process, to give its status.
const signalled = 128

// verdict says whether the runner did its work, given how it ended. Its exit status also tells of failing tests.
func (e *events) verdict(framework string, exit error) error {
	died, _ := errors.AsType[*proc.ExitError](exit)
	switch {
	case e.err != nil:
		return fmt.Errorf("read the results of %s: %w", framework, e.err)
	case e.fatal != "":
		return fmt.Errorf("%s stopped early: %s", framework, e.fatal)
	case e.done:
		return nil
	case died != nil && died.Code > signalled:
		// Python's own account of a crash is so long that only its end is kept.
		return fmt.Errorf("%s stopped early (%v): %w", framework, syscall.Signal(died.Code-signalled), exit)
	case exit != nil:
		return fmt.Errorf("%s stopped early: %w", framework, exit)
	default:
		return fmt.Errorf("%s stopped early: its process exited before the last test had finished", framework)
	}
}
