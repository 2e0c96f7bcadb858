package finding

import (
	"context"
	"sync"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
)

// Follower passes events on, and lets findings hear of each change to a review, which every finish and undo makes.
type Follower struct {
	Keeper Keeper
	Log    *zap.Logger
	work   sync.WaitGroup
}

// Publish implements ext.Publisher, so it must not wait for the store.
func (f *Follower) Publish(name string, payload any) {
	f.Keeper.Events.Publish(name, payload)
	review, ok := payload.(ext.ReviewSummary)
	if !ok {
		return
	}
	f.work.Go(func() {
		if err := f.Keeper.follow(context.Background(), review.ID); err != nil {
			f.Log.Warn("cannot follow the fix of a finding", zap.Error(err))
		}
	})
}

// Close waits for what has been heard to be stored.
func (f *Follower) Close() { f.work.Wait() }
