package snapshot

import (
	"errors"
	"io/fs"

	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/store"
)

// placed is an entry with its path.
type placed struct {
	path string
	*entry
}

// gather gives each repository the files of a folder whose contents are not settled.
func (w *walk) gather(path string, e *entry, repo *repository) {
	if own := w.repositories[path]; own != nil {
		repo = own
	}
	for i := range e.children {
		switch child := &e.children[i]; {
		case child.Kind == folder:
			w.gather(below(path, child.Name), child, repo)
		case child.Kind == leftOut && !child.Ignored && child.Stamp.Size > git.MaxFileSize:
			repo.large = append(repo.large, placed{below(path, child.Name), child})
		case child.Kind.isFile():
			repo.lends = repo.lends || child.Borrowed
			if child.Key == "" || child.Borrowed && repo.stale {
				repo.due = append(repo.due, placed{below(path, child.Name), child})
			}
		}
	}
}

// batchBytes is how much is stored at a time, which bounds both memory and the wait of other writers.
const batchBytes = 2 << 20

// fill borrows or reads every file that has no key. It returns the last blobs, which are not stored yet.
func (w *walk) fill(top *entry) (store.Blobs, error) {
	w.gather("", top, nil)
	blobs, size := store.Blobs{}, 0
	for _, repo := range w.repositories {
		if err := w.borrow(repo); err != nil {
			return nil, err
		}
		for _, file := range repo.due {
			if file.Key == "" {
				size += w.read(file, blobs)
			}
			if size < batchBytes {
				continue
			}
			if err := errors.Join(w.DB.PutBlobs(w.ctx, blobs), w.ctx.Err()); err != nil {
				return nil, err
			}
			blobs, size = store.Blobs{}, 0
		}
	}
	return blobs, nil
}

// rowBytes is about what storing a blob costs, however small it is.
const rowBytes = 1 << 10

func (w *walk) read(file placed, blobs store.Blobs) (size int) {
	content, err := w.at.Read(file.path)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && content.Mode == review.Absent:
		file.Kind = absent
	case err != nil:
		file.leaveOut(leftOut, git.Unreadable(err))
	default:
		file.Key = blobs.Add(content.Data)
	}
	return len(content.Data) + rowBytes
}
