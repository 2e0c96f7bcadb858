package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
)

const debugHelp = "c continue, n over, s into, o out, pause, p EXPRESSION, b BREAKPOINT, d BREAKPOINT, q quit"

func (s *shell) debugCommand() *cobra.Command {
	var launch ext.DebugLaunch
	cmd := &cobra.Command{
		Use: "debug TEST|PROGRAM [-- ARGUMENT...]", Short: "Run a test or a program under its debugger, and show the locals where it fails or stops",
		Long: "Runs a test, or a source file or Go package, under its debugger, and shows the first stop.\nIn a terminal you can go on from there: " + debugHelp + ".",
		Args: arguments(1, -1),
		RunE: s.withAPI(func(ctx context.Context, api ext.Client, args []string) error {
			if path, missing := s.existing(args[0]); missing == nil {
				launch.Program = path
			} else {
				launch.Test = args[0]
			}
			launch.Args = args[1:]
			state, err := ext.DebugStart.Call(ctx, api, launch)
			if err != nil {
				return err
			}
			session := ext.DebugRef{ID: state.ID}
			defer func() { _, _ = ext.DebugStop.Call(ctx, api, session) }()
			err = s.print(state, func(out io.Writer) { fmt.Fprintln(out, plain(state.Text)) })
			for err == nil && s.interactive && !s.json && state.State != "ended" {
				line, open := s.ask("(debug) ")
				if !open || line == "q" {
					break
				}
				if next, failed := debugStep(ctx, api, session, line); failed != nil {
					fmt.Fprintln(os.Stderr, red.paint(failed.Error()))
				} else {
					state = next
					fmt.Println(plain(state.Text))
				}
			}
			return err
		}),
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&launch.Breakpoints, "break", "b", nil, "stop at this `place`: FILE:LINE or a function, then optionally 'if CONDITION' or 'log TEXT'")
	flags.StringToStringVar(&launch.Env, "env", nil, "set `NAME=value` for it")
	flags.BoolVar(&launch.StopOnEntry, "entry", false, "stop on its first line")
	flags.StringVar((*string)(&launch.Exceptions), "exceptions", "", "`when` exceptions stop it: always, uncaught or never")
	flags.Float64Var(&launch.Seconds, "seconds", 0, "how `long` to wait for a stop (20)")
	return cmd
}

var debugMoves = map[string]string{"c": "continue", "n": "over", "s": "into", "o": "out", "pause": "pause"}

func debugStep(ctx context.Context, api ext.Client, session ext.DebugRef, line string) (ext.DebugState, error) {
	switch word, rest, _ := strings.Cut(line, " "); {
	case debugMoves[word] != "":
		return ext.DebugStep.Call(ctx, api, ext.DebugMove{DebugRef: session, Action: debugMoves[word]})
	case word == "p":
		return ext.DebugEval.Call(ctx, api, ext.DebugQuery{DebugRef: session, Expression: rest})
	case word == "b":
		return ext.DebugBreak.Call(ctx, api, ext.DebugBreaks{DebugRef: session, Add: []string{rest}})
	case word == "d":
		return ext.DebugBreak.Call(ctx, api, ext.DebugBreaks{DebugRef: session, Remove: []string{rest}})
	default:
		return ext.DebugState{}, ext.Errorf(ext.Invalid, debugHelp)
	}
}
