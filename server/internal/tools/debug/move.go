package debug

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/tidwall/gjson"

	ext "lanehand/protocol-ext"
)

const (
	usualWait = 20 * time.Second
	maxWait   = 5 * time.Minute
	// requestLimit bounds any one request to an adapter.
	requestLimit = time.Minute
)

func limited(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, requestLimit, fmt.Errorf("the debugger did not answer within %s; if an expression is still running, stop the program", requestLimit))
}

var commands = map[string]string{"continue": "continue", "over": "next", "into": "stepIn", "out": "stepOut", "pause": "pause"}

func (d *debuggee) move(ctx context.Context, action string) error {
	ctx, cancel := limited(ctx)
	defer cancel()
	d.mu.Lock()
	stop, ended := d.stop, d.ended
	d.mu.Unlock()
	switch {
	case commands[action] == "":
		return ext.Errorf(ext.Invalid, "there is no action %q; there are continue, over, into, out and pause", action)
	// A stop that came after the last answer is shown before the program moves on.
	case ended, stop.Exists() && (action == "pause" || d.frames == nil), !stop.Exists() && action == "continue":
		return nil
	case action == "pause":
		threads, _ := d.conn.Call(ctx, "threads", object{})
		_, err := d.conn.Call(ctx, "pause", object{"threadId": threadOr1(threads.Get("threads.0.id"))})
		return err
	case !stop.Exists():
		return ext.Errorf(ext.Conflict, "the program is running; pause it first")
	}
	return d.resume(ctx, commands[action], stop)
}

func (d *debuggee) resume(ctx context.Context, command string, stop gjson.Result) error {
	set := func(to gjson.Result) {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.stop = to
	}
	set(gjson.Result{})
	if _, err := d.conn.Call(ctx, command, object{"threadId": threadOf(stop)}); err != nil {
		set(stop)
		return err
	}
	d.frames = nil
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.stop.Exists() && len(d.laterStops) > 0 {
		d.stop = d.laterStops[0]
		d.laterStops = d.laterStops[1:]
	}
	return nil
}

func threadOf(stop gjson.Result) int64 { return threadOr1(stop.Get("threadId")) }

// threadOr1 guesses a thread where the adapter names none. Some count from 0.
func threadOr1(id gjson.Result) int64 {
	if id.Exists() {
		return id.Int()
	}
	return 1
}

// await returns when the program has stopped or ended, or when the time is up.
func (d *debuggee) await(ctx context.Context, seconds float64) (ext.DebugState, error) {
	wait := min(cmp.Or(time.Duration(max(seconds, 0)*float64(time.Second)), usualWait), maxWait)
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for {
		var stop, child gjson.Result
		var stoppedIn int
		var ended bool
		happened := d.until(waiting, func() bool {
			stop, stoppedIn, ended = d.stop, d.stoppedIn, d.ended
			if len(d.children) > 0 {
				child = d.children[0]
			}
			return stop.Exists() || child.Exists() || ended
		})
		if stop.Exists() {
			d.conn = d.conns[stoppedIn]
		}
		var err error
		switch {
		case ctx.Err() != nil:
			return ext.DebugState{}, context.Cause(ctx)
		case !happened && waiting.Err() != nil:
			return d.answer(fmt.Sprintf("It has not stopped within %s, and runs on. It may be busy, or waiting for something. Pause it to see where, or continue to wait.", wait)), nil
		case !happened || ended:
			text := d.endText(ctx)
			d.close()
			return d.answer(text), nil
		case child.Exists():
			err = d.adoptChild(ctx, child)
		case d.passesOver(ctx, stop):
			err = d.resume(ctx, "continue", stop)
		default:
			return d.describe(ctx, stop)
		}
		if err != nil {
			return ext.DebugState{}, err
		}
	}
}

func (d *debuggee) endText(ctx context.Context) string {
	d.mu.Lock()
	status := d.exitCode
	d.mu.Unlock()
	// An adapter that has only attached cannot know it.
	if d.runner != nil {
		status = d.awaitRunner(ctx)
	}
	if status == "" {
		return "The program has ended."
	}
	return "The program has ended, with status " + status + "."
}
