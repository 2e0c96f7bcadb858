package change

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/store"
)

// StoreBeside returns a task's changes outside its commit as its record names them, and adds their contents to blobs.
// A file that it had changed earlier is still counted from where that began.
func StoreBeside(t *task.Task, beside []review.Beside, blobs store.Blobs) (stored []task.Beside) {
	earlier := map[string]review.Version{}
	for _, change := range t.Run.Beside {
		earlier[change.Name] = change.Before
	}
	for _, change := range beside {
		name := strconv.Quote(change.Path)
		before, known := earlier[name]
		if !known || change.Outside != ext.OutsideIgnored {
			before = blobs.Version(change.Before)
		}
		stored = append(stored, task.Beside{Name: name, Outside: change.Outside, Before: before, After: blobs.Version(change.After)})
	}
	return stored
}

// ReadBeside reads those back, from the store or from blobs that are on their way there.
func (m *Manager) ReadBeside(stored []task.Beside, blobs store.Blobs) (beside []review.Beside, err error) {
	read := func(version review.Version) (review.Content, error) {
		if data, given := blobs[version.Blob]; given {
			return review.Content{Mode: version.Mode, Data: data}, nil
		}
		return m.Store.Content(version)
	}
	for _, change := range stored {
		path, err1 := strconv.Unquote(change.Name)
		before, err2 := read(change.Before)
		after, err3 := read(change.After)
		if err := errors.Join(err1, err2, err3); err != nil {
			return nil, fmt.Errorf("cannot read what the task did to %s: %w", change.Name, err)
		}
		beside = append(beside, review.Beside{Path: path, Outside: change.Outside, Before: before, After: after})
	}
	return beside, nil
}

// Beside returns a task's changes outside its commit, as its review has left them.
func (m *Manager) Beside(ctx context.Context, t *task.Task) (beside []review.Beside, err error) {
	if len(t.Run.Beside) == 0 {
		return nil, nil
	}
	err = m.withChange(ctx, RefOf(t), func(c *change) error {
		if beside = c.beside(); c.Desk == nil || !t.Run.Offered {
			beside, err = m.ReadBeside(t.Run.Beside, nil)
		}
		return err
	})
	return beside, err
}

// Beside returns the claimed review's changes outside the commit.
func (claim *Claim) Beside() []review.Beside { return claim.c.beside() }

// IsAccepted reports whether the user has said yes to all that is left of a file, rather than passed over it.
func (claim *Claim) IsAccepted(path string) bool {
	return !slices.ContainsFunc(claim.c.files[path].Marks(), func(mark review.Mark) bool { return mark.Verdict == ext.VerdictPending })
}

// markBeside marks the blobs of all tasks. Like a task's own record they stay for good, as they may be the only copy.
func markBeside(tasks []*task.Task, used map[string]bool) {
	for _, t := range tasks {
		for _, change := range t.Run.Beside {
			used[change.Before.Blob], used[change.After.Blob] = true, true
		}
	}
}
