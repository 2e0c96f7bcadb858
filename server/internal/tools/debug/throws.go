package debug

import (
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	ext "lanehand/protocol-ext"
)

type sourceLine struct {
	file string
	line int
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
		return at < 0 || d.exceptions == ext.StopUncaught && lineOf(frames[at]) != d.plan.failsAt
	}
	return false
}

// thrown describes the exception that the program is stopped at.
func (d *debuggee) thrown(ctx context.Context, stop gjson.Result) string {
	what := stop.Get("text").Str + ": " + stop.Get("description").Str
	// Such a stop says only that it is one.
	if strings.HasPrefix(stop.Get("description").Str, "Paused on") {
		if info, err := d.conn.Call(ctx, "exceptionInfo", object{"threadId": threadOf(stop)}); err == nil {
			what = strings.Join(strings.Fields(info.Get("exceptionId").Str), " ")
		}
	}
	return strings.Trim(what, ": ")
}

func (d *debuggee) stackAt(ctx context.Context, stop gjson.Result) ([]gjson.Result, error) {
	ctx, cancel := limited(ctx)
	defer cancel()
	trace, err := d.conn.Call(ctx, "stackTrace", object{"threadId": threadOf(stop), "levels": stackDepth})
	return append([]gjson.Result{}, trace.Get("stackFrames").Array()...), err
}

func lineOf(frame gjson.Result) sourceLine {
	return sourceLine{file: frame.Get("source.path").Str, line: int(frame.Get("line").Int())}
}
