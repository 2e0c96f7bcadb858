package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	ext "lanehand/protocol-ext"
	"lanehand/server/wire"
)

func (s *shell) statusCommand() *cobra.Command {
	var watch bool
	cmd := command("status", "Show what needs you, what runs, and what has ended since you last looked", cobra.NoArgs,
		func(cmd *cobra.Command, args []string) error {
			// "Nothing needs you" would be taken to hold for the project that the user has in mind.
			if !s.Launcher.InProject(cmd.Context(), s.dir) {
				return fmt.Errorf("%s is in no project; run this in your project's folder, or name that with -C", s.dir)
			}
			if watch {
				return s.watchStatus(cmd.Context())
			}
			return s.showStatus(cmd, args)
		})
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "keep it up to date, until Ctrl-C")
	return cmd
}

func (s *shell) showStatus(cmd *cobra.Command, args []string) error {
	return calling(s, ext.GetStatus, fromFlags(&ext.StatusQuery{Look: true}), printStatus)(cmd, args)
}

// redrawEvery is the least time between two drawings.
const redrawEvery = 250 * time.Millisecond

func (s *shell) watchStatus(ctx context.Context) error {
	events := wire.NewInbox()
	api, err := s.observe(ctx, events.Add)
	if err != nil {
		return err
	}
	query, drawn := ext.StatusQuery{Look: true}, ""
	for {
		now, err := ext.GetStatus.Call(ctx, api, query)
		if err != nil {
			return err
		}
		query.Since = &now.Since
		var page strings.Builder
		printStatus(&page, now)
		if page.String() != drawn {
			drawn = page.String()
			if err := s.print(now, func(out io.Writer) { redraw(out, drawn) }); err != nil {
				return err
			}
		}
		time.Sleep(redrawEvery)
		select {
		case <-events.Ready():
			events.Take()
		case <-api.Context().Done():
			return errDaemonStopped
		}
	}
}

// redraw replaces the screen with as much of a page as fits. Elsewhere than on a terminal, pages follow one another.
func redraw(out io.Writer, page string) {
	_, height, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil {
		fmt.Fprintln(out, page)
		return
	}
	lines := strings.SplitAfter(page, "\n")
	fmt.Fprint(out, "\x1b[H\x1b[2J", strings.Join(lines[:min(len(lines), max(height-1, 1))], ""))
}

var statusStyles = map[ext.StatusKind]style{
	ext.StatusQuestion: yellow, ext.StatusInterrupted: yellow, ext.StatusFailed: red, ext.StatusStalled: yellow, ext.StatusReview: cyan,
	ext.StatusIncoming: cyan, ext.StatusRunning: bold, ext.StatusPaused: faint, ext.StatusDone: green, ext.StatusDismissed: faint,
	ext.StatusPull: yellow, ext.StatusPublished: faint, ext.StatusMerged: green, ext.StatusClosed: faint,
}

// shownEnded keeps the news from pushing what needs the user off the screen.
const shownEnded = 8

func printStatus(out io.Writer, status ext.Status) {
	width := 120
	if columns, _, err := term.GetSize(int(os.Stdout.Fd())); err == nil {
		width = max(columns, 60)
	}
	if len(status.NeedsYou) == 0 {
		fmt.Fprintln(out, "Nothing needs you.")
	}
	section := func(heading string, items []ext.StatusItem, count int) {
		if count > 0 {
			fmt.Fprintln(out, bold.paint(fmt.Sprintf("%s (%d)", heading, count)))
		}
		for _, item := range items {
			printStatusItem(out, item, width)
		}
	}
	section("Needs you", status.NeedsYou, len(status.NeedsYou))
	section("Under way", status.Running, len(status.Running))
	ended := len(status.Ended) + status.MoreEnded
	section("Ended since you last looked", status.Ended[:min(len(status.Ended), shownEnded)], ended)
	if ended > shownEnded {
		fmt.Fprintln(out, faint.paint("  `lanehand history` has the rest."))
	}
	var totals []string
	if status.Queued > 0 {
		totals = append(totals, count(status.Queued, "task")+" queued.")
	}
	if status.Usage.Tokens() > 0 {
		totals = append(totals, "Spent on these: tokens "+tokens(status.Usage)+cost(status.Usage)+".")
	}
	if len(totals) > 0 {
		fmt.Fprintln(out, faint.paint(strings.Join(totals, " ")))
	}
	for _, account := range status.Accounts {
		if len(account.Quota) > 0 {
			fmt.Fprintln(out, faint.paint(account.AgentName+": "+describeQuota(account.Quota)))
		}
	}
}

// printStatusItem takes two lines: what it is and its command, and then all that is known of it.
func printStatusItem(out io.Writer, item ext.StatusItem, width int) {
	const margin = 20
	room := width - margin
	if item.Command != "" {
		room = max(room-len(item.Command)-2, 16)
	}
	title := fmt.Sprintf("%-*s", min(room, 44), fit(item.Title, min(room, 44)))
	head := fmt.Sprintf("  %-5s %s %s  %s", plain(item.ID), statusStyles[item.Kind].paint(fmt.Sprintf("%-11s", item.Kind)), title, cyan.paint(item.Command))
	fmt.Fprintln(out, strings.TrimRight(head, " "))
	if facts := factsOf(item.Tests, item.Cause, item.Summary); len(facts) > 0 {
		fmt.Fprintf(out, "%*s%s\n", margin, "", faint.paint(fit(strings.Join(facts, " · "), width-margin)))
	}
}

// factsOf gives a result, and the first line of each text that there is.
func factsOf(tests *ext.Evidence, texts ...string) (facts []string) {
	if tests != nil {
		facts = append(facts, markedTests(tests.State, tests.Text))
	}
	for _, text := range texts {
		if first, _, _ := strings.Cut(text, "\n"); first != "" {
			facts = append(facts, first)
		}
	}
	return facts
}

// fit makes a plain line of at most so many characters.
func fit(text string, width int) string {
	line := []rune(oneLine(text))
	if len(line) > width {
		return string(line[:width-1]) + "…"
	}
	return string(line)
}
