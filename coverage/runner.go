package coverage

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"lanehand/server/proc"
)

// Launch says how a test runner is started.
type Launch struct {
	Project Project
	// Prepare writes what the runner needs into a folder of its own, and returns its command. It may be called again.
	Prepare func(folder string) (proc.Cmd, error)
	// Request says what to run. It goes into run.json in that folder.
	Request any
	// Waits says that the runner can be a spare. It is one if its folder has a file named "spare". It then loads only
	// itself, writes a Loaded to loaded.json in one step, and waits for the end of its input before it reads run.json.
	Waits bool
}

// Loaded has the absolute paths on which all that a waiting runner has loaded depends, those that are absent too.
type Loaded []string

// Runner is a started process that is used for one run.
type Runner struct {
	Folder  string
	command proc.Cmd
	process *proc.Piped
	started time.Time
	// dir is the folder that it was started in.
	dir os.FileInfo
}

const requestFile = "run.json"

// Start begins a run, in a runner that was started ahead if that is as good as a new one.
func (w *Workspace) Start(ctx context.Context, l Launch) (r *Runner, err error) {
	if r = w.Spares.take(ctx, w, l); r != nil {
		err = WriteJSON(filepath.Join(r.Folder, requestFile), l.Request)
	} else if r, err = w.start(l, requestFile, l.Request); err != nil {
		return nil, err
	}
	if err = errors.Join(err, r.process.In.Close()); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// start starts a runner whose folder has one file of ours.
func (w *Workspace) start(l Launch, file string, content any) (_ *Runner, err error) {
	r := &Runner{started: time.Now()}
	if r.Folder, err = os.MkdirTemp(w.Scratch, l.Project.Framework+"-run-"); err != nil {
		return nil, err
	}
	if err = WriteJSON(filepath.Join(r.Folder, file), content); err == nil {
		r.command, err = l.Prepare(r.Folder)
	}
	if err == nil {
		r.dir, _ = os.Stat(r.command.Dir)
		r.process, err = proc.StartPiped(r.command)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(r.Folder))
	}
	go io.Copy(io.Discard, r.process.Out) //nolint:errcheck // results come through files
	return r, nil
}

// Wait returns how the runner ended. Cancelling ctx stops it.
func (r *Runner) Wait(ctx context.Context) error { return r.process.Wait(ctx) }

// Close ends the runner, and removes its folder.
func (r *Runner) Close() {
	r.process.Stop()
	// The run is over, and what is left is tidied away later.
	_ = errors.Join(r.process.In.Close(), r.process.Out.Close(), os.RemoveAll(r.Folder))
}

func (r *Runner) isStartedBy(c proc.Cmd) bool {
	return slices.Equal(c.Argv, r.command.Argv) && c.Dir == r.command.Dir && slices.Equal(c.Env.With(), r.command.Env.With())
}

// WriteJSON writes a file for a runner.
func WriteJSON(path string, value any) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o600)
}
