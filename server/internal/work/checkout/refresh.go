package checkout

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
)

// withChange runs work, under the lock, on a change that is up to date with the disk.
func (m *Manager) withChange(ctx context.Context, id string, work func(*change) error) error {
	return m.withStale(ctx, id, func(c *change) error {
		c, err := m.refresh(ctx, c)
		if err != nil {
			return err
		}
		return work(c)
	})
}

// withStale is withChange for work that looks at the disk itself, at only the files that it needs.
func (m *Manager) withStale(ctx context.Context, id string, work func(*change) error) error {
	id = strings.ToUpper(id)
	if err := m.takeInMissed(ctx, func(t *Turn) bool { return t.Session == id }); err != nil {
		return err
	}
	if err := m.captureWatched(ctx, id); err != nil {
		return err
	}
	unlock := m.lock()
	c, err := m.find(ctx, id)
	if c == nil && err == nil {
		unlock()
		return m.withEmpty(ctx, id, work)
	}
	defer unlock()
	if err != nil {
		return err
	}
	return work(c)
}

func (m *Manager) withEmpty(ctx context.Context, session string, work func(*change) error) error {
	dir, err := m.Sessions.Dir(session)
	if err != nil {
		return ext.Errorf(ext.NotFound, "there is no review or session %q; `lanehand review list` shows the open reviews", session)
	}
	s, err := m.site(ctx, dir)
	if err != nil {
		return err
	}
	defer m.lock()()
	if m.changes[session] == nil {
		m.changes[session] = newChange(session, s)
	}
	return work(m.changes[session])
}

// refresh takes in all that has happened to a change's files. During its agent's turn, that is not yet known.
func (m *Manager) refresh(ctx context.Context, c *change) (*change, error) {
	if m.atWork(c) && !c.AdHoc || len(c.files) == 0 {
		return c, nil
	}
	draft := c.draft()
	draft.leaveOutLarge(c.paths()...)
	var err error
	switch {
	case c.AdHoc:
		err = m.rescan(ctx, draft)
	case c.Desk != nil:
		err = m.followDesk(draft)
	default:
		err = m.catchUp(ctx, draft)
	}
	if err == nil {
		err = m.save(ctx, "review/refresh", draft)
	}
	return m.changes[c.ID], err
}

// leaveOutLarge lets go of files that have grown past what a snapshot holds, rather than read them.
func (c *change) leaveOutLarge(paths ...string) {
	for _, path := range paths {
		if info, err := os.Lstat(filepath.Join(c.Root, path)); c.Desk == nil && err == nil && info.Size() > git.MaxFileSize {
			_, why := git.Inspect(c.Root, path)
			c.drop(path)
			c.skip(path, why)
		}
	}
}

func (m *Manager) catchUp(ctx context.Context, draft *change) error {
	head, err := draft.site.repo(ctx).Resolve(ctx, "HEAD")
	if err != nil {
		return err
	}
	now, err := draft.site.readAll(draft.paths())
	if err != nil {
		return err
	}
	if err := draft.dropCommitted(ctx, head, now); err != nil {
		return err
	}
	for path, content := range now {
		m.follow(draft, path, content)
	}
	return nil
}

// follow records in a draft what one of its files holds now.
func (m *Manager) follow(draft *change, path string, now review.Content) {
	switch f := draft.files[path]; {
	case f == nil:
	case draft.Desk != nil:
		draft.edit(path, review.Reviewer, f.Current(), now)
	case m.editing[ext.ReviewFileRef{ID: draft.ID, Path: path}]:
		if err := m.noteInTurns(draft.site, nil, move{path, f.Current(), now}); err != nil {
			m.Log.Error("cannot store an edit", zap.Error(err))
		}
		draft.edit(path, review.Reviewer, f.Current(), now)
	case draft.AdHoc:
		draft.edit(path, review.Agent, f.Current(), now)
	default:
		draft.edit(path, review.Other, now, now)
	}
}

// dropCommitted forgets the files that someone has committed by other means, as they were or as they are now.
func (c *change) dropCommitted(ctx context.Context, head string, now git.Files) error {
	if head == c.Head {
		return nil
	}
	entries, err := c.site.repo(ctx).TreeEntries(ctx, head, c.paths())
	if err != nil {
		return err
	}
	committed, err := c.site.forms(ctx, entries)
	if err != nil {
		return err
	}
	onward, _ := c.site.repo(ctx).Contains(ctx, head, c.Head)
	for path, f := range c.files {
		content, known := now[path]
		stored := committed.like(path, f.Current())
		if f.Own != nil || !f.Live() || stored == f.Base() {
			continue
		}
		// A file also matches HEAD while its hunks are in a stash, after a pull or on another branch.
		asItIsNow := known && stored == content && (onward || c.Head == "") && f.Edit(review.Other, content, &review.Counter{}).Live()
		if stored == f.Current() || asItIsNow {
			c.drop(path)
		}
	}
	if c.Head = head; len(c.files) == 0 {
		c.reset()
	}
	return nil
}

// reset starts a change afresh. Comments that were never sent are the user's work, so they stay.
func (c *change) reset() {
	c.Checks = nil
	c.files, c.Summaries, c.Skipped, c.Hunks.Round = map[string]*file{}, nil, nil, 0
	c.Comments = slices.DeleteFunc(c.Comments, func(note comment) bool { return note.Sent != nil })
	c.Revision++
}

// openIn lists the reviews that have files in a checkout, or may have, being those of terminal sessions.
func (m *Manager) openIn(s *site) (ids []string) {
	defer m.lock()()
	for id, c := range m.changes {
		if c.isIn(s) && (c.Waiting > 0 || len(c.files) > 0 || m.missed[id] != nil || m.turns[id] != nil && m.turns[id].Watched) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// EditBegin says that a file is about to be changed from within its review.
func (m *Manager) EditBegin(ctx context.Context, ref ext.ReviewFileRef) error {
	return m.withChange(ctx, ref.ID, func(c *change) error {
		if _, err := c.file(ref.Path); err != nil {
			return err
		}
		err := m.open(c, 0)
		if err == nil {
			m.editing[ext.ReviewFileRef{ID: c.ID, Path: ref.Path}] = true
		}
		return err
	})
}

// EditEnd makes hunks of what has changed since EditBegin.
func (m *Manager) EditEnd(ctx context.Context, ref ext.ReviewFileRef) error {
	return m.withStale(ctx, ref.ID, func(c *change) error {
		defer delete(m.editing, ext.ReviewFileRef{ID: c.ID, Path: ref.Path})
		_, err := m.refresh(ctx, c)
		return err
	})
}

func (c *change) file(path string) (*file, error) {
	if f := c.files[path]; f != nil {
		return f, nil
	}
	// A name that is not UTF-8 reaches clients mended.
	for exact, f := range c.files {
		if string([]rune(exact)) == path {
			return f, nil
		}
	}
	return nil, ext.Errorf(ext.NotFound, "%s is not among the files of %s; `lanehand review show %[2]s` lists them", path, c.ID)
}
