package debug

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/prompt"
)

// How much an answer shows.
const (
	sourceAround = 3
	stackDepth   = 60
	shownFrames  = 6
	shownValues  = 25
	valueBytes   = 160
	typeBytes    = 60
	resultBytes  = 4 << 10
)

// describe answers for a stop: the place, the source there, the stack and the locals.
func (d *debuggee) describe(ctx context.Context, stop gjson.Result) (ext.DebugState, error) {
	ctx, cancel := limited(ctx)
	defer cancel()
	if before := d.allBreaks(); d.entry != "" {
		d.entry = ""
		if err := d.sendBreaks(ctx, before); err != nil {
			return ext.DebugState{}, err
		}
	}
	var err error
	d.frames, err = d.stackAt(ctx, stop)
	if err != nil || len(d.frames) == 0 {
		return d.answer("It has stopped where the debugger has no stack to show; continue it."), nil //nolint:nilerr // the session is still of use
	}
	reason := stop.Get("reason").Str
	if d.focus = 0; reason != "step" {
		d.focus = max(0, slices.IndexFunc(d.frames, d.isOwn))
	}
	if top := d.frames[0].name; strings.HasSuffix(top, "(*common).Fail") {
		reason = "the test fails"
	} else if top == "runtime.gopanic" || strings.HasSuffix(top, "rust_panic") {
		reason = "panic"
	} else if reason == "exception" {
		reason = prompt.Clip(cmp.Or(d.thrown(ctx, stop), reason), 3*valueBytes)
	}
	frame := d.frames[d.focus]
	locals := d.locals(ctx, frame)
	state := d.answer(fmt.Sprintf("Stopped at %s (%s)\n%sStack:\n%sLocals:\n%s", d.placeOf(frame), reason, source(frame.file, frame.line), d.stack(), cmp.Or(listValues(locals), "  none")))
	state.File, state.Line, state.Locals = frame.file, frame.line, locals
	return state, nil
}

func (d *debuggee) isOwn(frame frame) bool {
	below, err := filepath.Rel(d.Root, frame.file)
	return err == nil && filepath.IsLocal(below) && !strings.Contains(below, "site-packages") && !strings.Contains(below, "node_modules")
}

func (d *debuggee) placeOf(frame frame) string {
	file := frame.file
	if file == "" {
		return frame.name + ", which has no source"
	}
	if d.isOwn(frame) {
		file, _ = filepath.Rel(d.Dir, file)
	}
	return fmt.Sprintf("%s:%d in %s", file, frame.line, frame.name)
}

// stack numbers the project's own frames, and the one on show.
func (d *debuggee) stack() string {
	var lines []string
	for i, frame := range d.frames {
		if i == d.focus || d.isOwn(frame) {
			lines = append(lines, fmt.Sprintf("  #%d %s\n", i, d.placeOf(frame)))
		}
	}
	if len(lines) > shownFrames {
		lines = append(lines[:shownFrames], fmt.Sprintf("  (%d more)\n", len(lines)-shownFrames))
	}
	return strings.Join(lines, "")
}

func source(file string, at int) string {
	text, _ := os.ReadFile(file)
	var shown strings.Builder
	number := 0
	for line := range strings.Lines(string(text)) {
		if number++; number > at+sourceAround {
			break
		}
		if number >= at-sourceAround {
			fmt.Fprintf(&shown, "%s%d %s\n", map[bool]string{true: "> ", false: "  "}[number == at], number, prompt.Clip(strings.TrimRight(line, "\r\n"), valueBytes))
		}
	}
	return shown.String()
}

func (d *debuggee) locals(ctx context.Context, frame frame) []ext.DebugVariable {
	scopes, _ := d.conn.Call(ctx, "scopes", object{"frameId": frame.id})
	var values []ext.DebugVariable
	// Each block around a line may have a scope of its own.
	for i, scope := range scopes.Get("scopes").Array() {
		if i == 0 || scope.Get("presentationHint").Str == "locals" {
			values = append(values, d.members(ctx, scope)...)
		}
	}
	return values
}

type variable struct {
	name, kind, value string
	reference         int64
}

