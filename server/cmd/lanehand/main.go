// Command lanehand is the language server, the command line, the MCP server and the daemon. This package only wires them.
package main

import (
	"context"
	"net"
	"os"
	"runtime"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/app"
	"lanehand/server/internal/edge/cli"
	"lanehand/server/internal/edge/daemon"
	"lanehand/server/internal/edge/lsp"
	"lanehand/server/internal/edge/mcp"
	"lanehand/server/internal/place/remote"
	"lanehand/server/internal/storage/git"
)

// version is set by the Makefile.
var version = "dev"

func main() {
	log := zap.New(zapcore.NewCore(zapcore.NewConsoleEncoder(zap.NewDevelopmentEncoderConfig()), os.Stderr, zap.WarnLevel))
	launcher := daemon.Launcher{Log: log, StateDir: func(ctx context.Context, dir string) (string, error) {
		place, err := git.Locate(ctx, dir, nil)
		return place.StateDir(), err
	}}
	os.Exit(cli.Main(cli.Config{
		Version:      version,
		Launcher:     launcher,
		ServeLSP:     func(context.Context) error { return lsp.Serve(os.Stdin, os.Stdout, launcher, version) },
		ServeMCP:     func(ctx context.Context, api ext.Client) error { return mcp.ServeStdio(ctx, api, version) },
		ServeDaemon:  serveDaemon,
		SettleWorker: remote.Settle,
	}))
}

func serveDaemon(ctx context.Context, dir string) error {
	// The MCP library allocates half a megabyte a call. This ballast keeps that from starting a collection every few calls.
	defer runtime.KeepAlive(make([]byte, 8<<20))
	if _, err := git.Version(ctx, nil); err != nil {
		return err
	}
	place, err := git.Locate(ctx, dir, nil)
	if err != nil {
		return err
	}
	tools, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer tools.Close()
	toolsURL := "http://" + tools.Addr().String() + "/mcp"
	return daemon.Run(ctx, daemon.Config{
		StateDir: place.StateDir(), ToolsURL: toolsURL, Version: version, IdleExit: duration("LANEHAND_IDLE_EXIT", 10*time.Minute),
		Open: func(hub *daemon.Hub, log *zap.Logger) (daemon.Service, error) {
			application, err := app.Open(app.Config{
				Place: place.Main(ctx, nil), Clients: hub, Log: log, Version: version,
				ToolsURL: toolsURL, ToolsPort: tools.Addr().(*net.TCPAddr).Port,
				Builtins: mcp.Builtins{}, SocketDirs: daemon.SocketDirs(), AgentSocketDir: daemon.AgentSocketDir,
				IdleRelease: duration("LANEHAND_IDLE_RELEASE", 10*time.Minute),
				CallLasts:   duration("LANEHAND_CALL_LASTS", 4*time.Minute), OverloadPause: duration("LANEHAND_OVERLOAD_PAUSE", 2*time.Second),
				NoticeBatch: duration("LANEHAND_NOTICE_BATCH", 5*time.Second),
			})
			if err != nil {
				return nil, err
			}
			go func() {
				if err := mcp.ServeHTTP(tools, application, version); err != nil {
					log.Error("the MCP server stopped", zap.Error(err))
				}
			}()
			return application, nil
		},
	})
}

func duration(variable string, usual time.Duration) time.Duration {
	if set, err := time.ParseDuration(os.Getenv(variable)); err == nil && set > 0 {
		return set
	}
	return usual
}
