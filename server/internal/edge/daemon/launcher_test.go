package daemon

import (
	"context"
	"math"
	"net"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/proc"
	"lanehand/server/wire"
)

// standIn is a busy daemon of some protocol revision, which hangs up in place of answering a request to stop.
func standIn(t *testing.T, revision int) Launcher {
	stateDir := t.TempDir()
	serve := func(socket net.Conn) {
		wire.New(socket, zap.NewNop()).Serve(func(_ context.Context, m *wire.Message) (any, error) {
			switch m.Method {
			case ext.Hello.Name:
				return ext.DaemonInfo{Version: "9.9", PID: 42, Revision: revision, Log: filepath.Join(stateDir, logFile)}, nil
			case ext.DaemonStop.Name:
				_ = socket.Close()
			}
			return nil, ext.Errorf(ext.Conflict, "busy")
		})
	}
	sockets := &sockets{stateDir: stateDir, log: zap.NewNop(), serve: serve}
	t.Cleanup(sockets.close)
	if err := sockets.listen(); err != nil {
		t.Fatal(err)
	}
	return Launcher{Log: zap.NewNop(), StateDir: func(context.Context, string) (string, error) { return stateDir, nil }}
}

func TestAnotherProtocolIsRefusedWithTheNextStep(t *testing.T) {
	for revision, want := range map[int]string{
		ext.Revision + 1: "(version 9.9) is newer, and speaks another protocol; restart the editor",
		ext.Revision - 1: "(version 9.9, pid 42) is in use and speaks another protocol; let its work end",
	} {
		_, err := standIn(t, revision).Connect(t.Context(), Visit{Env: proc.Env{}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("revision %d: got %v, want %q", revision, err, want)
		}
	}
}

func TestAnEarlierProtocolIsOlderWheneverItWasBuilt(t *testing.T) {
	const firstRelease = 1
	if c := (Connection{Info: ext.DaemonInfo{Revision: firstRelease, Built: math.MaxInt64}}); !c.isOlder() {
		t.Error("a daemon of the first release is taken for a current one")
	}
	if c := (Connection{Info: ext.DaemonInfo{Revision: ext.Revision + 1}}); c.isOlder() {
		t.Error("a daemon of a later protocol would be replaced")
	}
}

func TestADaemonThatGoesBeforeItsAnswerHasStopped(t *testing.T) {
	c, err := standIn(t, ext.Revision).Attach(t.Context(), Visit{Env: proc.Env{}})
	if err == nil {
		err = c.Stop(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
}
