package harness

import (
	"context"
	"fmt"
	"net"
	"path/filepath"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/wire"
)

// UserSettings is the path of the user's settings, from the repository.
const UserSettings = "../home/.config/lanehand/config.toml"

// AddSettings appends to the user's settings, as by fmt.Sprintf.
func (p *Project) AddSettings(format string, args ...any) {
	p.T.Helper()
	p.Write(UserSettings, p.Read(UserSettings)+fmt.Sprintf(format, args...))
}

// Connect starts the project's daemon and greets it as the user. Any kind but a script counts as someone who can be asked.
func (p *Project) Connect(kind ext.ClientKind) ext.Client {
	p.T.Helper()
	p.Run("lanehand", "questions")
	return p.Greet(ext.Greeting{Kind: kind, Dir: p.Dir, Env: p.Env, Watch: kind != ext.ClientScript})
}

// Greet connects to the running daemon.
func (p *Project) Greet(greeting ext.Greeting) ext.Client {
	p.T.Helper()
	socket, err := net.Dial("unix", p.Read(filepath.Join(".git", "lanehand", "daemon.address")))
	Must(p.T, err)
	conn := wire.New(socket, zap.NewNop())
	conn.Serve(func(context.Context, *wire.Message) (any, error) { return nil, nil })
	p.T.Cleanup(func() { _ = conn.Close() })
	Call(p.T, conn, ext.Hello, greeting)
	return conn
}
