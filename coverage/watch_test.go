package coverage

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// runsOfAWatch counts those in a minute, when a file changes during each of the first so many.
func runsOfAWatch(t *testing.T, changes int, seenWritten []string) (runs int) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		toy, e, w := newToy(t, 1)
		toy.during = func(context.Context, bool) []string {
			runs++
			if runs <= changes {
				write(t, w.Abs("data.txt"), strings.Repeat("x", runs))
			}
			time.Sleep(time.Second)
			return seenWritten
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		for mark, err := e.Await(ctx, w, ""); err == nil; mark, err = e.Await(ctx, w, mark) {
			runQuickly(t, e, w)
		}
	})
	return runs
}

func TestAWatchRunsAgainAfterEachSaveDuringARun(t *testing.T) {
	if runs := runsOfAWatch(t, 3, nil); runs != 4 {
		t.Errorf("there were %d runs", runs)
	}
}

func TestAWatchIgnoresWhatTestsWrite(t *testing.T) {
	if runs := runsOfAWatch(t, 100, []string{"data.txt"}); runs != 1 {
		t.Errorf("there were %d runs", runs)
	}
}

func TestAWatchSlowsDownForOutputThatIsNotSeen(t *testing.T) {
	if runs := runsOfAWatch(t, 100, nil); runs != 10 {
		t.Errorf("there were %d runs", runs)
	}
}
