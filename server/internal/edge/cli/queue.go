package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
)

func (s *shell) queueCommand() *cobra.Command {
	return group("queue", "See and steer the queues that run tasks",
		&cobra.Command{
			Use: "list", Short: "List queues, with what each runs now and next", Args: cobra.NoArgs,
			RunE: s.withAPI(func(ctx context.Context, api ext.Client, _ []string) error {
				board, err := ext.BoardGet.Call(ctx, api, ext.None{})
				if err != nil {
					return err
				}
				return s.printQueues(board.Queues, board.Queues...)
			}),
		},
		s.queueSetCommand(),
		s.queuePause("pause NAME", "Start no more of a queue's tasks; a running one goes on", ext.QueueChanges{Paused: new(true)}),
		s.queuePause("resume NAME", "Let a paused queue go on", ext.QueueChanges{Paused: new(false)}),
		s.removeCommand("remove NAME", "Remove a queue that has no open task, and its worktree", ext.QueueRemove),
	)
}

func (s *shell) queueSetCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "set NAME", Aliases: []string{"add"}, Short: "Create a queue, or change how one works", Args: arguments(1, 1)}
	agent := cmd.Flags().String("agent", "", "its agent's `name`")
	manual := cmd.Flags().Bool("manual", false, "wait for each task to be started; --manual=false advances on its own")
	here := cmd.Flags().Bool("here", false, "work in this checkout; --here=false works in a worktree")
	cmd.RunE = s.withAPI(func(ctx context.Context, api ext.Client, args []string) error {
		return s.saveQueue(ctx, api, ext.QueueChanges{
			ID: args[0], Agent: given(cmd, "agent", agent), Manual: given(cmd, "manual", manual), Here: given(cmd, "here", here),
		})
	})
	return cmd
}

func (s *shell) queuePause(use, short string, changes ext.QueueChanges) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: arguments(1, 1),
		RunE: s.withAPI(func(ctx context.Context, api ext.Client, args []string) error {
			changes.ID = args[0]
			return s.saveQueue(ctx, api, changes)
		}),
	}
}

func (s *shell) saveQueue(ctx context.Context, api ext.Client, changes ext.QueueChanges) error {
	queue, err := ext.QueueSave.Call(ctx, api, changes)
	if err != nil {
		return err
	}
	return s.printQueues(queue, queue)
}

func (s *shell) printQueues(value any, queues ...ext.Queue) error {
	return s.print(value, func(out io.Writer) {
		if len(queues) == 0 {
			fmt.Fprintln(out, "No queues. `lanehand task add PROMPT --queue NAME` creates one.")
			return
		}
		rows := [][]string{{"NAME", "AGENT", "WORKS IN", "NOW", "NEXT", "OPEN", "IN REVIEW", ""}}
		for _, q := range queues {
			detail := cmp.Or(q.Detail, map[bool]string{true: "paused"}[q.Paused], map[bool]string{true: "manual"}[q.Manual])
			if q.Resumes > 0 {
				detail += "; resumes at " + time.UnixMilli(q.Resumes).Format("15:04")
			}
			rows = append(rows, []string{
				q.ID, cmp.Or(q.Agent, "-"), map[bool]string{true: "here", false: "worktree"}[q.Here],
				cmp.Or(q.Current, "-"), cmp.Or(q.Next, "-"), strconv.Itoa(q.Open), strconv.Itoa(q.InReview), detail,
			})
		}
		table(out, rows)
	})
}
