package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
	"lanehand/server/wire"
)

// stalled is a client that writes to the daemon and does not read.
type stalled struct {
	net.Conn
	sent int
}

func stall(p *harness.Project) *stalled {
	socket, err := net.Dial("unix", p.Read(".git/lanehand/daemon.address"))
	harness.Must(p.T, err)
	p.T.Cleanup(func() { _ = socket.Close() })
	s := &stalled{Conn: socket}
	harness.Must(p.T, s.send(ext.Hello.Name, ext.Greeting{Kind: ext.ClientEditor, Dir: p.Dir, Env: p.Env, Watch: true}))
	return s
}

func (s *stalled) send(method string, params any) error {
	s.sent++
	body, _ := ext.Marshal(harness.Object{"jsonrpc": "2.0", "id": s.sent, "method": method, "params": params})
	_, err := fmt.Fprintf(s, "Content-Length: %d\r\n\r\n%s", len(body), body)
	return err
}

func TestAClientThatStopsReadingGetsNoMoreWorkBegun(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "on\nsay Done\n", nil)
	api := p.Attach()
	long := harness.Call(t, api, ext.TaskAdd, ext.NewTask{Prompt: "Long\n" + strings.Repeat("x", 100<<10)})
	s := stall(p)
	// The replies would come to a gigabyte. Our writes halt instead, as the daemon reads no further.
	for err := error(nil); !errors.Is(err, os.ErrDeadlineExceeded); err = s.send(ext.TaskGet.Name, ext.TaskRef{ID: long.ID}) {
		if harness.Must(t, errors.Join(err, s.SetWriteDeadline(time.Now().Add(300*time.Millisecond)))); s.sent > 10_000 {
			t.Fatal("the daemon takes requests whose replies it cannot deliver")
		}
	}
	if out := p.Run("lanehand", "run", "go"); !strings.Contains(out, "Done") {
		t.Errorf("another client got %q", out)
	}
	if size := harness.Resident(api.Info.PID); size > 300<<20 {
		t.Errorf("the daemon has grown to %d MiB", size>>20)
	}
	p.Run("lanehand", "daemon", "stop")
	awaitEnd(t, api.Info.PID)
}

func TestAClientThatFallsFarBehindIsDropped(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "on\nhang\n", nil)
	api := p.Attach()
	id := harness.Call(t, api, ext.SessionNew, ext.NewSession{}).ID
	harness.Call(t, api, ext.SessionPrompt, ext.Prompt{Session: id, Text: "first"})
	s := stall(p)
	_, err := bufio.NewReader(s).ReadByte()
	harness.Must(t, err)
	// Each event about the session repeats the prompt that waits.
	const size = 1 << 20
	harness.Call(t, api, ext.SessionPrompt, ext.Prompt{Session: id, Text: strings.Repeat("x", size)})
	for i := range wire.MaxBehind/size + 8 {
		harness.Call(t, api, ext.SessionUpdate, ext.SessionChanges{Session: id, Title: fmt.Sprint("Title ", i)})
	}
	harness.Must(t, s.SetReadDeadline(time.Now().Add(harness.Patience)))
	if got, err := io.Copy(io.Discard, s); errors.Is(err, os.ErrDeadlineExceeded) || got > wire.MaxBehind {
		t.Errorf("the client is still served: %d bytes, %v", got, err)
	}
}
