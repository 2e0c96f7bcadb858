package snapshot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/storage/store"
	"lanehand/server/internal/storage/userdir"
	"lanehand/server/realpath"
)

// camera takes the snapshots of one checkout. It knows the last, so the next costs one look at every file's times, and
// reading those that have changed.
type camera struct {
	// mu is held for a whole snapshot, and guards top.
	mu   sync.Mutex
	top  entry
	last atomic.Pointer[picture]
}

// picture is what is stored of a checkout's last snapshot.
type picture struct {
	Checkout string   `json:"checkout"`
	Key      string   `json:"key"`
	Index    string   `json:"index"`
	Unkept   []Unkept `json:"unkept,omitzero"`
}

var pictures = store.Table[picture]("picture")

func (s *Store) camera(root string) *camera {
	if known, ok := s.cameras.Load(root); ok {
		return known.(*camera)
	}
	c := &camera{}
	last, _ := pictures.Get(s.DB, root) // without one, every file is looked at afresh
	c.last.Store(&last)
	c.rewind()
	first, _ := s.cameras.LoadOrStore(root, c)
	return first.(*camera)
}

// rewind has it know only what is stored.
func (c *camera) rewind() {
	c.top = entry{}
	if last := c.last.Load(); last.Key != "" {
		c.top.record = record{Kind: folder, Key: last.Key, Index: last.Index}
	}
}

// take makes a snapshot, and holds it under a name.
func (s *Store) take(ctx context.Context, at *checkout.Checkout, keepHeld bool, holder hold) (m Moment, err error) {
	s.pruning.RLock()
	defer s.pruning.RUnlock()
	c := s.camera(at.Root)
	c.mu.Lock()
	defer c.mu.Unlock()
	w := &walk{Store: s, ctx: ctx, at: at, keepHeld: keepHeld, repositories: map[string]*repository{}}
	if m, err = w.run(c); err != nil {
		c.rewind()
		return m, fmt.Errorf("cannot take a snapshot of %s: %w", at.Root, err)
	}
	s.hold(holder, m)
	return m, nil
}

func (w *walk) run(c *camera) (m Moment, err error) {
	repo := w.at.Repo(w.ctx)
	if err := repo.Init(w.ctx); err != nil {
		return m, err
	}
	if w.began, err = Now(w.at.Git.StateDir()); err != nil {
		return m, err
	}
	for _, ours := range []string{w.at.Git.CommonDir, realpath.Of(userdir.Data(ext.CallerOf(w.ctx).Env))} {
		if inside, err := filepath.Rel(w.at.Root, ours); err == nil && filepath.IsLocal(inside) {
			w.ours = append(w.ours, filepath.ToSlash(inside))
		}
	}
	top := entry{record: record{Kind: folder}}
	own := w.meet("", repo, &top, &c.top)

	var beside, ahead sync.WaitGroup
	defer ahead.Wait()
	if c.top.Kind == absent {
		ahead.Go(func() { w.borrowAhead(own) })
	} else if own.stale {
		ahead.Go(func() { _, _ = own.indexed() })
	}
	var unsurveyed error
	beside.Go(func() { own.ignored, unsurveyed = repo.Ignored(w.ctx) })
	beside.Go(func() { m.Head, err = repo.Resolve(w.ctx, "HEAD") })
	w.readAhead(&c.top)
	beside.Wait()
	if err := errors.Join(err, unsurveyed); err != nil {
		return m, err
	}

	if err := w.enter("", &top, &c.top, within{repo: own}); err != nil {
		return m, err
	}
	if err := w.fit(); err != nil {
		return m, err
	}
	ahead.Wait()
	if err := w.keep(c, top); err != nil {
		return m, err
	}
	m.ID, m.At, m.Fresh = c.top.Key, w.began, w.fresh
	return m, nil
}

// keep stores a snapshot's contents and folders, and makes it the camera's last.
func (w *walk) keep(c *camera, top entry) error {
	blobs, err := w.fill(&top)
	if err != nil {
		return err
	}
	if err := top.seal(&c.top, blobs); err != nil {
		return err
	}
	next := &picture{Checkout: w.at.Root, Key: top.Key, Index: top.Index, Unkept: w.unkept("", &top)}
	if len(blobs) > 0 || !reflect.DeepEqual(next, c.last.Load()) {
		err = w.DB.Update(w.ctx, "snapshot", func(tx *store.Tx) error {
			return errors.Join(tx.PutBlobs(blobs), pictures.Put(tx, next.Checkout, *next))
		})
	}
	if err == nil {
		c.top = top
		c.last.Store(next)
	}
	return err
}

// Now reads the clock of the file system that a folder of ours is on. That is coarse, and on a network it is not ours.
func Now(folder string) (int64, error) {
	mark := filepath.Join(folder, "clock")
	_ = os.Mkdir(folder, 0o700) // it is there already, as a rule
	file, err := os.OpenFile(mark, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return 0, err
	}
	_, err = fmt.Fprint(file, time.Now().UnixNano())
	if err := errors.Join(err, file.Close()); err != nil {
		return 0, err
	}
	return ChangedAt(mark)
}

// ChangedAt is when a file last changed in any way, in Unix nanoseconds. Unlike its modification time, no tool sets this back.
func ChangedAt(file string) (int64, error) {
	stamp, err := StampAt(file)
	return stamp.Changed, err
}
