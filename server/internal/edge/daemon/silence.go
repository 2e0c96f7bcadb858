package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"go.uber.org/zap"

	"lanehand/server/wire"
)

// A client that is kept waiting asks whether the daemon is alive. Such a probe has a connection of its own, and its
// answer waits for no work, so a daemon that is busy or recovering passes.
const (
	probeMethod = "$/probe"
	probeEvery  = time.Second
	// maxMissed counts probes and not time, so that a client which was itself suspended blames nobody.
	maxMissed = 3
)

// ErrSilent is in the error about a daemon that runs and shows no life.
var ErrSilent = errors.New("does not answer")

// watch probes the daemon until ctx ends, and reports a silence. If none has the lock, that is ErrNotRunning.
func watch(ctx context.Context, stateDir string, report func(error)) {
	beat := time.NewTicker(probeEvery)
	defer beat.Stop()
	for missed := 0; missed < maxMissed; {
		select {
		case <-ctx.Done():
			return
		case <-beat.C:
		}
		missed++
		if answers(ctx, stateDir) || ctx.Err() != nil {
			missed = 0
		}
	}
	if !locked(stateDir) {
		report(ErrNotRunning) // a copy of a repository has the address of the original's daemon
		return
	}
	pid := pidOf(stateDir)
	report(fmt.Errorf("the daemon (pid %d) %w. %s; the next command then starts another. Its log is %s",
		pid, ErrSilent, fmt.Sprintf(silenceRemedy, pid), filepath.Join(stateDir, logFile)))
}

func answers(ctx context.Context, stateDir string) bool {
	socket, err := dial(stateDir)
	if err != nil {
		nudge(pidOf(stateDir))
		return false
	}
	defer socket.Close()
	conn := wire.New(socket, zap.NewNop())
	conn.Serve(func(context.Context, *wire.Message) (any, error) { return nil, nil })
	ctx, cancel := context.WithTimeout(ctx, probeEvery)
	defer cancel()
	// An older daemon refuses the probe, which is as good as an answer.
	return conn.Call(ctx, probeMethod, nil, nil) == nil || ctx.Err() == nil
}

// pidOf is 0 if the daemon has not said.
func pidOf(stateDir string) int {
	text, _ := os.ReadFile(filepath.Join(stateDir, pidFile))
	pid, _ := strconv.Atoi(string(text))
	return pid
}
