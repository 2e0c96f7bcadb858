package python

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"lanehand/coverage"
	"lanehand/server/proc"
)

// request is run.json, which the recorder's suite.py reads.
type request struct {
	ListsOnly bool              `json:"listsOnly"`
	Targets   []coverage.Target `json:"targets"`
	Plain     bool              `json:"plain"`
}

// pollEvery bounds how late a result is seen.
const pollEvery = 25 * time.Millisecond

func (language) Discover(ctx context.Context, w *coverage.Workspace, p coverage.Project, files []string, r coverage.Reporter) error {
	targets := make([]coverage.Target, len(files))
	for i, file := range files {
		targets[i].File = file
	}
	return execute(ctx, w, p, request{ListsOnly: true, Targets: targets}, r)
}

func (language) Run(ctx context.Context, w *coverage.Workspace, p coverage.Project, targets []coverage.Target, r coverage.Reporter) error {
	return execute(ctx, w, p, request{Targets: targets}, r)
}

// Divides leaves out Django, whose tests share their databases.
func (language) Divides(p coverage.Project) bool { return p.Framework != django }

func (language) RunsPlainly(coverage.Project) bool { return true }

func (language) RunPlain(ctx context.Context, w *coverage.Workspace, p coverage.Project, targets []coverage.Target, r coverage.Reporter) error {
	return execute(ctx, w, p, request{Targets: targets, Plain: true}, r)
}

func execute(ctx context.Context, w *coverage.Workspace, p coverage.Project, request request, r coverage.Reporter) error {
	launch := coverage.Launch{Project: p, Request: request, Waits: p.Framework == pytest && !request.ListsOnly}
	launch.Prepare = func(job string) (proc.Cmd, error) { return prepare(w, p, request, job) }
	runner, err := w.Start(ctx, launch)
	if err != nil {
		return err
	}
	defer w.KeepSpare(ctx, launch)
	defer runner.Close()
	ended := make(chan error, 1)
	go func() { ended <- runner.Wait(ctx) }()

	events := &events{folder: runner.Folder, reporter: clashReporter{r, p.Detail.(detail).clashes, request.Targets}, offsets: map[string]int64{}}
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			events.read()
		case err := <-ended:
			events.read()
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return events.verdict(p.Framework, err)
		}
	}
}

// prepare writes the job's files and returns the command that takes it up.
func prepare(w *coverage.Workspace, p coverage.Project, request request, job string) (proc.Cmd, error) {
	folder, err := w.Unpack(scripts)
	if err != nil {
		return proc.Cmd{}, err
	}
	places := map[string]string{"root": w.Root, "origin": w.Origin, "scratch": w.Scratch}
	if err := coverage.WriteJSON(filepath.Join(job, "job.json"), places); err != nil {
		return proc.Cmd{}, fmt.Errorf("prepare the test run: %w", err)
	}
	runner := []string{"-m", "lanehand_recorder." + p.Framework + "_runner"}
	if p.Framework == pytest {
		runner = []string{"-m", "lanehand_recorder.pytest_runner", "-p", "lanehand_recorder.pytest_plugin", "-o", "cache_dir=" + filepath.Join(job, "cache")}
		if request.ListsOnly {
			runner = append(runner, "--collect-only")
		}
	}
	python := p.Detail.(detail).python
	command := w.Command(p.Dir, slices.Concat(python.argv, runner, w.Settings.Args[p.Framework])...)
	command.Env = command.Env.Without("LANEHAND_PYTHON_OWNER", "PYTHONDONTWRITEBYTECODE").With(
		"LANEHAND_PYTHON_JOB="+job,
		"PYTHONPYCACHEPREFIX="+w.Mirror(),
		inFront(command.Env, "PYTHONPATH", folder),
		// As in an activated environment, tests find its programs by name.
		inFront(command.Env, "PATH", filepath.Dir(python.Executable)),
	)
	return command, nil
}

// inFront returns the entry of a search path that has folder first. An empty element would mean the working folder.
func inFront(env proc.Env, name, folder string) string {
	if rest := env.Get(name); rest != "" {
		folder += string(filepath.ListSeparator) + rest
	}
	return name + "=" + folder
}
