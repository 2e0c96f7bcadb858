package debug

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"lanehand/coverage"
	ext "lanehand/protocol-ext"
)

type sourceLine struct {
	file string
	line int
}

type frame struct {
	sourceLine
	id   int64
	name string
}

// aimAtFailure returns the command that runs a test. Its runner catches every error, so the debugger cannot tell which
// one fails the test. A run ahead shows where that one is thrown.
func (p *plan) aimAtFailure(ctx context.Context, place Place, t target) (coverage.Solo, error) {
	ran, err := place.Run(ctx, t.test.ID)
	if err != nil {
		return coverage.Solo{}, err
	}
	for _, test := range ran.Tests {
		// A file that has not run stands for its tests.
		if test.Failure != nil && (test.ID == t.test.ID || test.Name == "" || t.test.Name == "") {
			t.test = test
			p.failsAt = sourceLine{file: filepath.Join(t.root, test.Failure.File), line: test.Failure.Line}
			p.failure, _, _ = strings.Cut(test.Failure.Message, "\n")
			p.filters[ext.StopUncaught] = p.filters[ext.StopAlways]
			break
		}
	}
	p.entry = t.path + ":" + itoa(max(1, t.test.Line))
	return place.Alone(ctx, t.test)
}

// passesOver reports whether the program is stopped at an exception that the caller has not asked to see.
func (d *debuggee) passesOver(ctx context.Context, stop gjson.Result) bool {
	switch {
	case stop.Get("reason").Str != "exception":
		return false
	case d.exceptions == ext.StopNever:
		return true
	case d.exceptions == ext.StopAlways && d.plan.throwsWithin, d.plan.failsAt.file != "":
		frames, _ := d.stackAt(ctx, stop)
		at := slices.IndexFunc(frames, d.isOwn)
		return at < 0 || d.exceptions == ext.StopUncaught && frames[at].sourceLine != d.plan.failsAt
	}
	return false
}

// thrown describes the exception that the program is stopped at.
func (d *debuggee) thrown(ctx context.Context, stop gjson.Result) string {
	// To describe an exception, that adapter would run the program's code, and lose its frames.
	if d.plan.rudimentary && d.frames[d.focus].sourceLine == d.plan.failsAt {
		return "the test fails here with " + d.plan.failure
	}
	what := stop.Get("text").Str + ": " + stop.Get("description").Str
	// Such a stop says only that it is one.
	if strings.HasPrefix(stop.Get("description").Str, "Paused on") {
		if info, err := d.conn.Call(ctx, "exceptionInfo", object{"threadId": threadOf(stop)}); err == nil {
			what = strings.Join(strings.Fields(info.Get("exceptionId").Str), " ")
		}
	}
	return strings.Trim(what, ": ")
}

func (d *debuggee) stackAt(ctx context.Context, stop gjson.Result) ([]frame, error) {
	ctx, cancel := limited(ctx)
	defer cancel()
	if d.plan.rudimentary {
		if _, err := d.conn.Call(ctx, "threads", object{}); err != nil {
			return nil, err
		}
	}
	trace, err := d.conn.Call(ctx, "stackTrace", object{"threadId": threadOf(stop), "levels": stackDepth})
	frames := []frame{}
	for _, f := range trace.Get("stackFrames").Array() {
		file := f.Get("source.path").Str
		at := sourceLine{file: cmp.Or(d.linked[file], file), line: int(f.Get("line").Int())}
		frames = append(frames, frame{sourceLine: at, id: f.Get("id").Int(), name: f.Get("name").Str})
	}
	return frames, err
}
