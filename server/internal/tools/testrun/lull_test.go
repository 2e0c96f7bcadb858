package testrun

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
)

func TestWorkGivesWayToARunAndGoesOnAfterIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l lull
		steps, finish, done := make(chan string, 9), make(chan struct{}), make(chan error)
		expect := func(want ...string) {
			t.Helper()
			synctest.Wait()
			var got []string
			for len(steps) > 0 {
				got = append(got, <-steps)
			}
			if !slices.Equal(got, want) {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
		go func() {
			done <- l.use(t.Context(), func(ctx context.Context) error {
				steps <- "began"
				select {
				case <-finish:
				case <-ctx.Done():
					steps <- "stopped"
				}
				return ctx.Err()
			})
		}()
		expect("began")
		endFirst, _ := l.interrupt(t.Context())
		steps <- "run"
		endSecond, _ := l.interrupt(t.Context())
		endFirst()
		expect("stopped", "run")
		endSecond()
		expect("began")
		close(finish)
		if err := <-done; err != nil {
			t.Fatal(err)
		}
	})
}

func TestWorkThatIsCancelledWhileItWaitsNeverStarts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l lull
		end, _ := l.interrupt(t.Context())
		defer end()
		ctx, cancel := context.WithCancelCause(t.Context())
		go func() {
			synctest.Wait()
			cancel(ErrStopped)
		}()
		err := l.use(ctx, func(context.Context) error { return errors.New("it started") })
		if !errors.Is(err, ErrStopped) {
			t.Fatal(err)
		}
	})
}
