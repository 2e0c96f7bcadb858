package cli

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
)

func (s *shell) sessionCommand() *cobra.Command {
	change := func(method ext.Method[ext.SessionRef, ext.Session]) body {
		return calling(s, method, sessionRef, one(printSessions))
	}
	return group("session", "See and manage conversations",
		s.sessionListCommand(),
		s.sessionShowCommand(),
		s.sessionNewCommand(),
		s.sessionOpenCommand(),
		s.sessionSetCommand(),
		command("cancel ID", "Stop the running turn", arguments(1, 1),
			calling(s, ext.SessionCancel, sessionRef, printUnsent)),
		aliased("retry", command("resume ID", "Carry on with a turn that was interrupted or has failed", arguments(1, 1),
			starting(s, ext.SessionResume, sessionRef))),
		s.sessionRewindCommand(),
		s.sessionForkCommand(),
		command("compact ID", "Have the agent shorten its context", arguments(1, 1),
			starting(s, ext.SessionCompact, sessionRef)),
		command("clear ID", "Start afresh; the old conversation is kept as a closed session", arguments(1, 1),
			change(ext.SessionClear)),
		command("close ID", "End the agent and put the session away", arguments(1, 1), change(ext.SessionClose)),
		command("reopen ID", "Bring a closed session back", arguments(1, 1), change(ext.SessionReopen)),
	)
}

func (s *shell) sessionListCommand() *cobra.Command {
	var all bool
	cmd := command("list", "List sessions", cobra.NoArgs,
		s.withAPI(func(ctx context.Context, api ext.Client, _ []string) error {
			sessions, err := ext.SessionList.Call(ctx, api, ext.None{})
			if err != nil {
				return err
			}
			sessions = slices.DeleteFunc(sessions, func(session ext.Session) bool { return !all && session.State == ext.SessionClosed })
			return s.print(sessions, func(out io.Writer) { printSessions(out, sessions) })
		}))
	cmd.Flags().BoolVar(&all, "all", false, "closed ones too")
	return cmd
}

func printSessions(out io.Writer, sessions []ext.Session) {
	tabulate(out, sessions, "No sessions. Start one with `lanehand run PROMPT`.", func(session ext.Session) []string {
		changes := "-"
		if session.Changes > 0 {
			changes = count(session.Changes, "file")
		}
		return []string{session.ID, string(session.State), session.Agent, string(session.Mode), changes, session.Title}
	}, "ID", "STATE", "AGENT", "MODE", "TO REVIEW", "TITLE")
}

func (s *shell) sessionNewCommand() *cobra.Command {
	var want ext.NewSession
	cmd := command("new", "Create a conversation without prompting it", cobra.NoArgs,
		calling(s, ext.SessionNew, fromFlags(&want), one(printSessions)))
	agentFlags(cmd, &want.Agent, &want.Mode, &want.Model)
	cmd.Flags().StringVar(&want.Title, "title", "", "its `name`")
	worktreeFlag(cmd, &want.Worktree)
	return cmd
}

func (s *shell) sessionSetCommand() *cobra.Command {
	var changes ext.SessionChanges
	cmd := command("set ID", "Rename a session, or change its agent, mode or model", arguments(1, 1),
		calling(s, ext.SessionUpdate, func(args []string) ext.SessionChanges {
			changes.Session = args[0]
			return changes
		}, one(printSessions)))
	agentFlags(cmd, &changes.Agent, &changes.Mode, &changes.Model)
	cmd.Flags().StringVar(&changes.Title, "title", "", "its new `name`")
	return cmd
}

func printUnsent(out io.Writer, unsent ext.Unsent) {
	for _, prompt := range unsent.Prompts {
		fmt.Fprint(out, "Not sent:\n", indent(plain(prompt)))
	}
}
