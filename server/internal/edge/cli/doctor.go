package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/edge/daemon"
)

func (s *shell) doctorCommand() *cobra.Command {
	var ref ext.AgentRef
	cmd := command("doctor", "Check the tools, the settings and the agent, and say how to mend each fault",
		cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
			checks := s.diagnose(cmd.Context(), ref)
			err := s.print(checks, func(out io.Writer) {
				for _, check := range checks {
					printCheck(out, check)
				}
			})
			if err == nil && slices.ContainsFunc(checks, func(c ext.Check) bool { return c.Level == ext.LevelError }) {
				return errReported
			}
			return err
		})
	cmd.Flags().StringVar(&ref.Agent, "agent", "", "the `name` of the agent to check, in place of the default one")
	return cmd
}

// diagnose treats a daemon that does not start as one more finding.
func (s *shell) diagnose(ctx context.Context, ref ext.AgentRef) []ext.Check {
	var checks []ext.Check
	api, err := s.connect(ctx, nil)
	if err == nil {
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
