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
		Use: "undo [ID]", Short: "Take back a turn, a reject, a finish or an undo", Args: arguments(0, 1),
		Long: "Takes back the latest step, or the one with this ID, or the latest of this session. Edits made since then stay. An undo is a step too.",
		RunE: s.withAPI(func(ctx context.Context, api ext.Client, args []string) error {
			if list {
				return s.listSteps(ctx, api)
			}
			step, err := ext.Undo.Call(ctx, api, ext.UndoRef{ID: strings.Join(args, "")})
			if err != nil {
				return err
			}
			return s.print(step, func(out io.Writer) {
				fmt.Fprintf(out, "%s (%s)\n%s\n", plain(step.Title), count(len(step.Paths), "file"), faint.paint("To take this back: lanehand undo "+step.ID))
			})
		}),
	}
	cmd.Flags().BoolVar(&list, "list", false, "list the steps, newest first, and undo nothing")
	return cmd
}

func (s *shell) listSteps(ctx context.Context, api ext.Client) error {
	steps, err := ext.UndoList.Call(ctx, api, ext.None{})
	if err != nil {
		return err
	}
	return s.print(steps, func(out io.Writer) {
		var rows [][]string
		for _, step := range steps {
			if step.Undone {
				step.Title += " (undone)"
			}
			rows = append(rows, []string{step.ID, time.UnixMilli(step.At).Format("Jan _2 15:04"), count(len(step.Paths), "file"), step.Title})
		}
		if table(out, rows); len(rows) == 0 {
			fmt.Fprintln(out, "There is nothing to undo.")
		}
	})
}
