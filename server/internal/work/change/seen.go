package change

import (
	"maps"
	"path/filepath"
	"time"

	"lanehand/server/internal/place/snapshot"
	"lanehand/server/internal/storage/git"
)

// seen has, for versions of a review's files, the stamp of the file on disk that was found to hold them.
// A review and its drafts share one, under the checkout's lock. It spares each look the reading of every file.
type seen map[*file]snapshot.Stamp

// settled is how long ago a file must have changed for its next change to be sure of another time, on any disk.
const settled = 3 * time.Second

// onDisk returns what a draft's files hold now. Once the draft has taken that in, noteSeen remembers it.
func (c *change) onDisk() (now git.Files, noteSeen func(), err error) {
	now, stamps := git.Files{}, map[string]snapshot.Stamp{}
	var doubtful []string
	for path, f := range c.files {
		stamp, err := snapshot.StampAt(filepath.Join(c.Root, path))
		sure := err == nil && time.Since(time.Unix(0, stamp.Changed)) > settled
		if sure {
			stamps[path] = stamp
		}
		if sure && stamp == c.seen[f] {
			now[path] = f.Current()
		} else {
			doubtful = append(doubtful, path)
		}
	}
	read, err := c.at.ReadAll(c.leaveOutLarge(doubtful...))
	maps.Copy(now, read)
	return now, func() {
		clear(c.seen)
		for path, f := range c.files {
			c.seen[f] = stamps[path]
		}
	}, err
}
