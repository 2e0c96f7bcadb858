package wire

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
)

func connected(t *testing.T, handler Handler) (client, server *Conn) {
	near, far := net.Pipe()
	client, server = New(near, zap.NewNop()), New(far, zap.NewNop())
	client.Serve(func(context.Context, *Message) (any, error) { return nil, nil })
	server.Serve(handler)
	t.Cleanup(func() { _ = client.Close() })
	return client, server
}

func TestPanicFailsOneRequest(t *testing.T) {
	client, _ := connected(t, func(_ context.Context, m *Message) (any, error) {
		if m.Method == "fine" {
			return "yes", nil
		}
		panic("boom")
	})
	if err := client.Notify("bad", nil); err != nil {
		t.Fatal(err)
	}
	if err := client.Call(t.Context(), "bad", nil, nil); err == nil || !strings.Contains(err.Error(), "boom") {
		t.Errorf("got %v", err)
	}
	var got string
	if err := client.Call(t.Context(), "fine", nil, &got); err != nil || got != "yes" {
		t.Errorf("afterwards: %q, %v", got, err)
	}
}

func TestTimeoutIsSaidInPlainWords(t *testing.T) {
	client, _ := connected(t, func(context.Context, *Message) (any, error) {
		return nil, fmt.Errorf("gopls: %w", context.DeadlineExceeded)
	})
	if err := client.Call(t.Context(), "slow", nil, nil); err == nil || err.Error() != "gopls: no answer came in time" {
		t.Errorf("got %v", err)
	}
}

func TestCancelReachesTheHandler(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan struct{})
	client, _ := connected(t, func(ctx context.Context, m *Message) (any, error) {
		m.Release()
		cancel()
		<-ctx.Done()
		close(ended)
		return nil, ctx.Err()
	})
	if err := client.Call(ctx, "slow", nil, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	<-ended
}

func TestLostPeerEndsTheCall(t *testing.T) {
	called := make(chan struct{})
	client, server := connected(t, func(ctx context.Context, m *Message) (any, error) {
		m.Release()
		close(called)
		<-ctx.Done()
		<-t.Context().Done()
		return nil, nil
	})
	go func() {
		<-called
		_ = server.Close()
	}()
	if err := client.Call(t.Context(), "slow", nil, nil); !errors.Is(err, ErrClosed) {
		t.Errorf("got %v", err)
	}
}

func TestAnInboxThatNobodyEmptiesStartsOver(t *testing.T) {
	in, payload := NewInbox(), make([]byte, 1<<20)
	for range MaxBehind/len(payload) + 1 {
		in.Add(Event{"early", payload})
	}
	in.Add(Event{Name: "late"})
	if events := in.Take(); len(events) != 2 || events[0].Name != ext.Reset.Name || events[1].Name != "late" {
		t.Errorf("%d events wait, from %s on", len(events), events[0].Name)
	}
}
