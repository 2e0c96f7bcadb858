package queue

import (
	"bytes"
	"errors"
	"maps"
	"slices"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/remote"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/work/change"
)

// receive stores the work that the worker has sealed. Only its tree is taken, into a commit of ours on our own base.
func (e *errand) receive(link *remote.Link, far task.Task) (err error) {
	t := e.task()
	beside := withHeldBack(far.Run.Beside, t.Run.Beside)
	known := far.Run.Head == t.Run.Errand.Received || t.Run.Errand.Received == "" && far.Run.Head == t.Run.Head
	same := known && slices.Equal(beside, t.Run.Beside) && far.Result.Usage == t.Result.Usage
	if same && (!far.AtRest() || e.work.Head != "") {
		return nil
	}
	work := change.Work{Base: t.Run.Base, Head: t.Run.Head}
	if !known {
		if work.Head, err = e.fetch(link, t, far.Run.Head); err != nil {
			return err
		}
	}
	if work.Files, err = e.m.repo(e.ctx).Lines(e.ctx, work.Base, work.Head); err != nil {
		return err
	}
	blobs, err := e.fetchBeside(link, t, far.Run.Beside)
	if err != nil {
		return err
	}
	if work.Beside, err = e.m.Changes.ReadBeside(beside, blobs); err != nil {
		return err
	}
	e.work = work
	return e.m.Edit(e.ctx, "task/seal", func(edit *Edit) error {
		edit.Amend(e.id, func(t *task.Task) {
			errand := *t.Run.Errand
			errand.Received = far.Run.Head
			t.Run.Errand, t.Run.Beside = &errand, beside
			e.describe(t)
			t.Result.Summary, t.Result.Usage = far.Result.Summary, far.Result.Usage
		})
		return edit.Tx.PutBlobs(blobs)
	})
}

func (e *errand) fetch(link *remote.Link, t *task.Task, commit string) (head string, err error) {
	repo, base := e.m.repo(e.ctx), t.Run.Base
	if commit == base {
		return base, nil
	}
	if !git.IsID(commit) {
		return "", e.refuse("has named no commit as its work")
	}
	pack, err := farWork.Call(e.ctx, link, [2]string{base, commit})
	if err != nil {
		return "", err
	}
	if err := repo.Unpack(e.ctx, pack); errors.Is(err, git.ErrMalformed) {
		return "", e.refuse("has sent work that git refuses: %w", err)
	} else if err != nil {
		return "", err
	}
	changed, err := repo.Diff(e.ctx, base, commit)
	if err != nil {
		return "", e.refuse("has sent work that cannot be read: %w", err)
	}
	for path, entry := range changed.New {
		if entry.Mode == git.Submodule {
			return "", e.refuse("has moved the submodule %s, which no task may do", ext.PathText(path))
		}
	}
	if err := e.fetchLarge(link, repo, changed.New); err != nil {
		return "", err
	}
	tree, err := repo.Refilter(e.ctx, commit, changed, t.Run.Head)
	if err != nil {
		return "", e.refuse("has sent work that git's filters cannot store here: %w", err)
	}
	if head, err = repo.Note(e.ctx, tree, base, t.ID+": "+t.Title()); err != nil {
		return "", err
	}
	return head, repo.Pin(e.ctx, map[string]string{t.Pin(): head})
}

// fetchLarge brings the objects of LFS that files point to. The worker lacks one only if its agent wrote the pointer.
func (e *errand) fetchLarge(link *remote.Link, repo git.Repo, files git.Entries) error {
	objects, err := repo.PointedTo(e.ctx, slices.Collect(maps.Values(files)))
	if err != nil || len(objects) == 0 {
		return err
	}
	store, err := repo.LargeStore(e.ctx)
	if err != nil {
		return err
	}
	for _, id := range slices.DeleteFunc(objects, store.Has) {
		data, err := farObject.Call(e.ctx, link, id)
		if ext.CodeOf(err) == ext.NotFound {
			continue
		}
		if err != nil {
			return err
		}
		if stored, err := store.Put(bytes.NewReader(data)); err != nil {
			return err
		} else if stored != id {
			return e.refuse("has sent an object of LFS that is not the one it named")
		}
	}
	return nil
}
