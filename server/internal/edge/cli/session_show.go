package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
	"lanehand/server/wire"
)

func (s *shell) sessionShowCommand() *cobra.Command {
	var index int
	var follow bool
	cmd := command("show ID", "Print the conversation of a session or a task", arguments(1, 1),
		func(cmd *cobra.Command, args []string) error {
			if follow {
				return s.followSession(cmd.Context(), args[0])
			}
			return s.withAPI(func(ctx context.Context, api ext.Client, args []string) error {
				id, _ := sessionOf(ctx, api, args[0])
				if id == "" {
					return fmt.Errorf("%s has not started, so it has no conversation yet", args[0])
				}
				if index > 0 {
					return show(ctx, s, api, ext.SessionEntry, ext.EntryRef{Session: id, Index: index}, describeEntry)
				}
				return s.showSession(ctx, api, id)
			})(cmd, args)
		})
	cmd.Flags().IntVar(&index, "entry", 0, "print only the entry with this `index`, whole")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing until the agent has stopped")
	cmd.MarkFlagsMutuallyExclusive("entry", "follow")
	return cmd
}

// sessionOf returns a task's session, which is "" before it starts. Any other name is taken for a session's own.
func sessionOf(ctx context.Context, api ext.Client, name string) (session string, isTask bool) {
	t, err := ext.TaskGet.Call(ctx, api, ext.TaskRef{ID: name})
	if err != nil {
		return name, false
	}
	return t.Session, true
}

// wholeSession is what `session show` prints.
type wholeSession struct {
	ext.Session
	Entries []ext.Entry `json:"entries"`
}

func readSession(ctx context.Context, api ext.Client, id string) (whole wholeSession, err error) {
	if whole.Session, err = ext.SessionGet.Call(ctx, api, ext.SessionRef{Session: id}); err != nil {
		return whole, err
	}
	transcript, err := ext.SessionEntries.Call(ctx, api, ext.EntryRange{Session: whole.ID})
	whole.Entries = transcript.Entries
	return whole, err
}

func (w wholeSession) print(p *printer) {
	fmt.Fprintf(p.out, "%s\n%s\n\n", bold.paint(w.ID+" "+w.Title), faint.paint(describeSession(w.Session)))
	for _, entry := range w.Entries {
		p.print(entry)
	}
}

func (s *shell) showSession(ctx context.Context, api ext.Client, id string) error {
	whole, err := readSession(ctx, api, id)
	if err != nil {
		return err
	}
	return s.print(whole, func(out io.Writer) {
		p := newPrinter(ctx, api, whole.ID, out)
		whole.print(p)
		p.finish()
		for _, waiting := range whole.FollowUps {
			fmt.Fprintln(out, faint.paint("Queued: "+waiting))
		}
		for _, todo := range whole.Todos {
			fmt.Fprintf(out, "[%s] %s\n", todo.Status, plain(todo.Text))
		}
	})
}

// followSession prints a conversation as it grows, until its session rests or its task cannot go on without the user.
func (s *shell) followSession(ctx context.Context, name string) error {
	events := wire.NewInbox()
	api, err := s.observe(ctx, events.Add)
	if err != nil {
		return err
	}
	id, isTask := sessionOf(ctx, api, name)
	settled := make(chan error, 1)
	if isTask {
		go func() {
			_, err := ext.TaskWait.Call(ctx, api, ext.TaskRefs{IDs: []string{name}})
			settled <- err
		}()
	}
	var f *follower
	for over := false; ; {
		if id == "" {
			id, _ = sessionOf(ctx, api, name)
		}
		if f == nil && id != "" {
			if f, err = s.catchUp(ctx, api, id); err != nil {
				return err
			}
		}
		if news := events.Take(); f != nil {
			f.show(ctx, news)
			over = over || !isTask && !atWork(f.state)
		}
		if over {
			break
		}
		select {
		case <-events.Ready():
		case err = <-settled:
			over = true
		case <-api.Context().Done():
			return errDaemonStopped
		}
	}
	if f == nil {
		return cmp.Or(err, fmt.Errorf("%s cannot start until you do something; `lanehand task show %[1]s` says what", name))
	}
	f.printer.finish()
	if s.json && err == nil {
		return s.showSession(ctx, api, id)
	}
	return err
}

var errDaemonStopped = errors.New("the daemon has stopped")

// catchUp prints a conversation so far, and returns a follower for the rest, which only watches.
func (s *shell) catchUp(ctx context.Context, api ext.Client, id string) (*follower, error) {
	whole, err := readSession(ctx, api, id)
	if err != nil {
		return nil, err
	}
	s.interactive = false
	f := &follower{shell: s, api: api, turn: ext.Accepted{Session: whole.ID}, log: os.Stderr, state: whole.State, shown: map[int]int{}}
	f.printer = newPrinter(ctx, api, whole.ID, os.Stdout)
	if s.json {
		f.printer.out = io.Discard
	}
	whole.print(f.printer)
	for _, entry := range whole.Entries {
		f.shown[entry.Index] = entry.Version
	}
	open, err := ext.QuestionList.Call(ctx, api, ext.None{})
	f.showQuestion(open)
	return f, err
}

func atWork(state ext.SessionState) bool {
	return slices.Contains([]ext.SessionState{ext.SessionStarting, ext.SessionWaiting, ext.SessionRunning, ext.SessionAsking}, state)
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
