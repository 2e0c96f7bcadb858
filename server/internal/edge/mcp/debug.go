package mcp

import (
	"context"

	ext "lanehand/protocol-ext"
)

type debugStartInput struct {
	Program     string            `json:"program,omitempty" jsonschema:"a source file, or a Go package's folder"`
	Test        string            `json:"test,omitempty" jsonschema:"one test's id or name; it also stops where it fails"`
	Args        []string          `json:"args,omitempty"`
	Env         map[string]string `json:"env,omitempty"`
	Breakpoints []string          `json:"breakpoints,omitempty" jsonschema:"file:line or a function, then optionally 'if CONDITION' or 'log TEXT {EXPR}'"`
	StopOnEntry bool              `json:"stop_on_entry,omitempty"`
	Exceptions  ext.Exceptions    `json:"exceptions,omitempty" jsonschema:"always, uncaught (default) or never"`
	Seconds     float64           `json:"seconds,omitempty" jsonschema:"how long to wait for a stop; default 20"`
}

type debugID struct {
	ID string `json:"id,omitempty" jsonschema:"default: your latest"`
}

func debugTools(t *toolbox) {
	debugTool(t, "debug_start", "Run a program or a test under a debugger. Returns at the first stop, with source, stack and locals: quicker than adding prints.",
		ext.DebugStart, func(in debugStartInput) ext.DebugLaunch { return ext.DebugLaunch(in) })
	debugTool(t, "debug_step", "Move the debugged program, and return at its next stop.", ext.DebugStep, func(in struct {
		debugID
		Action  string  `json:"action" jsonschema:"continue, over, into, out or pause"`
		Seconds float64 `json:"seconds,omitempty"`
	}) ext.DebugMove {
		return ext.DebugMove{DebugRef: ext.DebugRef(in.debugID), Action: in.Action, Seconds: in.Seconds}
	})
	debugTool(t, "debug_eval", "Evaluate an expression in the stopped program. In Python, also statements, such as a revised function to call again.", ext.DebugEval, func(in struct {
		debugID
		Expression string `json:"expression"`
		Frame      *int   `json:"frame,omitempty" jsonschema:"a number from the stack"`
	}) ext.DebugQuery {
		return ext.DebugQuery{DebugRef: ext.DebugRef(in.debugID), Expression: in.Expression, Frame: in.Frame}
	})
	debugTool(t, "debug_break", "Add or remove breakpoints, written as for debug_start, or choose when exceptions stop.", ext.DebugBreak, func(in struct {
		debugID
		Add        []string       `json:"add,omitempty"`
		Remove     []string       `json:"remove,omitempty" jsonschema:"places, or all"`
		Exceptions ext.Exceptions `json:"exceptions,omitempty"`
	}) ext.DebugBreaks {
		return ext.DebugBreaks{DebugRef: ext.DebugRef(in.debugID), Add: in.Add, Remove: in.Remove, Exceptions: in.Exceptions}
	})
	debugTool(t, "debug_stop", "End the debugged program.", ext.DebugStop, func(in debugID) ext.DebugRef { return ext.DebugRef(in) })
}

func debugTool[In, P any](t *toolbox, name, description string, method ext.Method[P, ext.DebugState], params func(In) P) {
	addTool(t, name, description, func(ctx context.Context, api ext.Client, in In) (string, error) {
		state, err := method.Call(ctx, api, params(in))
		return state.Text, err
	})
}

// failureLocals offers the debugger for a run's failures or, if that was asked for, shows the first one under it.
func failureLocals(ctx context.Context, api ext.Client, tests []ext.Test, in testRunInput) string {
	for _, test := range tests {
		if test.Status != ext.TestFailed || !test.Debuggable() {
			continue
		}
		if !in.Debug {
			return "For the locals where it fails, run one test again with debug set.\n"
		}
		text, err := ext.AtFailure(ctx, api, test.ID)
		if err != nil {
			text = err.Error()
		}
		return "Under the debugger, " + test.ID + ":\n" + text + "\n"
	}
	return ""
}
