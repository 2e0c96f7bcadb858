package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
	"lanehand/server/internal/edge/daemon"
	"lanehand/server/proc"
)

// modelPatience is how long anything may take before it counts as stuck.
const modelPatience = 45 * time.Second

// modelRun is one seed's repository, and all that its users know. Its locks are taken in the order of the fields.
// They keep apart only what git itself, or a snapshot, cannot tell apart.
type modelRun struct {
	*harness.Project
	t      *testing.T
	tally  *modelTally
	ledger ledger
	began  time.Time
	// jobs and turns count tasks and the conversation's turns, and serial numbers every other line.
	jobs, turns, serial atomic.Int64
	// undoKinds maps the id of an undo to the kind of the step that its chain began with.
	undoKinds sync.Map
	// comments has the lines that comments asked for, as its keys.
	comments sync.Map

	// keyboard is held for the user's own edits and git commands, and for a conversation's turn, during which any edit
	// would count as the agent's. It guards session and own.
	keyboard sync.Mutex
	session  string
	// own has the user's lines, each with the branch that they committed it to, or "".
	own map[string]string

	// files is shared by calls that may move a branch or write the checkout. Editing a file, git switch and git stash
	// take it alone: they read before they lock, so they would overwrite a landing whatever Lanehand did.
	files sync.RWMutex

	// link guards api. It is held alone from a kill until the next daemon answers.
	link sync.RWMutex
	api  *daemon.Connection

	logging sync.Mutex
	log     []string
}

func newModel(t *testing.T, tally *modelTally) *modelRun {
	p := newModelProject(t)
	return &modelRun{Project: p, t: t, tally: tally, began: time.Now(), own: map[string]string{}, api: p.Attach()}
}

func (m *modelRun) connection() *daemon.Connection {
	m.link.RLock()
	defer m.link.RUnlock()
	return m.api
}

// killDaemon runs on the test's own goroutine.
func (u *modelUser) killDaemon() {
	u.link.Lock()
	defer u.link.Unlock()
	u.logf("%s kills the daemon", u.name)
	kill(u.t, u.api.Info.PID)
	u.api = u.Attach()
	u.logf("the next daemon answers")
	u.tally.add("kill")
}

// receipt is what a user knows of a call. One that is neither acknowledged nor refused was cut off by a kill.
type receipt struct {
	began, ended          time.Time
	acknowledged, refused bool
}

// query makes a call that changes nothing, and so is left out of the log.
func query[P, R any](u *modelUser, method ext.Method[P, R], params P) (R, bool) {
	result, r, _ := attemptCall(u, method, params)
	return result, r.acknowledged
}

// request makes a call and logs it.
func request[P, R any](u *modelUser, method ext.Method[P, R], params P) (R, receipt) {
	name := strings.TrimPrefix(method.Name, "lanehand/")
	u.logf("%s > %s %s", u.name, name, briefly(params))
	result, r, err := attemptCall(u, method, params)
	if err != nil {
		u.logf("%s < %s failed: %v", u.name, name, err)
	} else {
		u.logf("%s < %s %s", u.name, name, briefly(result))
	}
	return result, r
}

// attemptCall returns from a call that was cut off only once the next daemon has recovered, which may complete it.
func attemptCall[P, R any](u *modelUser, method ext.Method[P, R], params P) (R, receipt, error) {
	ctx, cancel := context.WithTimeout(u.t.Context(), modelPatience)
	defer cancel()
	r := receipt{began: time.Now()}
	api := u.connection()
	result, err := method.Call(ctx, api, params)
	_, r.refused = errors.AsType[*ext.Error](err)
	r.acknowledged = err == nil
	switch {
	case r.refused && strings.Contains(err.Error(), "hit a bug"):
		u.faultf("%v", err)
	case r.acknowledged || r.refused:
	case ctx.Err() != nil:
		u.faultf("%s %s is stuck", method.Name, briefly(params))
	case u.connection() == api:
		u.faultf("%s lost a daemon that nobody killed: %v", method.Name, err)
	}
	r.ended = time.Now()
	return result, r, err
}

func briefly(value any) string {
	text, _ := json.Marshal(value)
	return fmt.Sprintf("%.240s", text)
}

func (m *modelRun) logf(format string, args ...any) {
	m.logging.Lock()
	defer m.logging.Unlock()
	m.log = append(m.log, fmt.Sprintf("%6.3f ", time.Since(m.began).Seconds())+fmt.Sprintf(format, args...))
}

// faultf fails the test from any goroutine. The seed ends at the next quiet point.
func (m *modelRun) faultf(format string, args ...any) {
	m.t.Helper()
	m.logf("FAULT: "+format, args...)
	m.t.Errorf(format, args...)
}

// put is Write for any goroutine.
func (m *modelRun) put(name, text string) {
	err := os.WriteFile(filepath.Join(m.Dir, name), []byte(text), 0o644)
	if err != nil {
		m.faultf("%v", err)
	}
}

// explain prints all that is needed to understand a failure.
func (m *modelRun) explain(seed uint64) {
	if !m.t.Failed() {
		return
	}
	m.t.Logf("seed %d, with %d users:\n%s", seed, *modelUsers, strings.Join(m.log, "\n"))
	ctx, cancel := context.WithTimeout(m.t.Context(), modelPatience)
	defer cancel()
	for _, command := range []string{
		"lanehand task list", "lanehand history", "lanehand questions", "lanehand undo --list",
		"git log --graph --oneline --decorate --name-only main side", "git status --short --branch",
	} {
		out, err := proc.Output(ctx, m.Cmd(strings.Fields(command)...))
		if err != nil {
			out = fmt.Append(out, err)
		}
		m.t.Logf("$ %s\n%s", command, out)
	}
}