func (d *debuggee) variables(ctx context.Context, reference int64) (all []variable) {
	if reference == 0 {
		return nil
	}
	listed, _ := d.conn.Call(ctx, "variables", object{"variablesReference": reference})
	for _, v := range listed.Get("variables").Array() {
		all = append(all, variable{v.Get("name").Str, v.Get("type").Str, v.Get("value").Str, v.Get("variablesReference").Int()})
	}
	return all
}

// members lists what a scope or a value holds.
func (d *debuggee) members(ctx context.Context, of gjson.Result) (values []ext.DebugVariable) {
	for _, v := range d.variables(ctx, of.Get("variablesReference").Int()) {
		name, kind, value := v.name, v.kind, v.value
		if d.plan.rudimentary && len(values) < shownValues {
			value = d.spell(ctx, v, spelledDepth)
		}
		// What a compiler or a test runner has made up.
		if strings.HasPrefix(name, "@") || strings.HasPrefix(name, "~") || name == "__exception__" || kind == "*testing.T" ||
			name == "this" && (value == "undefined" || value == "null") {
			continue
		}
		// Delve spells a table test's type out ahead of the value, which would leave no room for that.
		if len(kind) > typeBytes {
			value = strings.TrimSpace(strings.ReplaceAll(value, strings.TrimLeft(kind, "*[]"), ""))
		}
		values = append(values, ext.DebugVariable{Name: name, Value: cut(strings.ReplaceAll(value, "\n", `\n`), valueBytes)})
	}
	return values
}

func cut(value string, limit int) string {
	if len(value) > limit {
		return prompt.Clip(value, limit) + "… (cut; evaluate it or a part of it)"
	}
	return value
}

func listValues(values []ext.DebugVariable) string {
	var lines []string
	for _, value := range values[:min(len(values), shownValues)] {
		lines = append(lines, "  "+value.Name+" = "+value.Value)
	}
	if len(values) > shownValues {
		lines = append(lines, fmt.Sprintf("  (%d more)", len(values)-shownValues))
	}
	return strings.Join(lines, "\n")
}

func (d *debuggee) evaluate(ctx context.Context, query ext.DebugQuery) (ext.DebugState, error) {
	ctx, cancel := limited(ctx)
	defer cancel()
	number := *cmp.Or(query.Frame, &d.focus)
	if d.frames == nil {
		return ext.DebugState{}, ext.Errorf(ext.Conflict, "the program is running; pause it first")
	}
	if number < 0 || number >= len(d.frames) {
		return ext.DebugState{}, ext.Errorf(ext.Invalid, "there is no frame %d; the stack has %d", number, len(d.frames))
	}
	result, err := d.conn.Call(ctx, "evaluate", object{"expression": query.Expression, "frameId": d.frames[number].id, "context": "repl"})
	if err != nil {
		return ext.DebugState{}, ext.Errorf(ext.Invalid, "%s", cut(err.Error(), resultBytes))
	}
	value := cmp.Or(result.Get("result").Str, "Done.")
	if d.plan.rudimentary && value == "unknown" {
		return ext.DebugState{}, ext.Errorf(ext.Invalid, "this debugger evaluates only a variable or its fields, as in cart.items.size")
	} else if d.plan.rudimentary {
		value = d.spell(ctx, variable{value: value, reference: result.Get("variablesReference").Int()}, spelledDepth)
	}
	// A short value says all there is, unless it is only an object's name.
	if members := len(value) > valueBytes || strings.ContainsAny(value, "<…") || strings.Contains(value, "..."); members {
		value = cut(value, resultBytes) + "\n" + listValues(d.members(ctx, result))
	}
	return d.answer(strings.TrimSpace(value)), nil
}

// answer adds the notes and the output since the last one.
func (d *debuggee) answer(text string) ext.DebugState {
	state := ext.DebugState{ID: d.id, State: "running", Text: "[" + d.id + "] " + text}
	if output := d.takeOutput(); output != "" {
		state.Text += "\nOutput:\n" + output
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	state.Text, d.notes = strings.Join(append([]string{state.Text}, d.notes...), "\n"), nil
	if d.ended {
		state.State = "ended"
	} else if d.stop.Exists() {
		state.State = "stopped"
	}
	return state
}
