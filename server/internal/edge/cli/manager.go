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

func (s *shell) managerCommand() *cobra.Command {
	return group("manager", "Have ready tasks run without assigning them",
		s.managerState("status", "Say whether the Manager is on, and what it is doing", func(ctx context.Context, api ext.Client) (ext.Manager, error) {
			return ext.ManagerGet.Call(ctx, api, ext.None{})
		}),
		s.managerState("on", "Turn the Manager on, with a new run and a whole budget", func(ctx context.Context, api ext.Client) (ext.Manager, error) {
			return ext.ManagerSwitch.Call(ctx, api, ext.Switch{On: true})
		}),
		s.managerState("off", "Turn the Manager off; the tasks that it has placed go on", func(ctx context.Context, api ext.Client) (ext.Manager, error) {
			return ext.ManagerSwitch.Call(ctx, api, ext.Switch{})
		}),
		s.managerSplitCommand(),
		&cobra.Command{
			Use: "ask TEXT", Short: "Have the Manager's agent explain or mend something on the board", Args: arguments(1, -1),
			RunE: s.following(func(ctx context.Context, api ext.Client, args []string) (ext.Accepted, error) {
				return ext.ManagerTalk.Call(ctx, api, ext.AgentNote{Text: strings.Join(args, " ")})
			}),
		},
		&cobra.Command{
			Use: "changes", Short: "List what the Manager has done to tasks, and why", Args: cobra.NoArgs,
			RunE: s.withAPI(func(ctx context.Context, api ext.Client, _ []string) error {
				changes, err := ext.ManagerChanges.Call(ctx, api, ext.None{})
				if err != nil {
					return err
				}
				return s.print(changes, func(out io.Writer) { printChanges(out, changes) })
			}),
		},
		&cobra.Command{
			Use: "revert ID", Short: "Take one of those changes back", Args: arguments(1, 1),
			RunE: s.withAPI(func(ctx context.Context, api ext.Client, args []string) error {
				change, err := ext.ManagerRevert.Call(ctx, api, ext.TaskRef{ID: args[0]})
				if err != nil {
					return err
				}
				return s.print(change, func(out io.Writer) { fmt.Fprintln(out, "Reverted:", plain(change.Text)) })
			}),
		},
	)
}

func (s *shell) managerState(use, short string, get func(context.Context, ext.Client) (ext.Manager, error)) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs,
		RunE: s.withAPI(func(ctx context.Context, api ext.Client, _ []string) error {
			manager, err := get(ctx, api)
			if err != nil {
				return err
			}
			return s.print(manager, func(out io.Writer) {
				said := map[bool]string{true: "The Manager is on", false: "The Manager is off"}[manager.Enabled]
				fmt.Fprintln(out, strings.TrimSuffix(said+": "+plain(manager.Detail), ": ")+".")
			})
		}),
	}
}

func (s *shell) managerSplitCommand() *cobra.Command {
	var split ext.Split
	cmd := &cobra.Command{
		Use: "split GOAL", Short: "Have the Manager's agent break a goal into ready tasks; a new title creates the goal", Args: arguments(1, -1),
		RunE: s.withAPI(func(ctx context.Context, api ext.Client, args []string) error {
			split.Goal = strings.Join(args, " ")
			added, err := ext.ManagerSplit.Call(ctx, api, split)
			if err != nil {
				return err
			}
			if len(added) == 0 {
				return s.print(added, func(out io.Writer) {
					fmt.Fprintln(out, "It added no task. If it needs to know more, that is in `lanehand questions`.")
				})
			}
			return s.printTasks(added, added...)
		}),
	}
	cmd.Flags().BoolVar(&split.Draft, "draft", false, "leave the tasks as drafts")
	return cmd
}

func printChanges(out io.Writer, changes []ext.ManagerChange) {
	if len(changes) == 0 {
		fmt.Fprintln(out, "The Manager has changed nothing.")
	}
	for _, change := range changes {
		by := cmp.Or(map[bool]string{true: "reverted"}[change.Reverted], change.By)
		fmt.Fprintf(out, "%s %s %s\n%s", yellow.paint(change.ID), plain(change.Text), faint.paint("("+by+")"), indent(faint.paint(change.Reason)))
	}
}
