package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
)

func (s *shell) sessionCommand() *cobra.Command {
	return group("session", "See and manage conversations",
		s.sessionListCommand(),
		s.sessionShowCommand(),
		s.sessionNewCommand(),
		s.sessionOpenCommand(),
		s.sessionSetCommand(),
		s.sessionCancelCommand(),
		s.sessionTurn("resume ID", "Carry on with an interrupted turn", ext.SessionResume),
		s.sessionTurn("compact ID", "Have the agent shorten its context", ext.SessionCompact),
		s.sessionChange("clear ID", "Start afresh; the old conversation is kept as a closed session", ext.SessionClear),
		s.sessionChange("close ID", "End the agent and put the session away", ext.SessionClose),
		s.sessionChange("reopen ID", "Bring a closed session back", ext.SessionReopen),
	)
}

func (s *shell) sessionListCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use: "list", Short: "List sessions", Args: cobra.NoArgs,
		RunE: s.withAPI(func(ctx context.Context, api ext.Client, _ []string) error {
			sessions, err := ext.SessionList.Call(ctx, api, ext.None{})
			if err != nil {
				return err
			}
			sessions = slices.DeleteFunc(sessions, func(session ext.Session) bool { return !all && session.State == ext.SessionClosed })
			return s.printSessions(sessions, sessions...)
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "closed ones too")
	return cmd
}

func (s *shell) printSessions(value any, sessions ...ext.Session) error {
	return s.print(value, func(out io.Writer) {
		if len(sessions) == 0 {
			fmt.Fprintln(out, "No sessions. Start one with `lanehand run PROMPT`.")
			return
		}
		rows := [][]string{{"ID", "STATE", "AGENT", "MODE", "TO REVIEW", "TITLE"}}
		for _, session := range sessions {
			changes := "-"
			if session.Changes > 0 {
				changes = count(session.Changes, "file")
			}
			rows = append(rows, []string{session.ID, string(session.State), session.Agent, string(session.Mode), changes, session.Title})
		}
		table(out, rows)
	})
}

func (s *shell) sessionShowCommand() *cobra.Command {
	var index int
	cmd := &cobra.Command{
		Use: "show ID", Short: "Print a conversation", Args: arguments(1, 1),
		RunE: s.withAPI(func(ctx context.Context, api ext.Client, args []string) error {
			if index > 0 {
				entry, err := ext.SessionEntry.Call(ctx, api, ext.EntryRef{Session: args[0], Index: index})
				if err != nil {
					return err
				}
				return s.print(entry, func(out io.Writer) { describeEntry(out, entry) })
			}
			session, err := ext.SessionGet.Call(ctx, api, ext.SessionRef{Session: args[0]})
			if err != nil {
				return err
			}
			transcript, err := ext.SessionEntries.Call(ctx, api, ext.EntryRange{Session: session.ID})
			if err != nil {
				return err
			}
			whole := struct {
				ext.Session
				Entries []ext.Entry `json:"entries"`
			}{session, transcript.Entries}
			return s.print(whole, func(out io.Writer) {
				fmt.Fprintf(out, "%s\n%s\n\n", bold.paint(session.ID+" "+session.Title), faint.paint(describeSession(session)))
				p := newPrinter(ctx, api, session.ID, out)
				for _, entry := range transcript.Entries {
					p.print(entry)
				}
				p.finish()
				for _, todo := range session.Todos {
					fmt.Fprintf(out, "[%s] %s\n", todo.Status, plain(todo.Text))
				}
			})
		}),
	}
	cmd.Flags().IntVar(&index, "entry", 0, "print only the entry with this `index`, whole")
	return cmd
}

func describeEntry(out io.Writer, entry ext.Entry) {
	if entry.Tool == nil {
		fmt.Fprintln(out, plain(entry.Text))
		return
	}
	fmt.Fprintln(out, plain(strings.Join([]string{entry.Tool.Title, entry.Tool.Input, entry.Tool.Output}, "\n")))
}

func describeSession(session ext.Session) string {
	figure := func(n *int64) string {
		if n == nil {
			return "unknown"
		}
		return strconv.FormatInt(*n, 10)
	}
	pair := func(format string, first, second *int64) string {
		if first == nil && second == nil {
			return "unknown"
		}
		return fmt.Sprintf(format, figure(first), figure(second))
	}
	usage, tokens, cost := session.Usage, "tokens", "unknown"
	if usage.AtLeast {
		tokens = "tokens, at least"
	}
	if usage.Cost != nil {
		cost = fmt.Sprintf("%.2f %s", *usage.Cost, usage.Currency)
	}
	return fmt.Sprintf("%s, %s mode, %s\n%s: %s; cost: %s; context: %s", strings.TrimSpace(session.AgentName+" "+session.Model), session.Mode, session.State,
		tokens, pair("%s in, %s out", usage.InputTokens, usage.OutputTokens), cost, pair("%s of %s", usage.ContextUsed, usage.ContextSize))
}

func (s *shell) sessionNewCommand() *cobra.Command {
	var want ext.NewSession
	cmd := &cobra.Command{
		Use: "new", Short: "Create a conversation without prompting it", Args: cobra.NoArgs,
		RunE: s.withAPI(func(ctx context.Context, api ext.Client, _ []string) error {
			return s.printSession(ext.SessionNew.Call(ctx, api, want))
		}),
	}
	agentFlags(cmd, &want.Agent, &want.Mode, &want.Model)
	cmd.Flags().StringVar(&want.Title, "title", "", "its `name`")
	return cmd
}

func (s *shell) sessionSetCommand() *cobra.Command {
	var changes ext.SessionChanges
	cmd := &cobra.Command{
		Use: "set ID", Short: "Rename a session, or change its agent, mode or model", Args: arguments(1, 1),
		RunE: s.withAPI(func(ctx context.Context, api ext.Client, args []string) error {
			changes.Session = args[0]
			return s.printSession(ext.SessionUpdate.Call(ctx, api, changes))
		}),
	}
	agentFlags(cmd, &changes.Agent, &changes.Mode, &changes.Model)
	cmd.Flags().StringVar(&changes.Title, "title", "", "its new `name`")
	return cmd
}

func (s *shell) sessionCancelCommand() *cobra.Command {
	return &cobra.Command{
		Use: "cancel ID", Short: "Stop the running turn", Args: arguments(1, 1),
		RunE: s.withAPI(func(ctx context.Context, api ext.Client, args []string) error {
			unsent, err := ext.SessionCancel.Call(ctx, api, ext.SessionRef{Session: args[0]})
			if err != nil {
				return err
			}
			return s.print(unsent, func(out io.Writer) {
				for _, prompt := range unsent.Prompts {
					fmt.Fprint(out, "Not sent:\n", indent(plain(prompt)))
				}
			})
		}),
	}
}

func (s *shell) sessionTurn(use, short string, method ext.Method[ext.SessionRef, ext.Accepted]) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: arguments(1, 1),
		RunE: s.following(func(ctx context.Context, api ext.Client, args []string) (ext.Accepted, error) {
			return method.Call(ctx, api, ext.SessionRef{Session: args[0]})
		}),
	}
}

func (s *shell) sessionChange(use, short string, method ext.Method[ext.SessionRef, ext.Session]) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: arguments(1, 1),
		RunE: s.withAPI(func(ctx context.Context, api ext.Client, args []string) error {
			return s.printSession(method.Call(ctx, api, ext.SessionRef{Session: args[0]}))
		}),
	}
}

func (s *shell) printSession(session ext.Session, err error) error {
	if err != nil {
		return err
	}
	return s.printSessions(session, session)
}
