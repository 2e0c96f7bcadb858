package daemon

import (
	"net"
	"os"
	"path/filepath"

	ext "lanehand/protocol-ext"
)

// The sandbox hides a daemon's socket. So each has a second one, in a folder that stays in view, on which a client
// gets nowhere without a session's token.

// agentFolder is short, to leave room in a socket's path.
const agentFolder = "a"

// AgentSocketDir holds the sockets for commands in a sandbox.
func AgentSocketDir() string { return filepath.Join(SocketDir(), agentFolder) }

func agentSocket(socket string) string {
	return filepath.Join(filepath.Dir(socket), agentFolder, filepath.Base(socket))
}

func listenForAgents(main net.Listener) (net.Listener, error) {
	path := agentSocket(main.Addr().String())
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	_ = os.Remove(path)
	return net.Listen("unix", path)
}

func isAgentSocket(conn net.Conn) bool {
	return filepath.Base(filepath.Dir(conn.LocalAddr().String())) == agentFolder
}

var errNoToken = ext.Errorf(ext.Forbidden, "only the user can do this, not an agent or a command that it runs without its session's token")
