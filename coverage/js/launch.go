package js

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"lanehand/coverage"
	"lanehand/server/proc"
)

// request is what recorder/session.cjs reads.
type request struct {
	Action  string            `json:"action"`
	Root    string            `json:"root"`
	Runner  string            `json:"runner"`
	Cache   string            `json:"cache"`
	Args    []string          `json:"args"`
	Targets map[string]target `json:"targets"`
	Plain   bool              `json:"plain"`
}

type target struct {
	Only   []string `json:"only,omitempty"`
	Except []string `json:"except,omitempty"`
	// Urgent asks for the file to be started ahead of the others.
	Urgent bool `json:"urgent,omitempty"`
}

// launch starts a project's runner under the recorder, and hands over its events until it ends.
func launch(ctx context.Context, w *coverage.Workspace, p coverage.Project, r request, handle func(event)) error {
	manifest, err := findRunner(w, p)
	if err != nil {
		return err
	}
	scripts, err := w.Unpack(recorder)
	if err != nil {
		return err
	}
	s := p.Detail.(suite)
	r.Root, r.Runner, r.Cache = w.Root, filepath.Dir(manifest), w.CacheOf(p)
	r.Args = append(append([]string{}, s.args...), w.Settings.Args[p.Framework]...)
	start := coverage.Launch{Project: p, Request: r, Waits: r.Action == "run"}
	start.Prepare = func(folder string) (proc.Cmd, error) {
		ahead := r
		ahead.Targets, ahead.Plain = nil, false
		requestFile, main := filepath.Join(folder, "request.json"), filepath.Join(scripts, "recorder", p.Framework+"-main.cjs")
		cmd := w.CommandWith(p.Dir, s.variables, slices.Concat(nodeCommand(w), s.nodeArgs, []string{main})...)
		cmd.Env = cmd.Env.With("LANEHAND_JS_RUN="+requestFile, "LANEHAND_JS_PROJECT="+w.Abs(p.Dir))
		if coverage.Exists(requestFile) {
			return cmd, nil
		}
		return cmd, errors.Join(coverage.WriteJSON(requestFile, ahead), os.WriteFile(filepath.Join(folder, "events"), nil, 0o600))
	}
	runner, err := w.Start(ctx, start)
	if err != nil {
		return err
	}
	defer w.KeepSpare(ctx, start)
	defer runner.Close()
	events, err := os.Open(filepath.Join(runner.Folder, "events"))
	if err != nil {
		return err
	}
	defer events.Close()
	ended := make(chan error, 1)
	go func() { ended <- runner.Wait(ctx) }()
	return follow(events, ended, handle)
}

func nodeCommand(w *coverage.Workspace) []string {
	if len(w.Settings.Node) > 0 {
		return w.Settings.Node
	}
	return []string{"node"}
}

// findRunner returns the path of the runner's package.json.
func findRunner(w *coverage.Workspace, p coverage.Project) (string, error) {
	if manifest := installed(w, p.Dir, p.Framework+"/package.json"); manifest != "" {
		return manifest, nil
	}
	const advice = "install the project's packages, as with npm install"
	return "", fmt.Errorf("%s is in no node_modules folder at or above %s; %s", p.Framework, w.Abs(p.Dir), advice)
}

// installed returns the path of a package's file, looking where Node would from a folder, or "". Links are left to
// Node, as they may lead elsewhere where it runs.
func installed(w *coverage.Workspace, from, file string) string {
	for dir := w.Abs(from); ; dir = filepath.Dir(dir) {
		found := filepath.Join(dir, "node_modules", file)
		if _, err := os.Stat(found); err == nil {
			return found
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

const followEvery = 25 * time.Millisecond

// follow reads events as they are appended. They come through a file because workers inherit no pipe of ours.
func follow(file *os.File, ended <-chan error, handle func(event)) error {
	reader := bufio.NewReaderSize(file, 1<<16)
	var line []byte
	drain := func() {
		for {
			part, err := reader.ReadBytes('\n')
			if line = append(line, part...); err != nil {
				return
			}
			// A line that a crash cut short is dropped, which leaves its test stale.
			if e := (event{}); json.Unmarshal(line, &e) == nil {
				handle(e)
			}
			line = line[:0]
		}
	}
	ticker := time.NewTicker(followEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			drain()
		case err := <-ended:
			drain()
			return err
		}
	}
}
