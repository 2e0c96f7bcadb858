package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
)

func (s *shell) queueCommand() *cobra.Command {
	pause := func(paused *bool) body {
		changes := func(args []string) ext.QueueChanges { return ext.QueueChanges{ID: args[0], Paused: paused} }
		return calling(s, ext.QueueSave, changes, one(printQueues))
	}
	return group("queue", "See and steer the queues that run tasks",
		command("list", "List queues, with what each runs now and next", cobra.NoArgs,
			boardPart(s, func(board ext.Board) []ext.Queue { return board.Queues }, printQueues)),
		command("workers", "List the other machines that can run queues", cobra.NoArgs,
			boardPart(s, func(board ext.Board) []ext.Worker { return board.Workers }, printWorkers)),
		s.queueSetCommand(),
		command("pause NAME", "Start no more of a queue's tasks; a running one goes on", arguments(1, 1),
			pause(new(true))),
		command("resume NAME", "Let a paused queue go on", arguments(1, 1), pause(new(false))),
		command("remove NAME", "Remove a queue that has no open task, and its worktree", arguments(1, 1),
			calling(s, ext.QueueRemove, taskRef, func(out io.Writer, gone ext.RemovedQueue) {
				fmt.Fprintln(out, plain(removed(ext.TaskRef{ID: gone.ID})))
				printNotes(out, gone.Notes)
			})),
	)
}

func (s *shell) queueSetCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "set NAME", Aliases: []string{"add"}, Short: "Create a queue, or change how one works", Args: arguments(1, 1)}
	agent := cmd.Flags().String("agent", "", "its agent's `name`")
	manual := cmd.Flags().Bool("manual", false, "wait for each task to be started; --manual=false advances on its own")
	here := cmd.Flags().Bool("here", false, "work in this checkout; --here=false works in a worktree")
	branch := cmd.Flags().String("onto", "", "commit its tasks on this `branch`; one that is missing is made")
	worker := cmd.Flags().String("worker", "", "run on the worker of this `name`; --worker= runs on this machine")
	cmd.RunE = calling(s, ext.QueueSave, func(args []string) ext.QueueChanges {
		return ext.QueueChanges{
			ID: args[0], Agent: given(cmd, "agent", agent), Branch: given(cmd, "onto", branch),
			Manual: given(cmd, "manual", manual), Here: given(cmd, "here", here), Worker: given(cmd, "worker", worker),
		}
	}, one(printQueues))
	return cmd
}

func printQueues(out io.Writer, queues []ext.Queue) {
	const empty = "No queues. `lanehand task add PROMPT --queue NAME` creates one."
	for _, q := range queues {
		sayMade(out, q.Made)
	}
	tabulate(out, queues, empty, func(q ext.Queue) []string {
		detail := cmp.Or(q.Detail, map[bool]string{true: "paused"}[q.Paused], map[bool]string{true: "manual"}[q.Manual])
		if q.Resumes > 0 {
			detail += "; resumes " + when(q.Resumes)
		}
		if slices.Contains(q.Actions, ext.QueueSwitch) {
			detail += "; or go on with `lanehand queue set " + q.ID + " --agent NAME`"
		}
		if q.Branch != "" {
			detail = strings.TrimSpace("(on " + q.Branch + ") " + detail)
		}
		return []string{
			q.ID, cmp.Or(q.Agent, "-"), cmp.Or(q.Worker, map[bool]string{true: "here", false: "worktree"}[q.Here]),
			cmp.Or(q.Current, "-"), cmp.Or(q.Next, "-"), strconv.Itoa(q.Open), strconv.Itoa(q.InReview), detail,
		}
	}, "NAME", "AGENT", "WORKS IN", "NOW", "NEXT", "OPEN", "IN REVIEW", "")
}

func printWorkers(out io.Writer, workers []ext.Worker) {
	tabulate(out, workers, "No workers. A table [workers.NAME] in your settings adds one.", func(w ext.Worker) []string {
		running := strconv.Itoa(w.Running)
		if w.Slots > 0 {
			running += " of " + strconv.Itoa(w.Slots)
		}
		return []string{w.ID, string(w.State), running, strings.Join(strings.Fields(w.Detail), " ")}
	}, "NAME", "STATE", "RUNNING", "")
}
