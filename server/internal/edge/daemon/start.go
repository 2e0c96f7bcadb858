package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	ext "lanehand/protocol-ext"
	"lanehand/server/proc"
)

// start may race with other clients: each starts a daemon, and the lock lets one of those stay.
func (l Launcher) start(ctx context.Context, stateDir string, visit Visit) (*Connection, error) {
	crashes := filepath.Join(stateDir, crashFile)
	ctx, cancel := context.WithTimeoutCause(ctx, startLimit, notReady(stateDir))
	defer cancel()
	var ended <-chan error
	var said int64
	for {
		if ended == nil && !locked(stateDir) {
			var err error
			if ended, said, err = spawn(crashes, visit.Dir); err != nil {
				return nil, fmt.Errorf("cannot start the daemon: %w", err)
			}
		}
		select {
		case err := <-ended:
			if ended = nil; err != nil {
				return nil, fmt.Errorf("the daemon did not start: %w", lastWords(crashes, said, err))
			}
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(retryEvery):
		}
		if c, err := l.attach(ctx, stateDir, visit); !errors.Is(err, ErrNotRunning) {
			return c, err
		}
	}
}

func notReady(stateDir string) error {
	return fmt.Errorf("the daemon did not start within %s; see %s", startLimit, filepath.Join(stateDir, logFile))
}

// lastWords is what a daemon wrote to the crash file after an offset. On a full disk it cannot, which we then find out too.
func lastWords(crashes string, offset int64, ended error) error {
	output, _ := os.ReadFile(crashes)
	if words := strings.TrimSpace(string(output[min(offset, int64(len(output))):])); words != "" {
		return errors.New(strings.TrimPrefix(words, "lanehand: "))
	}
	return cmp.Or(unwritable(os.WriteFile(crashes, fmt.Appendln(output, ended), 0o600)), ended)
}

// spawn also returns how much the crash file held before.
func spawn(crashes, dir string) (<-chan error, int64, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, 0, err
	}
	if _, err := os.Stat(self); err != nil {
		return nil, 0, fmt.Errorf("%s is gone, as after an upgrade; %s", self, restartClient)
	}
	if err := os.MkdirAll(filepath.Dir(crashes), 0o700); err != nil {
		return nil, 0, unwritable(err)
	}
	stderr, err := os.OpenFile(crashes, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, 0, unwritable(err)
	}
	defer stderr.Close()
	before, err := stderr.Stat()
	if err != nil {
		return nil, 0, err
	}
	_, ended, err := proc.Detach(proc.Cmd{
		Argv: []string{self, "daemon", "serve", dir}, Dir: filepath.Dir(self),
		Env: proc.Env(nil).Without(ext.TokenVariable), Stderr: stderr,
	})
	return ended, before.Size(), err
}

func locked(stateDir string) bool {
	lock := flock.New(filepath.Join(stateDir, lockFile))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}
