package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/edge/daemon"
)

func (s *shell) lspCommand() *cobra.Command {
	cmd := command("lsp", "Serve an editor over LSP, on standard input and output", cobra.NoArgs,
		func(cmd *cobra.Command, _ []string) error { return s.ServeLSP(cmd.Context()) })
	cmd.Flags().Bool("stdio", true, "accepted for the editors that pass it")
	// The editor names its folders, and the one that it was started in may be gone.
	cmd.PersistentPreRun = func(*cobra.Command, []string) {}
	return cmd
}

func (s *shell) mcpCommand() *cobra.Command {
	return command("mcp", "Serve Lanehand's tools to an agent over MCP, on standard input and output", cobra.NoArgs,
		func(cmd *cobra.Command, _ []string) error {
			visit := s.visit(nil)
			visit.Kind = ext.ClientAgent
			return s.ServeMCP(cmd.Context(), &daemon.Redialer{Launcher: s.Launcher, Visit: visit})
		})
}

func (s *shell) daemonCommand() *cobra.Command {
	return group("daemon", "See or stop this repository's daemon",
		command("status", "Describe the daemon; its pid is 0 when none runs", cobra.NoArgs,
			s.ifRunning(func(_ context.Context, c *daemon.Connection) (string, error) {
				doing := map[bool]string{true: "working", false: "idle"}[c.Info.Busy]
				return fmt.Sprintf("Running as pid %d, version %s, %s, with %s.\nLog: %s",
					c.Info.PID, c.Info.Version, doing, count(c.Info.Clients-1, "other client"), c.Info.Log), nil
			})),
		command("stop", "Stop the daemon; running turns can be resumed later", cobra.NoArgs,
			s.ifRunning(func(ctx context.Context, c *daemon.Connection) (string, error) {
				return fmt.Sprintf("Stopped pid %d.", c.Info.PID), c.Stop(ctx)
			})),
		&cobra.Command{
			Use: "serve FOLDER", Hidden: true, Args: arguments(1, 1),
			RunE: func(cmd *cobra.Command, args []string) error {
				ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
				defer stop()
				return s.ServeDaemon(ctx, args[0])
			},
		},
	)
}

// ifRunning makes a command that never starts a daemon.
func (s *shell) ifRunning(run func(context.Context, *daemon.Connection) (string, error)) body {
	return func(cmd *cobra.Command, _ []string) error {
		var info ext.DaemonInfo
		said := "No daemon is running."
		c, err := s.Launcher.Attach(cmd.Context(), s.visit(nil))
		if err == nil {
			info = c.Info
			said, err = run(cmd.Context(), c)
		}
		if err != nil && !errors.Is(err, daemon.ErrNotRunning) {
			return err
		}
		return s.print(info, func(out io.Writer) { fmt.Fprintln(out, plain(said)) })
	}
}
