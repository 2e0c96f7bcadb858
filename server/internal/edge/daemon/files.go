package daemon

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"gopkg.in/natefinch/lumberjack.v2"

	"lanehand/server/secret"
)

// The daemon's files in a repository's state folder.
const (
	lockFile = "daemon.lock"
	logFile  = "daemon.log"
	// crashFile takes its standard error: why it did not start, or a fatal panic.
	crashFile = "daemon.stderr"
	// addressFile has the path of the socket, for clients whose environment would lead them to another.
	addressFile = "daemon.address"
	// programFile is a copy of its binary, made only once an upgrade has taken that away.
	programFile = "daemon.bin"
)

// maxSocketPath is what every system allows.
const maxSocketPath = 100

// listen is called with the lock held, which is what makes it safe to remove a socket left by a crash.
func listen(stateDir string) (net.Listener, error) {
	name := fmt.Sprintf("%.8x.sock", sha256.Sum256([]byte(stateDir)))
	folder := SocketDir()
	if err := os.Mkdir(folder, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	if err := checkPrivate(folder); err != nil {
		return nil, err
	}
	path := filepath.Join(folder, name)
	_ = os.Remove(path)
	listener, err := net.Listen("unix", path)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(os.Chmod(path, 0o600), os.WriteFile(filepath.Join(stateDir, addressFile), []byte(path), 0o600)); err != nil {
		return nil, errors.Join(unwritable(err), listener.Close())
	}
	return listener, nil
}

// SocketDir holds the sockets of all this user's daemons. It is outside the repository, whose path may be too long for one.
func SocketDir() string {
	folders := SocketDirs()
	for _, folder := range folders {
		if _, err := os.Stat(filepath.Dir(folder)); err == nil && len(folder)+len("/0123456789abcdef.sock") <= maxSocketPath {
			return folder
		}
	}
	return folders[len(folders)-1]
}

// SocketDirs are the folders that SocketDir chooses from. A daemon started in another environment may use another.
func SocketDirs() (folders []string) {
	for _, base := range []string{os.Getenv("XDG_RUNTIME_DIR"), os.TempDir(), fmt.Sprint("/run/user/", os.Getuid()), "/tmp"} {
		if base != "" {
			folders = append(folders, filepath.Join(base, fmt.Sprint("lanehand-", os.Getuid())))
		}
	}
	return folders
}

func dial(stateDir string) (net.Conn, error) {
	path, err := os.ReadFile(filepath.Join(stateDir, addressFile))
	if err != nil {
		return nil, err
	}
	// The greeting carries our environment, so it goes only to a socket that nobody else could have made.
	// In a sandbox the first folder is an empty stand-in, which is not private.
	for _, socket := range []string{string(path), agentSocket(string(path))} {
		if err = checkPrivate(filepath.Dir(socket)); err == nil {
			return net.Dial("unix", socket)
		}
	}
	return nil, err
}

func openLog(stateDir string) (log *zap.Logger, closeLog func(), err error) {
	file := &lumberjack.Logger{Filename: filepath.Join(stateDir, logFile), MaxSize: 8, MaxBackups: 1}
	if _, err := file.Write(nil); err != nil {
		return nil, nil, err
	}
	config := zap.NewProductionEncoderConfig()
	config.EncodeTime = zapcore.ISO8601TimeEncoder
	return zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(config), zapcore.AddSync(discreet{file}), zap.InfoLevel)), func() { _ = file.Close() }, nil
}

// discreet keeps secrets out of the log, which gets each line in one write.
type discreet struct{ io.Writer }

func (d discreet) Write(line []byte) (int, error) {
	_, err := io.WriteString(d.Writer, secret.Hide(string(line)))
	return len(line), err
}

// unwritable adds the next step to a failure to write in the state folder.
func unwritable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w. Lanehand keeps its state in the git directory; see that this is writable and that the disk is not full", err)
}

// builtAt tells two builds of one version apart.
func builtAt() int64 {
	path, _ := os.Executable()
	if info, err := os.Stat(path); err == nil {
		return info.ModTime().UnixMilli()
	}
	return 0
}
