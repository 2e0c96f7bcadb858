package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
)

func (s *shell) goalCommand() *cobra.Command {
	return group("goal", "Group tasks under goals",
		command("list", "List goals", cobra.NoArgs,
			boardPart(s, func(board ext.Board) []ext.Goal { return board.Goals }, printGoals)),
		s.goalSave("add TITLE", "Add a goal", func(args []string, changes *ext.GoalChanges) { changes.Title = strings.Join(args, " ") }),
		s.goalSave("set GOAL [TITLE]", "Change a goal's title, description or branch", func(args []string, changes *ext.GoalChanges) {
			changes.ID, changes.Title = args[0], strings.Join(args[1:], " ")
		}),
		s.goalSave("later GOAL", "Set a goal aside: none of its tasks start", func(args []string, changes *ext.GoalChanges) {
			changes.ID, changes.Later = strings.Join(args, " "), new(true)
		}),
		s.goalSave("now GOAL", "Take up a goal that was set aside", func(args []string, changes *ext.GoalChanges) {
			changes.ID, changes.Later = strings.Join(args, " "), new(false)
		}),
		command("remove GOAL", "Remove a goal, and keep its tasks", arguments(1, 1),
			confirming(s, ext.GoalRemove, taskRef, removed)),
	)
}

func (s *shell) goalSave(use, short string, fill func(args []string, changes *ext.GoalChanges)) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: arguments(1, -1)}
	description := cmd.Flags().String("description", "", "what the goal is for, as `text` for its tasks' agents")
	branch := cmd.Flags().String("branch", "", "commit its tasks on this `branch`; one that is missing is made")
	cmd.RunE = calling(s, ext.GoalSave, func(args []string) ext.GoalChanges {
		changes := ext.GoalChanges{Description: given(cmd, "description", description), Branch: given(cmd, "branch", branch)}
		fill(args, &changes)
		return changes
	}, one(printGoals))
	return cmd
}

// boardPart makes the body of a command that lists one part of the board.
func boardPart[T any](s *shell, part func(ext.Board) T, text func(io.Writer, T)) body {
	return s.withAPI(func(ctx context.Context, api ext.Client, _ []string) error {
		board, err := ext.BoardGet.Call(ctx, api, ext.None{})
		if err != nil {
			return err
		}
		return s.print(part(board), func(out io.Writer) { text(out, part(board)) })
	})
}

func removed(ref ext.TaskRef) string { return "Removed " + ref.ID + "." }

func printGoals(out io.Writer, goals []ext.Goal) {
	for _, goal := range goals {
		sayMade(out, goal.Made)
	}
	tabulate(out, goals, "No goals. Add one with `lanehand goal add TITLE`.", func(goal ext.Goal) []string {
		aside := map[bool]string{true: "set aside "}[goal.Later]
		if goal.Pull != nil {
			aside += fmt.Sprintf("#%d %s", goal.Pull.Number, goal.Pull.Text)
		}
		return []string{goal.ID, fmt.Sprintf("%d/%d", goal.Done, goal.Total), brief(goal.Title), cmp.Or(goal.Branch, "-"), aside}
	}, "ID", "DONE", "TITLE", "BRANCH", "")
}
