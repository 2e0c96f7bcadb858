package git

import (
	"context"
	"errors"
	"os"
)

// DropSnapshots unpins the snapshots of all turns and checkouts. A camera whose objects are collected starts afresh.
func (r Repo) DropSnapshots(ctx context.Context) error {
	return errors.Join(r.Unpin(ctx, "turns/", nil), r.Unpin(ctx, "checkouts/", nil))
}

// Reset deletes the camera's index.
func (c *Camera) Reset(r Repo) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.reset(r)
}

func (c *Camera) reset(r Repo) error {
	c.Last, c.ForcedStamp = "", ""
	return os.RemoveAll(r.shadowDir())
}

// Unpin lets go of the pins in a folder, but for those that keep, if given, wants.
func (r Repo) Unpin(ctx context.Context, folder string, keep func(pin string) bool) error {
	pins, err := r.Pins(ctx, folder)
	gone := map[string]string{}
	for _, pin := range pins {
		if keep == nil || !keep(pin) {
			gone[pin] = ""
		}
	}
	return errors.Join(err, r.Pin(ctx, gone))
}
