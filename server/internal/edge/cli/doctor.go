package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/edge/daemon"
)

func (s *shell) doctorCommand() *cobra.Command {
	var ref ext.AgentRef
	var live, yes bool
	var worker string
	cmd := command("doctor", "Check the tools, the settings and the agent, and say how to mend each fault",
		cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
			if live && !s.agreesToSpend(yes) {
				return errors.New("nothing was run")
			}
			checks := s.diagnose(cmd.Context(), ref, worker)
			if live && !hasFault(checks) {
				more, err := s.rehearse(cmd.Context(), ref)
				checks = append(checks, more...)
				if err != nil {
					checks = append(checks, ext.Check{Name: "live", Level: ext.LevelError, Detail: err.Error()})
				}
			}
			err := s.print(checks, func(out io.Writer) {
				for _, check := range checks {
					printCheck(out, check)
				}
			})
			if err == nil && hasFault(checks) {
				return errReported
			}
			return err
		})
	cmd.Flags().StringVar(&ref.Agent, "agent", "", "the `name` of the agent to check, in place of the default one")
	cmd.Flags().BoolVar(&live, "live", false, "also have it do a small real task in a scratch repository, which spends tokens")
	cmd.Flags().BoolVar(&yes, "yes", false, "do not ask before that")
	cmd.Flags().StringVar(&worker, "worker", "", "check the worker of this `name`, in place of this machine")
	cmd.MarkFlagsMutuallyExclusive("worker", "live")
	return cmd
}

func hasFault(checks []ext.Check) bool {
	return slices.ContainsFunc(checks, func(c ext.Check) bool { return c.Level == ext.LevelError })
}

func (s *shell) agreesToSpend(yes bool) bool {
	fmt.Fprintln(os.Stderr, "This gives your agent a small task in a scratch repository, and spends tokens of your account.")
	if yes || !s.interactive {
		return true
	}
	answer, _ := s.ask("Go on? [y/N] ")
	return shortAnswers[strings.ToLower(answer)] == ext.ReplyAllow
}

// rehearse runs the live check in a daemon of its own, and leaves nothing behind.
func (s *shell) rehearse(ctx context.Context, ref ext.AgentRef) ([]ext.Check, error) {
	api, err := s.connect(ctx, nil)
	if err != nil {
		return nil, err
	}
	scratch, err := ext.DoctorScratch.Call(ctx, api, ext.None{})
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(filepath.Dir(scratch.Dir))
	visit := s.visit(nil)
	visit.Dir, visit.Kind = scratch.Dir, ext.ClientScript
	apart, err := s.Launcher.Connect(ctx, visit)
	if err != nil {
		return nil, err
	}
	interrupted, cancel := context.WithCancel(ctx)
	defer cancel()
	defer onInterrupt(cancel)()
	checks, err := ext.DoctorLive.Call(interrupted, apart, ref)
	if err == nil {
		_, err = ext.Clean.Call(ctx, apart, ext.None{})
	}
	return checks, errors.Join(err, apart.Stop(ctx))
}

// diagnose treats a daemon that does not start as one more finding.
func (s *shell) diagnose(ctx context.Context, ref ext.AgentRef, worker string) []ext.Check {
	var checks []ext.Check
	api, err := s.connect(ctx, nil)
	if err == nil && worker != "" {
		checks, err = ext.WorkerDoctor.Call(ctx, api, ext.WorkerRef{Worker: worker, Agent: ref.Agent})
	} else if err == nil {
		checks, err = ext.Doctor.Call(ctx, api, ref)
	}
	if err != nil {
		check := ext.Check{Name: "daemon", Level: ext.LevelError, Detail: err.Error()}
		if !errors.Is(err, daemon.ErrSilent) { // which has its own remedy
			check.Next = "Check that git is on PATH and that this folder can be written to; " +
				"then run `lanehand daemon stop`, and try again."
		}
		return []ext.Check{check}
	}
	return append([]ext.Check{{Name: "daemon", Level: ext.LevelInfo, Detail: fmt.Sprintf("version %s, logging to %s", api.Info.Version, api.Info.Log)}}, checks...)
}

func printCheck(out io.Writer, check ext.Check) {
	verdict := map[ext.Level]string{
		ext.LevelInfo: green.paint("ok  "), ext.LevelWarning: yellow.paint("warn"), ext.LevelError: red.paint("FAIL"),
	}[check.Level]
	text := strings.TrimSpace(plain(check.Detail) + "\n" + bold.paint(check.Next))
	fmt.Fprintf(out, "%s  %-8s  %s\n", verdict, check.Name, strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", 16)))
}
