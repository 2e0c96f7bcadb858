package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
)

func (s *shell) undoCommand() *cobra.Command {
	var list bool
	cmd := &cobra.Command{
		Use: "undo [ID]", Short: "Take back a turn, a reject, a commit or an undo", Args: arguments(0, 1),
		Long: "Takes back the latest step. An ID names a step, or a session, task, goal or queue whose latest step is meant.\n" +
			"Edits made since then stay. An undo is a step too, so a second one redoes.",
		RunE: s.withProgress(func(ctx context.Context, api ext.Client, args []string) error {
			if list {
				return show(ctx, s, api, ext.UndoList, ext.None{}, printSteps)
			}
			return show(ctx, s, api, ext.Undo, ext.UndoRef{ID: strings.Join(args, "")}, printUndone)
		}),
	}
	cmd.Flags().BoolVar(&list, "list", false, "list the steps, newest first, and undo nothing")
	return cmd
}

func printUndone(out io.Writer, step ext.UndoStep) {
	fmt.Fprintf(out, "%s (%s)\n", plain(step.Title), count(len(step.Paths), "file"))
	if step.Note != "" {
		fmt.Fprintln(out, yellow.paint(step.Note))
	}
	offerUndo(out, step.ID)
}

// offerUndo says how to take a step back, if there was one.
func offerUndo(out io.Writer, step string) {
	if step != "" {
		fmt.Fprintln(out, faint.paint("To take this back: lanehand undo "+step))
	}
}

func printSteps(out io.Writer, steps []ext.UndoStep) {
	tabulate(out, steps, "There is nothing to undo.", func(step ext.UndoStep) []string {
		if step.Undone {
			step.Title += " (undone)"
		}
		at := time.UnixMilli(step.At).Format("Jan _2 15:04")
		return []string{step.ID, at, count(len(step.Paths), "file"), step.Title}
	})
}
