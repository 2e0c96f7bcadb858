package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
)

func (s *shell) managerCommand() *cobra.Command {
	note := func(args []string) ext.AgentNote { return ext.AgentNote{Text: strings.Join(args, " ")} }
	turn := func(to ext.Switch) body { return calling(s, ext.ManagerSwitch, fromFlags(&to), printManager) }
	return group("manager", "Have ready tasks run without assigning them",
		command("status", "Say whether the Manager is on, and what it is doing", cobra.NoArgs,
			calling(s, ext.ManagerGet, none, printManager)),
		command("on", "Turn the Manager on, with a new run and a whole budget", cobra.NoArgs,
			turn(ext.Switch{On: true})),
		command("off", "Turn the Manager off; the tasks that it has placed go on", cobra.NoArgs, turn(ext.Switch{})),
		s.managerSplitCommand(),
		command("ask TEXT", "Have the Manager's agent explain or mend something on the board", arguments(1, -1),
			starting(s, ext.ManagerTalk, note)),
		command("changes", "List what the Manager has done to tasks, and why", cobra.NoArgs,
			calling(s, ext.ManagerChanges, none, printChanges)),
		command("revert ID", "Take one of those changes back", arguments(1, 1),
			calling(s, ext.ManagerRevert, taskRef, func(out io.Writer, change ext.ManagerChange) {
				fmt.Fprintln(out, "Reverted:", plain(change.Text))
			})),
	)
}

func printManager(out io.Writer, manager ext.Manager) {
	said := map[bool]string{true: "The Manager is on", false: "The Manager is off"}[manager.Enabled]
	if manager.Stopped {
		fmt.Fprintf(out, "The Manager has stopped: %s. `lanehand manager on` resumes it.\n", plain(manager.Detail))
		return
	}
	fmt.Fprintln(out, strings.TrimSuffix(said+": "+plain(manager.Detail), ": ")+".")
}

func (s *shell) managerSplitCommand() *cobra.Command {
	var draft bool
	split := func(args []string) ext.Split { return ext.Split{Goal: strings.Join(args, " "), Draft: draft} }
	cmd := command("split GOAL", "Have the Manager's agent break a goal into ready tasks; a new title creates the goal",
		arguments(1, -1), calling(s, ext.ManagerSplit, split, func(out io.Writer, added []ext.Task) {
			const empty = "It added no task. If it needs to know more, that is in `lanehand questions`."
			tabulate(out, added, empty, taskRow, taskHeading...)
		}))
	cmd.Flags().BoolVar(&draft, "draft", false, "leave the tasks as drafts")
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
