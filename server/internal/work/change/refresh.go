package change

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
)

// withChange runs work, under the checkout's lock, on a review that is up to date.
func (m *Manager) withChange(ctx context.Context, ref Ref, work func(*change) error) error {
	return m.withStale(ctx, ref, func(c *change) error {
		c, err := m.refresh(ctx, c)
		if err != nil {
			return err
		}
		return work(c)
	})
}

// withStale is withChange for work that looks at the disk itself, at only the files that it needs.
func (m *Manager) withStale(ctx context.Context, ref Ref, work func(*change) error) error {
	at, err := m.checkoutOf(ctx, ref)
	if err != nil {
		return err
	}
	if err := m.takeInTurns(ctx, ref); err != nil {
		return err
	}
	defer m.RetestSoon(ctx, ref.ID)
	defer at.Hold()()
	c, err := m.find(ref, at)
	if err != nil {
		return err
	}
	return work(c)
}

// read returns a review that is up to date or, while a landing or an undo has its checkout, as it was just before.
func (m *Manager) read(ctx context.Context, ref Ref) (*change, error) {
	at, err := m.checkoutOf(ctx, ref)
	if err != nil {
		return nil, err
	}
	if release := at.Glance(); release != nil {
		release()
		if err := m.takeInTurns(ctx, ref); err != nil {
			return nil, err
		}
	}
	release := at.Glance()
	if release == nil {
		return m.find(ref, at)
	}
	defer m.RetestSoon(ctx, ref.ID)
	defer release()
	c, err := m.find(ref, at)
	if err != nil {
		return nil, err
	}
	return m.refresh(ctx, c)
}

// refresh leaves a review that is being committed as it is. The claim's holder looks for itself.
func (m *Manager) refresh(ctx context.Context, c *change) (*change, error) {
	if m.underway(c.ref()) != nil {
		return c, nil //nolint:nilerr // that it is underway is no fault here
	}
	return m.follow(ctx, c)
}

// follow takes in all that has happened to a review's source and files.
func (m *Manager) follow(ctx context.Context, c *change) (*change, error) {
	draft := c.draft()
	err := m.source(c).follow(ctx, draft)
	return cmp.Or(m.known(c.ID), c), err
}

// followBetweenTurns does nothing during the agent's turn, when it is not yet known whose an edit is.
func (m *Manager) followBetweenTurns(ctx context.Context, draft *change) error {
	if m.turnOf(draft.ID) != nil {
		return nil
	}
	return m.followFiles(ctx, draft)
}

func (m *Manager) followFiles(ctx context.Context, draft *change) error {
	if len(draft.files) == 0 {
		return nil
	}
	head, err := draft.at.Repo(ctx).Resolve(ctx, "HEAD")
	if err != nil {
		return err
	}
	now, noteSeen, err := draft.onDisk()
	if err != nil {
		return err
	}
	if err := draft.dropCommitted(ctx, head, now); err != nil {
		return err
	}
	for path, content := range now {
		m.see(draft, path, content)
	}
	noteSeen()
	return m.save(ctx, "review/refresh", draft)
}

// leaveOutLarge lets go of files that have grown past what a snapshot holds, rather than read them. It returns the others.
func (c *change) leaveOutLarge(paths ...string) (others []string) {
	for _, path := range paths {
		if info, err := os.Lstat(filepath.Join(c.Root, path)); err == nil && info.Size() > git.MaxFileSize {
			_, why := git.Inspect(c.Root, path)
			c.drop(path)
			c.skip(path, why)
		} else {
			others = append(others, path)
		}
	}
	return others
}

// dropCommitted forgets the files that someone has committed by other means, as they were or as they are now.
func (c *change) dropCommitted(ctx context.Context, head string, now git.Files) error {
	if head == c.Head {
		return nil
	}
	entries, err := c.at.Repo(ctx).TreeEntries(ctx, head, c.ownPaths())
	if err != nil {
		return err
	}
	committed, err := c.at.Forms(ctx, entries)
	if err != nil {
		return err
	}
	onward, _ := c.at.Repo(ctx).Contains(ctx, head, c.Head)
	for path, f := range c.files {
		content, known := now[path]
		stored := committed.Like(path, f.Current())
		if f.Outside != "" || f.Own != nil || !f.Live() || stored == f.Base() {
			continue
		}
		// A file also matches HEAD while its hunks are in a stash, after a pull or on another branch.
		asItIsNow := known && stored == content && (onward || c.Head == "") &&
			f.Edit(review.Other, content, &review.Counter{}).Live()
		if stored == f.Current() || asItIsNow {
			c.drop(path)
		}
	}
	c.Head = head
	if len(c.files) == 0 {
		c.reset()
	}
	return nil
}
