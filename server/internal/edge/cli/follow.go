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
	"lanehand/server/wire"
)

// following makes a command that starts a turn and then streams it to its end.
func (s *shell) following(start func(ctx context.Context, api ext.Client, args []string) (ext.Accepted, error)) body {
	return func(cmd *cobra.Command, args []string) error {
		ctx, events := cmd.Context(), wire.NewInbox()
		api, err := s.connect(ctx, events.Add)
		if err != nil {
			return err
		}
		turn, err := start(ctx, api, args)
		if err != nil {
			return err
		}
		if turn.Steered {
			fmt.Fprintln(os.Stderr, faint.paint("The agent gets this in the turn that is running."))
		}
		f := &follower{shell: s, api: api, turn: turn, log: os.Stderr, printer: newPrinter(ctx, api, turn.Session, os.Stdout)}
		if s.json {
			f.printer.out = io.Discard
		}
		result, err := f.follow(ctx, events)
		f.printer.finish()
		if errors.Is(err, wire.ErrClosed) || result.Outcome == ext.TurnInterrupted {
			return fmt.Errorf("the daemon stopped during the turn. Nothing is lost: `lanehand session resume %s` carries on", turn.Session)
		}
		if err != nil {
			return err
		}
		return s.conclude(result)
	}
}

// starting is following for a turn that one request starts.
func starting[P any](s *shell, method ext.Method[P, ext.Accepted], params func([]string) P) body {
	return s.following(func(ctx context.Context, api ext.Client, args []string) (ext.Accepted, error) {
		return method.Call(ctx, api, params(args))
	})
}

// follower shows one turn, or with no number all that come, and puts their questions to the terminal.
type follower struct {
	*shell
	api     ext.Client
	turn    ext.Accepted
	printer *printer
	// log gets all that is not the conversation itself.
	log   io.Writer
	state ext.SessionState
	// shown has the version of each entry that was printed before the events were.
	shown map[int]int
	// question is the one on show.
	question *ext.Question
}

func (f *follower) follow(ctx context.Context, events *wire.Inbox) (result ext.TurnResult, err error) {
	// After a second Ctrl-C, the turn is left to the daemon.
	defer onInterrupt(func() {
		if _, err := ext.SessionCancel.Call(ctx, f.api, ext.SessionRef{Session: f.turn.Session}); err != nil {
			complain(err)
		}
	})()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		result, err = ext.SessionWait.Call(ctx, f.api, f.turn)
	}()
	for {
		var typed <-chan string
		if f.question != nil && f.interactive {
			typed = f.lines()
		}
		select {
		case <-events.Ready():
			f.show(ctx, events.Take())
		case line, open := <-typed:
			f.answer(ctx, line, open)
		case <-ended:
			f.show(ctx, events.Take())
			return result, err
		}
	}
}

func (f *follower) show(ctx context.Context, events []wire.Event) {
	for _, event := range events {
		if batch, ok := wire.As(event, ext.EntriesChanged); ok && batch.Session == f.turn.Session {
			for _, entry := range batch.Entries {
				f.showEntry(entry)
			}
		} else if session, ok := wire.As(event, ext.SessionChanged); ok && session.ID == f.turn.Session {
			if session.State == ext.SessionWaiting && f.state != session.State {
				fmt.Fprintf(f.log, "Waiting: %s.\n", plain(session.Detail))
			}
			f.state = session.State
		} else if open, ok := wire.As(event, ext.QuestionsChanged); ok {
			f.showQuestion(open.Questions)
		} else if event.Name == ext.Reset.Name {
			f.printer.finish()
			fmt.Fprintf(f.log, "The output was not read for too long, so some is left out. `lanehand session show %s` has all of it.\n", f.turn.Session)
			open, _ := ext.QuestionList.Call(ctx, f.api, ext.None{})
			f.showQuestion(open)
		}
	}
}

func (f *follower) showEntry(entry ext.Entry) {
	switch {
	case entry.Version <= f.shown[entry.Index], entry.Kind == ext.EntryThought:
	case f.turn.Turn == 0:
		if entry.Kind != ext.EntryPrompt || f.shown != nil {
			f.printer.print(entry)
		}
	case entry.Turn != f.turn.Turn && entry.Turn != 0, entry.Kind == ext.EntryPrompt:
	case entry.Kind != ext.EntryNotice:
		f.printer.print(entry)
	case entry.Level != ext.LevelError: // an error is the command's own, and is said once, at the end
		f.printer.finish()
		fmt.Fprintln(f.log, yellow.paint(entry.Text))
	}
}

func (f *follower) showQuestion(open []ext.Question) {
	at := slices.IndexFunc(open, func(q ext.Question) bool { return q.Session == f.turn.Session })
	if at >= 0 && f.question != nil && f.question.ID == open[at].ID {
		return
	}
	if f.question != nil && f.interactive {
		fmt.Fprintln(f.log, faint.paint("(settled elsewhere)"))
	}
	if f.question = nil; at < 0 {
		return
	}
	f.question = &open[at]
	f.printer.finish()
	fmt.Fprint(f.log, describeQuestion(*f.question))
	f.invite()
}

func (f *follower) invite() {
	if f.interactive && f.question.Kind == ext.AskInput {
		fmt.Fprint(f.log, "Your answer, or skip: ")
	} else if f.interactive {
		fmt.Fprintf(f.log, "y, n, %s, or a reason to deny: ", strings.Join(f.question.Words(), ", "))
	} else {
		fmt.Fprint(f.log, howToAnswer(*f.question))
	}
}

var shortAnswers = map[string]ext.Reply{"y": ext.ReplyAllow, "yes": ext.ReplyAllow, "n": ext.ReplyDeny, "no": ext.ReplyDeny}

func (f *follower) answer(ctx context.Context, line string, open bool) {
	if f.interactive = open; line == "" {
		f.invite()
		return
	}
	if reply, short := shortAnswers[strings.ToLower(line)]; short && f.question.Kind != ext.AskInput {
		line = string(reply)
	}
	if _, err := ext.QuestionAnswer.Call(ctx, f.api, parseAnswer(*f.question, line)); err != nil {
		fmt.Fprintln(f.log, plain(err.Error()))
		f.invite()
		return
	}
	f.question = nil
}

func (s *shell) conclude(result ext.TurnResult) error {
	err := s.print(result, func(out io.Writer) {
		if result.Changes > 0 {
			fmt.Fprintf(out, "\n%s to review: %s\n", count(result.Changes, "file"), bold.paint("lanehand review show "+result.Session))
		} else if result.Outcome == ext.TurnDone {
			fmt.Fprintln(out, faint.paint("\nTo go on: lanehand run --session "+result.Session+" PROMPT"))
		}
	})
	switch {
	case err != nil || result.Outcome == ext.TurnDone:
		return err
	case result.Outcome == ext.TurnLimited:
		return fmt.Errorf("%s\n`lanehand session retry %s` goes on; `lanehand session set %[2]s --agent NAME` changes the agent first", result.Error, result.Session)
	case result.Error != "":
		return errors.New(result.Error)
	default:
		return errReported
	}
}
