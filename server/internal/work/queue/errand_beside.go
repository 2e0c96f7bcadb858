package queue

import (
	"errors"
	"slices"
	"strconv"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/remote"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/store"
	"lanehand/server/internal/work/change"
)

// What a task does in submodules and to ignored files is in no commit, and travels as blobs.

// settleBeside stores that as the task's review has left it, which is what the worker is to start from.
func (e *errand) settleBeside() ([]task.Beside, store.Blobs, error) {
	blobs := store.Blobs{}
	beside, err := e.m.Changes.Beside(e.runner.ctx, e.task())
	stored := change.StoreBeside(e.task(), beside, blobs)
	return slices.DeleteFunc(stored, func(change task.Beside) bool { return change.Before == change.After }), blobs, err
}

// isUsers reports whether a change is to a copy of one of the user's ignored files, such as .env. No worker gets that.
func isUsers(change task.Beside) bool {
	return change.Outside == ext.OutsideIgnored && change.Before.Mode != review.Absent
}

// blobsOf lists the keys of all that changes name.
func blobsOf(beside []task.Beside) (keys []string) {
	for _, change := range beside {
		keys = append(keys, change.Before.Blob, change.After.Blob)
	}
	return slices.DeleteFunc(keys, func(key string) bool { return key == "" })
}

func (m *Manager) readBlobs(keys []string) (all contents, err error) {
	for _, key := range keys {
		data, failed := m.Store.Blob(key)
		all, err = append(all, []byte(data)), errors.Join(err, failed)
	}
	return all, err
}

func (c contents) blobs() store.Blobs {
	blobs := store.Blobs{}
	for _, data := range c {
		blobs.Add(string(data))
	}
	return blobs
}

// withHeldBack adds to a worker's changes those that it was not given.
func withHeldBack(far, own []task.Beside) []task.Beside {
	all := slices.Clone(far)
	for _, held := range own {
		if isUsers(held) && !slices.ContainsFunc(far, func(change task.Beside) bool { return change.Name == held.Name }) {
			all = append(all, held)
		}
	}
	return all
}

// fetchBeside checks a worker's changes, and returns the blobs that are new.
func (e *errand) fetchBeside(link *remote.Link, t *task.Task, far []task.Beside) (store.Blobs, error) {
	if err := e.checkBeside(t, far); err != nil {
		return nil, err
	}
	had := blobsOf(t.Run.Beside)
	wanted := slices.DeleteFunc(blobsOf(far), func(key string) bool { return slices.Contains(had, key) })
	if len(wanted) == 0 {
		return nil, nil
	}
	sent, err := farBlobs.Call(e.ctx, link, wanted)
	if err != nil {
		return nil, err
	}
	blobs := sent.blobs()
	for _, key := range wanted {
		if _, isThere := blobs[key]; !isThere {
			return nil, e.refuse("has sent other files than it named")
		}
	}
	return blobs, nil
}

// checkBeside refuses what no seal of a worktree could give.
func (e *errand) checkBeside(t *task.Task, far []task.Beside) error {
	modes := []review.Mode{review.Absent, review.Regular, review.Executable, review.Link}
	var paths []string
	for _, change := range far {
		path, garbled := strconv.Unquote(change.Name)
		isFile := slices.Contains(modes, change.Before.Mode) && slices.Contains(modes, change.After.Mode)
		isOutside := change.Outside == ext.OutsideIgnored || change.Outside == ext.OutsideNested
		if garbled != nil || !git.IsPlainPath(path) || !isFile || !isOutside {
			return e.refuse("has sent %s, which is no file of the project", ext.PathText(path))
		}
		paths = append(paths, path)
	}
	tracked, err := e.m.repo(e.ctx).TreeEntries(e.ctx, t.Run.Base, paths)
	if len(tracked) > 0 {
		return e.refuse("has sent %s beside its commit, though git tracks that", ext.PathText(tracked.Paths()[0]))
	}
	return err
}
