package lock

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
)

func TestTakerWaitsOnlyForTheSameName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s Set
		waits := 0
		count := func() { waits++ }
		release, _ := s.Take(t.Context(), "a", count)
		if _, err := s.Take(t.Context(), "b", count); err != nil || waits != 0 {
			t.Fatalf("free locks gave %v after %d waits", err, waits)
		}
		next := make(chan func(), 1)
		go func() {
			release, _ := s.Take(t.Context(), "a", count)
			next <- release
		}()
		synctest.Wait()
		if len(next) > 0 || waits != 1 {
			t.Fatalf("%d more took the lock, and %d said that they wait", len(next), waits)
		}
		release()
		releaseNext := <-next
		release()
		if !s.Held("a") {
			t.Fatal("releasing twice freed the next holder's lock")
		}
		releaseNext()
		if s.Held("a") {
			t.Fatal("the lock is still held")
		}
	})
}

func TestTakerThatGivesUpHoldsNothing(t *testing.T) {
	var s Set
	release, _ := s.Take(t.Context(), "a")
	tired := errors.New("tired")
	ctx, cancel := context.WithCancelCause(t.Context())
	if _, err := s.Take(ctx, "a", func() { cancel(tired) }); !errors.Is(err, tired) {
		t.Fatalf("got %v", err)
	}
	release()
	if s.Held("a") {
		t.Fatal("the lock is still held")
	}
}
