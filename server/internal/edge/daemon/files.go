package daemon

import (
	"fmt"
	"io"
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
	// pidFile has its process id, for clients that get no answer.
	pidFile = "daemon.pid"
	// programFile is a copy of its binary, made only once an upgrade has taken that away.
	programFile = "daemon.bin"
)

// note writes one of the files that tell clients about the daemon.
func note(stateDir, name string, value any) error {
	return unwritable(os.WriteFile(filepath.Join(stateDir, name), fmt.Append(nil, value), 0o600))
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
