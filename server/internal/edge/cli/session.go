package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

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

func (s *shell) sessionShowCommand() *cobra.Command {
	var index int
	cmd := command("show ID", "Print a conversation", arguments(1, 1),
		s.withAPI(func(ctx context.Context, api ext.Client, args []string) error {
			if index > 0 {
				return show(ctx, s, api, ext.SessionEntry, ext.EntryRef{Session: args[0], Index: index}, describeEntry)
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
				for _, waiting := range session.FollowUps {
					fmt.Fprintln(out, faint.paint("Queued: "+waiting))
				}
				for _, todo := range session.Todos {
					fmt.Fprintf(out, "[%s] %s\n", todo.Status, plain(todo.Text))
				}
			})
		}))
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
	state := string(session.State)
	for _, server := range session.Servers {
		state += fmt.Sprintf("; port %d is at %s", server.Port, server.URL)
	}
	context := pair("%s of %s", usage.ContextUsed, usage.ContextSize)
	if len(session.Quota) > 0 {
		context += "\nquota: " + describeQuota(session.Quota)
	}
	return fmt.Sprintf("%s, %s mode, %s\n%s: %s; cost: %s; context: %s", strings.TrimSpace(session.AgentName+" "+session.Model), session.Mode, state,
		tokens, pair("%s in, %s out", usage.InputTokens, usage.OutputTokens), cost, context)
}

func describeQuota(quota []ext.Meter) string {
	var meters []string
	for _, meter := range quota {
		text := meter.Name
		if meter.Exceeded {
			text += " used up"
		} else if meter.Percent != nil {
			text += fmt.Sprintf(" %.0f%% used", *meter.Percent)
		}
		if meter.Resets > 0 {
			text += ", resets " + when(meter.Resets)
		}
		meters = append(meters, text)
	}
	return strings.Join(meters, "; ")
}

// when words a time in Unix milliseconds, with its day unless that is today.
func when(milliseconds int64) string {
	at := time.UnixMilli(milliseconds)
	if at.Format(time.DateOnly) == time.Now().Format(time.DateOnly) {
		return at.Format("at 15:04")
	}
	return at.Format("on Mon 2 Jan at 15:04")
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
