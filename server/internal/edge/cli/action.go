package cli

import (
	"context"
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
	"lanehand/server/realpath"
)

func (s *shell) actionCommand() *cobra.Command {
	var action ext.Action
	var uncommitted, branch bool
	cmd := &cobra.Command{
		Use: "action [NAME [FILE[:LINES]]]", Short: "Have your agent explain, review, fix or test some code; alone, list the actions",
		Long: "Runs an editor action. FILE:12-30 is those lines, FILE:12 the function or class around that line, and FILE all of it.\n" +
			"`action fixTest TEST` fixes a failing test, and `action ask FILE -m TEXT` makes any request.",
		Args: arguments(0, 2),
	}
	run := s.following(func(ctx context.Context, api ext.Client, args []string) (turn ext.Accepted, err error) {
		switch action.Name = args[0]; {
		case uncommitted:
			action.Scope = ext.ScopeUncommitted
		case branch || action.ID != "":
			action.Scope = ext.ScopeBranch
		case len(args) > 1 && action.Name == ext.ActionFixTest:
			action.ID = args[1]
		case len(args) > 1:
			err = s.placeAction(&action, args[1])
		}
		if err != nil {
			return turn, err
		}
		return ext.ActionRun.Call(ctx, api, action)
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return run(cmd, args)
		}
		return calling(s, ext.ActionList, none, printActions)(cmd, args)
	}
	flags := cmd.Flags()
	flags.StringVarP(&action.Text, "message", "m", "", "the `text` of the request, for ask")
	flags.StringVar(&action.Agent, "agent", "", "the agent's `name`")
	flags.StringVar((*string)(&action.Mode), "mode", "", "the `mode`, for an action that edits")
	flags.BoolVar(&uncommitted, "uncommitted", false, "work on all uncommitted changes")
	flags.BoolVar(&branch, "branch", false, "work on this branch's changes against the main branch")
	flags.StringVar(&action.ID, "base", "", "like --branch, against this other `branch`")
	return cmd
}

func (s *shell) placeAction(action *ext.Action, place string) (err error) {
	if parts := fileLines.FindStringSubmatch(place); parts != nil {
		place = parts[1]
		action.StartLine, _ = strconv.Atoi(parts[2])
		if action.EndLine, _ = strconv.Atoi(parts[3]); parts[3] == "" {
			action.Scope = ext.ScopeSymbol
		}
	}
	if action.Path, err = s.existing(place); err == nil {
		action.Path, err = realpath.Existing(action.Path)
	}
	return err
}

func printActions(out io.Writer, actions []ext.ActionChoice) {
	tabulate(out, actions, "No actions.", func(a ext.ActionChoice) []string { return []string{a.Name, a.Title} })
}

func (s *shell) findingsCommand() *cobra.Command {
	action := func(name, id string) ext.Action { return ext.Action{Request: ext.Request{Name: name, ID: id}} }
	settle := func(name string) body {
		return s.withAPI(func(ctx context.Context, api ext.Client, args []string) error {
			if _, err := ext.ActionRun.Call(ctx, api, action(name, args[0])); err != nil {
				return err
			}
			return s.print(taskRef(args), func(out io.Writer) { fmt.Fprintf(out, "Closed %s.\n", plain(args[0])) })
		})
	}
	fix := func(args []string) ext.Action { return action(ext.ActionFixFinding, args[0]) }
	cmd := group("findings", "List what reviews have found",
		command("fix ID", "Have your agent fix a finding", arguments(1, 1), starting(s, ext.ActionRun, fix)),
		command("task ID", "File a finding as a draft task", arguments(1, 1), settle(ext.ActionFileFinding)),
		command("dismiss ID", "Dismiss a finding", arguments(1, 1), settle(ext.ActionDismissFinding)),
	)
	cmd.RunE = calling(s, ext.FindingList, none, printFindings)
	return cmd
}

func printFindings(out io.Writer, findings []ext.Finding) {
	if len(findings) == 0 {
		fmt.Fprintln(out, "No findings are open.")
	}
	for _, f := range findings {
		fmt.Fprintf(out, "%s %s:%d %s\n", yellow.paint(f.ID), ext.PathText(f.Path), f.Line, f.Severity)
		fmt.Fprint(out, indent(plain(f.Message)))
	}
}
