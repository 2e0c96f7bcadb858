package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
)

func (s *shell) goalCommand() *cobra.Command {
	return group("goal", "Group tasks under goals",
		&cobra.Command{
			Use: "list", Short: "List goals", Args: cobra.NoArgs,
			RunE: s.withAPI(func(ctx context.Context, api ext.Client, _ []string) error {
				board, err := ext.BoardGet.Call(ctx, api, ext.None{})
				if err != nil {
					return err
				}
				return s.printGoals(board.Goals, board.Goals...)
			}),
		},
		s.goalSave("add TITLE", "Add a goal", func(args []string, changes *ext.GoalChanges) { changes.Title = strings.Join(args, " ") }),
		s.goalSave("set GOAL [TITLE]", "Change a goal's title or description", func(args []string, changes *ext.GoalChanges) {
			changes.ID, changes.Title = args[0], strings.Join(args[1:], " ")
		}),
		s.goalSave("later GOAL", "Set a goal aside: none of its tasks start", func(args []string, changes *ext.GoalChanges) {
			changes.ID, changes.Later = strings.Join(args, " "), new(true)
		}),
		s.goalSave("now GOAL", "Take up a goal that was set aside", func(args []string, changes *ext.GoalChanges) {
			changes.ID, changes.Later = strings.Join(args, " "), new(false)
		}),
		s.removeCommand("remove GOAL", "Remove a goal, and keep its tasks", ext.GoalRemove),
	)
}

func (s *shell) goalSave(use, short string, fill func(args []string, changes *ext.GoalChanges)) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: arguments(1, -1)}
	description := cmd.Flags().String("description", "", "what the goal is for, as `text` for its tasks' agents")
	cmd.RunE = s.withAPI(func(ctx context.Context, api ext.Client, args []string) error {
		changes := ext.GoalChanges{Description: given(cmd, "description", description)}
		fill(args, &changes)
		goal, err := ext.GoalSave.Call(ctx, api, changes)
		if err != nil {
			return err
		}
		return s.printGoals(goal, goal)
	})
	return cmd
}

// given is a flag's value, or nil if the flag was not used.
func given[T any](cmd *cobra.Command, flag string, value *T) *T {
	if cmd.Flags().Changed(flag) {
		return value
	}
	return nil
}

func (s *shell) removeCommand(use, short string, method ext.Method[ext.TaskRef, ext.None]) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: arguments(1, 1),
		RunE: s.withAPI(func(ctx context.Context, api ext.Client, args []string) error {
			removed := ext.TaskRef{ID: args[0]}
			if _, err := method.Call(ctx, api, removed); err != nil {
				return err
			}
			return s.print(removed, func(out io.Writer) { fmt.Fprintf(out, "Removed %s.\n", plain(removed.ID)) })
		}),
	}
}

func (s *shell) printGoals(value any, goals ...ext.Goal) error {
	return s.print(value, func(out io.Writer) {
		if len(goals) == 0 {
			fmt.Fprintln(out, "No goals. Add one with `lanehand goal add TITLE`.")
			return
		}
		rows := [][]string{{"ID", "DONE", "TITLE", ""}}
		for _, goal := range goals {
			rows = append(rows, []string{goal.ID, fmt.Sprintf("%d/%d", goal.Done, goal.Total), brief(goal.Title), map[bool]string{true: "set aside"}[goal.Later]})
		}
		table(out, rows)
	})
}
