package coverage

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestTestsRunPlainlyOnlyWhereThatPays(t *testing.T) {
	for name, c := range map[string]struct {
		tests           int
		plain, recorded time.Duration
		want            bool
	}{
		"a small project, however slow": {minPlainTests - 1, time.Minute, 5 * time.Minute, false},
		"recording is dear":             {minPlainTests, time.Minute, 70 * time.Second, true},
		"recording is slight":           {minPlainTests, time.Minute, 65 * time.Second, false},
		"too short to tell":             {minPlainTests, time.Second, time.Second, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				toy, e, w := newToy(t, c.tests)
				toy.during = func(_ context.Context, plain bool) []string {
					time.Sleep(map[bool]time.Duration{true: c.plain, false: c.recorded}[plain])
					return nil
				}
				runQuickly(t, e, w)
				runQuickly(t, e, w)
				if _, err := e.Record(t.Context(), w, State.AwaitsRecording); err != nil {
					t.Fatal(err)
				}
				if plain := len(runQuickly(t, e, w).Unrecorded) > 0; plain != c.want {
					t.Errorf("the tests ran plainly: %v", plain)
				}
			})
		})
	}
}

func TestAnEditEndsARecordingAndLeavesItsTestsStale(t *testing.T) {
	toy, e, w := newToy(t, minPlainTests)
	write(t, w.Abs("data.txt"), "1")
	runQuickly(t, e, w)
	write(t, w.Abs(toyFile), "2")
	runQuickly(t, e, w)
	toy.during = func(ctx context.Context, _ bool) []string {
		write(t, w.Abs("data.txt"), "2")
		<-ctx.Done()
		return nil
	}
	outcome, err := e.Record(t.Context(), w, State.AwaitsRecording)
	if err != nil || len(outcome.Tests) > 0 {
		t.Fatalf("it kept %d results, and gave %v", len(outcome.Tests), err)
	}
	report, err := e.List(t.Context(), w)
	if err != nil || len(report.Tests) != minPlainTests {
		t.Fatal(report, err)
	}
	for _, test := range report.Tests {
		if !test.Unrecorded || test.Stale == "" {
			t.Fatalf("%s is unrecorded: %v, and stale for %q", test.ID(), test.Unrecorded, test.Stale)
		}
	}
}

func TestARecordingThatIsCutShortLeavesThePlainResults(t *testing.T) {
	toy, e, w := newToy(t, minPlainTests)
	runQuickly(t, e, w)
	runQuickly(t, e, w)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	toy.during = func(context.Context, bool) []string {
		cancel()
		return nil
	}
	if _, err := e.Record(ctx, w, State.AwaitsRecording); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	report, err := e.List(t.Context(), w)
	if err != nil || !report.Tests[0].AwaitsRecording() {
		t.Fatal(report, err)
	}
}

func TestARunThatFindsNothingStaleStillNamesWhatIsUnrecorded(t *testing.T) {
	_, e, w := newToy(t, minPlainTests)
	runQuickly(t, e, w)
	runQuickly(t, e, w)
	outcome, err := e.Run(t.Context(), w, Selection{Stale: true, Quick: true}, func(Event) {})
	if err != nil || len(outcome.Tests) > 0 || len(outcome.Unrecorded) != minPlainTests {
		t.Fatalf("%d ran and %d are unrecorded: %v", len(outcome.Tests), len(outcome.Unrecorded), err)
	}
}
