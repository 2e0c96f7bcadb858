package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"time"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/edge/daemon"
	"lanehand/server/proc"
)

func (s *shell) sessionOpenCommand() *cobra.Command {
	var want ext.OpenTerminal
	var pause bool
	cmd := command("open [ID]", "Run an agent in its own interface, or resume such a session", arguments(0, 1),
		func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				want.Session = args[0]
			}
			err := s.openTerminal(cmd.Context(), want)
			if err != nil && pause {
				fmt.Fprintln(os.Stderr, plain(err.Error()))
				_, err = askOnce("Press Enter to close. ")
			}
			return err
		})
	cmd.Flags().StringVar(&want.Agent, "agent", "", "the agent's `name`: claude, codex, antigravity, copilot, cursor or opencode")
	cmd.Flags().StringVar((*string)(&want.Mode), "mode", "", "the `mode`: plan, manual, ask, auto or unrestricted")
	cmd.Flags().BoolVar(&pause, "pause-on-error", false, "wait after an error, for a terminal that closes with this command")
	return cmd
}

// interruptedStatus is that of a program that the user ends with Ctrl-C.
const interruptedStatus = 130

func (s *shell) openTerminal(ctx context.Context, want ext.OpenTerminal) error {
	if !s.interactive {
		return errors.New("an agent's own interface needs a terminal; from a script, use `lanehand run`")
	}
	visit := s.visit(nil)
	// The agent has the screen, so no question or warning of ours can be put here.
	visit.Kind = ext.ClientScript
	visit.OnSilence = nil
	api := &daemon.Redialer{Launcher: s.Launcher, Visit: visit}
	launch, err := ext.TerminalOpen.Call(ctx, api, want)
	if err != nil {
		return err
	}
	ref := ext.SessionRef{Session: launch.Session}
	holding, letGo := context.WithCancel(ctx)
	defer letGo()
	go hold(holding, api, ref)

	ran := acknowledge(launch.Notices)
	if ran == nil {
		// People quit an agent with several Ctrl-Cs, and a spare one must not cost the last snapshot.
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
		ran = s.foreground(proc.Cmd{Argv: launch.Argv, Dir: launch.Dir, Env: launch.Env})
	}
	session, err := ext.TerminalClose.Call(ctx, api, ref)
	if err == nil {
		err = s.print(session, func(out io.Writer) {
			if session.Changes > 0 {
				fmt.Fprintf(out, "%s to review: lanehand review show %s\n", count(session.Changes, "file"), session.ID)
			}
			fmt.Fprintf(out, "To resume: lanehand session open %s\n", session.ID)
		})
	}
	if exit, ok := errors.AsType[*proc.ExitError](ran); ok && exit.Code == interruptedStatus {
		ran = nil
	} else if ok {
		ran = fmt.Errorf("%s exited with status %d; its own output above may say why", session.AgentName, exit.Code)
	}
	return errors.Join(ran, err)
}

// acknowledge waits for the user to read the notices, since most agents clear the screen.
func acknowledge(notices []ext.Notice) error {
	for _, notice := range notices {
		fmt.Fprintln(os.Stderr, yellow.paint(notice.Text))
	}
	if len(notices) == 0 {
		return nil
	}
	_, err := askOnce("Press Enter to go on, or Ctrl-C to stop. ")
	return err
}

// hold also brings a daemon back after a crash, since nothing inside the sandbox can start one.
func hold(ctx context.Context, api ext.Client, ref ext.SessionRef) {
	for ctx.Err() == nil {
		if _, err := ext.TerminalHold.Call(ctx, api, ref); err == nil {
			return
		}
		time.Sleep(time.Second)
	}
}

// foreground hands the terminal, and with it Ctrl-C, to another program.
func (s *shell) foreground(cmd proc.Cmd) error {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if s.json {
		cmd.Stdout = os.Stderr
	}
	return proc.Foreground(cmd)
}
