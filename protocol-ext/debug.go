package ext

import (
	"context"
	"slices"
	"strings"
)

var (
	// DebugStart launches a program or one test under its debugger, and returns at the first stop. A test also stops where it fails.
	DebugStart = method[DebugLaunch, DebugState]("debug/start", RoleAgent)
	// DebugBreak changes breakpoints, and when exceptions stop the program.
	DebugBreak = method[DebugBreaks, DebugState]("debug/break", RoleAgent)
	// DebugStep moves the program, and returns at the next stop.
	DebugStep = method[DebugMove, DebugState]("debug/step", RoleAgent)
	// DebugEval evaluates an expression, or in Python runs statements, in a frame of the stopped program.
	DebugEval = method[DebugQuery, DebugState]("debug/eval", RoleAgent)
	// DebugStop ends a program and its debugger.
	DebugStop = method[DebugRef, DebugState]("debug/stop", RoleAgent)
)

// DebugLaunch says what to debug: a program or a test.
type DebugLaunch struct {
	// Program is a source file, or a Go package's folder.
	Program string `json:"program,omitzero"`
	// Test is an id or a name, as for `test/run`.
	Test string   `json:"test,omitzero"`
	Args []string `json:"args,omitzero"`
	// Env is added to the caller's environment.
	Env map[string]string `json:"env,omitzero"`
	// Breakpoints are each `FILE:LINE` or a function's name, and then optionally `if CONDITION` or `log TEXT {EXPRESSION}`.
	Breakpoints []string   `json:"breakpoints,omitzero"`
	StopOnEntry bool       `json:"stopOnEntry,omitzero"`
	Exceptions  Exceptions `json:"exceptions,omitzero"`
	// Seconds is how long to wait for a stop: 20 by default, and at most 300. The program then runs on.
	Seconds float64 `json:"seconds,omitzero"`
}

// Exceptions says which exceptions, or panics, stop a program.
type Exceptions string

// When exceptions stop a program. The default is `uncaught`, which includes a test's failure.
const (
	StopAlways   Exceptions = "always"
	StopUncaught Exceptions = "uncaught"
	StopNever    Exceptions = "never"
)

// DebugRef names a debug session.
type DebugRef struct {
	// ID is absent for the caller's latest.
	ID string `json:"id,omitzero"`
}

// DebugBreaks lists what to change.
type DebugBreaks struct {
	DebugRef
	Add []string `json:"add,omitzero"`
	// Remove names breakpoints by their place, or is ["all"].
	Remove     []string   `json:"remove,omitzero"`
	Exceptions Exceptions `json:"exceptions,omitzero"`
}

// DebugMove moves a program.
type DebugMove struct {
	DebugRef
	// Action is continue, over, into, out or pause. For a program that is running, continue waits for it.
	Action  string  `json:"action"`
	Seconds float64 `json:"seconds,omitzero"`
}

// DebugQuery is something to evaluate.
type DebugQuery struct {
	DebugRef
	Expression string `json:"expression"`
	// Frame is a number from the stack. It is absent for the frame that the stop showed.
	Frame *int `json:"frame,omitzero"`
}

// DebugState is the answer to any debug request.
type DebugState struct {
	ID string `json:"id"`
	// State is stopped, running or ended.
	State string `json:"state"`
	// File is absolute. It and Line say where the project's own code has stopped.
	File   string          `json:"file,omitzero"`
	Line   int             `json:"line,omitzero"`
	Locals []DebugVariable `json:"locals,omitzero"`
	// Text is all of the answer in brief: the place, source, stack, locals and new output.
	Text string `json:"text"`
}

// DebugVariable is a value, cut if it is long.
type DebugVariable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// AtFailure runs a failing test under the debugger, and returns the place, the stack and the locals where it fails.
func AtFailure(ctx context.Context, api Client, test string) (string, error) {
	state, err := DebugStart.Call(ctx, api, DebugLaunch{Test: test, Seconds: 60})
	if err == nil && state.State != "ended" {
		_, err = DebugStop.Call(context.WithoutCancel(ctx), api, DebugRef{ID: state.ID})
	}
	return strings.TrimPrefix(state.Text, "["+state.ID+"] "), err
}

// isExample reports whether a test is one in Rust's documentation, of which no program is kept.
func (t Test) isExample() bool {
	return t.Framework == "rust" && (t.Name == "doc" || strings.HasPrefix(t.Name, "doc "))
}

// Debuggable reports whether a test can be named to the debugger.
func (t Test) Debuggable() bool {
	frameworks := []string{"go", "pytest", "unittest", "django", "rust", "junit", "node", "vitest", "jest"}
	return t.Name != "" && slices.Contains(frameworks, t.Framework) && !t.isExample()
}
