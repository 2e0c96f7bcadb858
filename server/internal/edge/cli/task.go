package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
)

func (s *shell) taskCommand() *cobra.Command {
	return group("task", "Plan work, and follow it through its queue",
		s.taskAddCommand(),
		s.taskImportCommand(),
		s.taskListCommand(),
		command("show ID", "Show a task, and what has come of it", arguments(1, 1),
			calling(s, ext.TaskGet, taskRef, printTask)),
		command("shared", "List the plans that others have shared in this project", cobra.NoArgs,
			calling(s, ext.SharedPlans, none, printShared)),
		s.taskEditCommand(),
		s.taskWaitCommand(),
		s.taskCommitCommand(),
		command("open ID", "Print a folder that holds a task's work, to try it out", arguments(1, 1),
			calling(s, ext.TaskOpen, taskRef, func(out io.Writer, f ext.Folder) {
				printNotes(os.Stderr, f.Notes)
				fmt.Fprintln(out, plain(f.Dir))
			})),
		s.taskQueueCommand(),
		command("onto BRANCH ID...", "Choose the branch that tasks are committed on; one that is missing is made, and \"\" unchooses",
			arguments(2, -1), s.withAPI(s.retarget)),
		s.taskMessageCommand(),
		s.taskAction(ext.DoReady, "Mark tasks, or a goal's drafts, ready for the Manager"),
		s.taskAction(ext.DoDraft, "Make tasks drafts again"),
		s.taskAction(ext.DoSeen, "Take tasks out of Incoming, and keep them as drafts"),
		s.taskAction(ext.DoStart, "Run a queued task next, even if its queue is paused or manual"),
		s.taskAction(ext.DoCancel, "Stop running tasks, and keep their work"),
		s.taskAction(ext.DoRetry, "Run failed tasks again, from their work so far"),
		s.taskAction(ext.DoDismiss, "Put tasks aside for good"),
	)
}

