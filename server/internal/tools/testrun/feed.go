package testrun

import (
	"sync"
	"time"

	"lanehand/coverage"
	ext "lanehand/protocol-ext"
)

// feed gathers a run's events, so that thousands of quick tests make few notifications.
type feed struct {
	events ext.Publisher

	mu      sync.Mutex
	pending ext.TestProgress
	// timer is set while something is pending.
	timer *time.Timer
}

const feedDelay = 40 * time.Millisecond

func newFeed(events ext.Publisher, run ext.TestProgress) *feed {
	return &feed{events: events, pending: run}
}

func (f *feed) add(e coverage.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	p := &f.pending
	switch p.Done, p.Total = e.Done, e.Total; e.Kind {
	case coverage.Queued:
		p.Queued = append(p.Queued, listedTest(coverage.State{Result: e.Result}))
	case coverage.Started:
		p.Started = append(p.Started, e.ID())
	case coverage.Finished:
		p.Finished = append(p.Finished, ranTest(coverage.State{Result: e.Result}))
	}
	if f.timer == nil {
		f.timer = time.AfterFunc(feedDelay, func() {
			f.mu.Lock()
			defer f.mu.Unlock()
			if f.timer != nil {
				f.flush()
			}
		})
	}
}

// announce publishes a new state at once, with all that is pending.
func (f *feed) announce(state ext.TestRunState) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pending.State = state
	f.flush()
}

func (f *feed) flush() {
	ext.TestProgressed.Publish(f.events, f.pending)
	f.pending.Queued, f.pending.Started, f.pending.Finished, f.timer = nil, nil, nil, nil
}
