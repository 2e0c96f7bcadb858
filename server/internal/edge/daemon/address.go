package daemon

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
)

// The sandbox hides a daemon's socket. So each has a second one, in a folder that stays in view, on which a client
// gets nowhere without a session's token. That folder's name is short, to leave room in a socket's path.
const agentFolder = "a"

// maxSocketPath is what every system allows.
const maxSocketPath = 100

// SocketDir holds the sockets of all this user's daemons. It is outside the repository, whose path may be too long
// for one.
func SocketDir() string {
	folders := SocketDirs()
	for _, folder := range folders {
		_, err := os.Stat(filepath.Dir(folder))
		if err == nil && len(folder)+len("/0123456789abcdef.sock") <= maxSocketPath {
			return folder
		}
	}
	return folders[len(folders)-1]
}

// SocketDirs are the folders that SocketDir chooses from. A daemon started in another environment may use another.
func SocketDirs() (folders []string) {
	user := strconv.Itoa(os.Getuid())
	for _, base := range []string{os.Getenv("XDG_RUNTIME_DIR"), os.TempDir(), "/run/user/" + user, "/tmp"} {
		if base != "" {
			folders = append(folders, filepath.Join(base, "lanehand-"+user))
		}
	}
	return folders
}

// AgentSocketDir holds the sockets for commands in a sandbox.
func AgentSocketDir() string { return filepath.Join(SocketDir(), agentFolder) }

// withAgentSocket returns a daemon's two sockets, given the first.
func withAgentSocket(socket string) []string {
	return []string{socket, filepath.Join(filepath.Dir(socket), agentFolder, filepath.Base(socket))}
}

func isAgentSocket(conn net.Conn) bool {
	return filepath.Base(filepath.Dir(conn.LocalAddr().String())) == agentFolder
}

func dial(stateDir string) (net.Conn, error) {
	address, err := os.ReadFile(filepath.Join(stateDir, addressFile))
	if err != nil {
		return nil, err
	}
	// The greeting carries our environment, so it goes only to a socket that nobody else could have made.
	// In a sandbox the first folder is an empty stand-in, which is not private, or its socket is denied.
	for _, socket := range withAgentSocket(string(address)) {
		if err = checkPrivate(filepath.Dir(socket)); err != nil {
			continue
		}
		var conn net.Conn
		if conn, err = net.Dial("unix", socket); !errors.Is(err, fs.ErrPermission) {
			return conn, err
		}
	}
	return nil, err
}