func (s *shell) taskAddCommand() *cobra.Command {
	var want ext.NewTask
	var each bool
	cmd := &cobra.Command{
		Use: "add PROMPT", Short: "Add a task: a draft, unless it is given a queue or marked ready",
		Long: "Adds a task. The first line of PROMPT is its title, and a PROMPT of - is read from standard input.",
		Args: arguments(1, -1),
		RunE: s.withAPI(func(ctx context.Context, api ext.Client, args []string) (err error) {
			if want.Prompt, err = promptIn(args); err != nil {
				return err
			}
			if each {
				return show(ctx, s, api, ext.TaskAddEach, want, printTasks)
			}
			return show(ctx, s, api, ext.TaskAdd, want, one(printTasks))
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&want.Goal, "goal", "", "the `goal` that it belongs to, by id or title; a new title creates one")
	flags.StringVar(&want.Queue, "queue", "", "run it in the queue of this `name`, which is created if need be")
	flags.StringVar(&want.Onto, "onto", "", "start from this `branch` and commit on it; one that is missing is made")
	flags.BoolVar(&each, "each", false, "make a task of each item of a Markdown list")
	flags.BoolVar(&want.Ready, "ready", false, "let the Manager place it")
	flags.StringSliceVar(&want.After, "after", nil, "start only once the task with this `id` has reached review")
	flags.StringArrayVar(&want.Files, "files", nil, "a `glob` of the files that it will change")
	flags.StringVar((*string)(&want.Context), "context", "", "new, reuse (the queue's last session) or compact (the same, compacted first)")
	flags.IntVar(&want.Priority, "priority", 0, "a higher `number` starts sooner")
	agentFlags(cmd, &want.Agent, &want.Mode, &want.Model)
	return cmd
}

func (s *shell) taskEditCommand() *cobra.Command {
	var plan bool
	var from string
	cmd := command("edit [ID]", "Edit a task or its plan as a Markdown document, or write a new one", arguments(0, 1),
		s.withAPI(func(ctx context.Context, api ext.Client, args []string) error {
			document, err := ext.TaskDocument.Call(ctx, api, ext.DocumentRef{ID: strings.Join(args, ""), Plan: plan})
			if err != nil {
				return err
			}
			if from == "" && !s.interactive {
				return s.print(document, func(out io.Writer) { fmt.Fprint(out, plain(document.Text)) })
			}
			if document, err = s.saveEdited(ctx, api, document, from); err != nil {
				return err
			}
			return s.print(document, func(out io.Writer) { fmt.Fprintf(out, "Saved %s.\n", document.ID) })
		}))
	cmd.Flags().BoolVar(&plan, "plan", false, "edit the plan that waits for approval")
	cmd.Flags().StringVar(&from, "file", "", "take the document from this `file` instead of an editor; without a terminal or this, it is printed")
	return cmd
}

// saveEdited offers the editor again after a refusal, so that nothing typed is lost.
func (s *shell) saveEdited(ctx context.Context, api ext.Client, document ext.TaskText, from string) (saved ext.TaskText, err error) {
	if from != "" {
		text, err := os.ReadFile(from)
		if document.Text = string(text); err != nil {
			return saved, err
		}
		return ext.TaskSave.Call(ctx, api, document)
	}
	for {
		if document.Text, err = editText(document.Text); err != nil {
			return saved, err
		}
		if saved, err = ext.TaskSave.Call(ctx, api, document); err == nil {
			return saved, nil
		}
		if answer, open := s.ask(plain(err.Error()) + "\nEdit it again? [Y/n] "); !open || strings.EqualFold(answer, "n") {
			return saved, fmt.Errorf("not saved. Your text was:\n%s", document.Text)
		}
	}
}

func (s *shell) taskWaitCommand() *cobra.Command {
	cmd := command("wait ID...", "Wait until tasks, or those of a goal or a queue, are in review or need you", arguments(1, -1), s.waitForTasks)
	cmd.Long = "Waits until each task is in review or done, or has stopped with a question.\n" +
		"It fails if one has failed, or is held up by one that has.\n" +
		"A request for permission is shown on standard error, and waited out."
	return cmd
}

func (s *shell) waitForTasks(cmd *cobra.Command, ids []string) error {
	ctx, showPermissions := cmd.Context(), permissionShower()
	api, err := s.observe(ctx, on(ext.QuestionsChanged, showPermissions))
	if err != nil {
		return err
	}
	open, _ := ext.QuestionList.Call(ctx, api, ext.None{})
	showPermissions(ext.Questions{Questions: open})
	tasks, err := ext.TaskWait.Call(ctx, api, ext.TaskRefs{IDs: ids})
	if err != nil {
		return err
	}
	return errors.Join(s.print(tasks, func(out io.Writer) { printTasks(out, tasks) }), firstFailure(ctx, api, tasks))
}

// firstFailure looks among tasks, and then among all that those which have not started come after.
func firstFailure(ctx context.Context, api ext.Client, tasks []ext.Task) error {
	for i := 0; i < len(tasks); i++ {
		t := tasks[i]
		if t.State == ext.TaskFailed {
			return fmt.Errorf("%s failed: %s", t.ID, t.Detail)
		}
		for _, id := range t.After {
			known := slices.ContainsFunc(tasks, func(other ext.Task) bool { return other.ID == id })
			if known || t.State != ext.TaskQueued && t.State != ext.TaskReady {
				continue
			}
			earlier, err := ext.TaskGet.Call(ctx, api, ext.TaskRef{ID: id})
			if err != nil {
				return err
			}
			tasks = append(tasks, earlier.Task)
		}
	}
	return nil
}

func (s *shell) taskCommitCommand() *cobra.Command {
	request := ext.Finish{Unreviewed: true}
	cmd := command("commit ID", "Commit a task, or all of a goal's or a queue's, without review", arguments(1, 1),
		s.withProgress(func(ctx context.Context, api ext.Client, args []string) error {
			request.ID = args[0]
			done, err := ext.ReviewFinish.Call(ctx, api, request)
			if err != nil {
				return err
			}
			return s.afterFinish(ctx, api, request.ID, done)
		}))
	noBudgetFlag(cmd, &request.NoBudget)
	branchFlags(cmd, &request)
	return cmd
}

func (s *shell) retarget(ctx context.Context, api ext.Client, args []string) error {
	var tasks []ext.Task
	for _, id := range args[1:] {
		t, err := ext.TaskUpdate.Call(ctx, api, ext.TaskChanges{ID: id, Onto: &args[0]})
		if err != nil {
			return err
		}
		tasks = append(tasks, t)
	}
	return s.print(tasks, func(out io.Writer) { printTasks(out, tasks) })
}

func (s *shell) taskQueueCommand() *cobra.Command {
	var before string
	cmd := command("queue QUEUE ID...", "Put tasks, or a goal's, in a queue; that also moves and reorders them",
		arguments(2, -1), calling(s, ext.TaskDo, func(args []string) ext.TaskCommand {
			return ext.TaskCommand{Action: ext.DoQueue, Queue: args[0], IDs: args[1:], Before: before}
		}, printTasks))
	cmd.Flags().StringVar(&before, "before", "", "put them ahead of the task with this `id`, rather than last")
	return cmd
}

func (s *shell) taskMessageCommand() *cobra.Command {
	var later bool
	cmd := command("message ID TEXT", "Send a task's agent a message", arguments(2, -1),
		calling(s, ext.TaskDo, func(args []string) ext.TaskCommand {
			return ext.TaskCommand{Action: ext.DoMessage, IDs: args[:1], Text: strings.Join(args[1:], " "), Later: later}
		}, printTasks))
	cmd.Flags().BoolVar(&later, "queue", false, "if the agent is working, wait for the end of its turn")
	return cmd
}

func (s *shell) taskAction(action ext.TaskAction, short string) *cobra.Command {
	params := func(ids []string) ext.TaskCommand { return ext.TaskCommand{Action: action, IDs: ids} }
	return command(string(action)+" ID...", short, arguments(1, -1), calling(s, ext.TaskDo, params, printTasks))
}
