package remote

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/wire"
)

// After a laptop's sleep a link neither answers nor ends.
func TestLinkThatFallsSilentIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		var asleep atomic.Bool
		far := wire.New(theirs, zap.NewNop())
		far.Serve(func(ctx context.Context, m *wire.Message) (any, error) {
			m.Release()
			if asleep.Load() {
				<-ctx.Done()
			}
			return Greeting{}, nil
		})
		defer far.Close()
		link := newLink(ours, ours, zap.NewNop())

		time.Sleep(10*silenceLimit + time.Second)
		if _, err := Hello.Call(t.Context(), link, ext.None{}); err != nil {
			t.Fatalf("a link that was only unused gives %v", err)
		}
		asleep.Store(true)
		fell := time.Now()
		_, err := Hello.Call(t.Context(), link, ext.None{})
		if took := time.Since(fell); !errors.Is(err, ErrDropped) || took < silenceLimit || took > silenceLimit+probeEvery {
			t.Errorf("a silent link gives %v after %s", err, took)
		}
	})
}
