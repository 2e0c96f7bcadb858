package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/edge/daemon"
	"lanehand/server/wire"
)

func (s *shell) workerCommand() *cobra.Command {
	var format string
	var hold time.Duration
	cmd := command("worker ID", "Run another machine's queues; its daemon starts this, as [workers] says", arguments(1, 1),
		func(cmd *cobra.Command, args []string) error {
			heard := filepath.Join(os.TempDir(), "lanehand-worker-"+filepath.Base(args[0]))
			if hold > 0 {
				return holdOn(heard, hold)
			}
			dir, err := s.SettleWorker(cmd.Context(), args[0], format)
			if err != nil {
				return err
			}
			api, err := s.Launcher.Connect(cmd.Context(), daemon.Visit{Kind: ext.ClientScript, Dir: dir})
			if err != nil {
				return err
			}
			s.relay(api, heard)
			return nil
		})
	cmd.Flags().StringVar(&format, "object-format", "sha1", "the `hash` function of the repository")
	cmd.Flags().DurationVar(&hold, "hold", 0, "only keep a container alive, until no request has come for this `long`")
	return cmd
}

// relay passes the requests on standard input to the daemon, until either end goes. Each touches the file heard, if there is one.
func (s *shell) relay(api *daemon.Connection, heard string) {
	link := wire.New(struct {
		io.Reader
		io.WriteCloser
	}{os.Stdin, os.Stdout}, s.Launcher.Log)
	link.Serve(func(ctx context.Context, m *wire.Message) (any, error) {
		m.Release()
		_ = os.Chtimes(heard, time.Now(), time.Now())
		var result wire.Raw
		err := api.Call(ctx, m.Method, wire.Raw(m.Params), &result)
		if _, refused := errors.AsType[*ext.Error](err); err != nil && !refused && ctx.Err() == nil {
			_ = os.Stdout.Close() // the request may have taken effect, which only a dropped link says
		}
		return result, err
	})
	select {
	case <-link.Context().Done():
	case <-api.Context().Done():
	}
}

// holdOn makes a file, and returns once nobody has touched that for so long.
func holdOn(heard string, patience time.Duration) error {
	if err := os.WriteFile(heard, nil, 0o600); err != nil {
		return err
	}
	for {
		info, err := os.Stat(heard)
		if err != nil {
			return err
		}
		left := patience - time.Since(info.ModTime())
		if left <= 0 {
			return os.Remove(heard)
		}
		time.Sleep(left)
	}
}
