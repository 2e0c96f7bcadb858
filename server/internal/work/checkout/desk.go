package checkout

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/store"
)

// Offer is work that was done elsewhere and waits for review. Its worktree may have moved on, so the review gets a
// desk: a plain folder with only the changed files, as git stores them. Any edit there is the reviewer's.
type Offer struct {
	ID, Title, Session string
	// Origin is a folder of the checkout that the work is meant for.
	Origin string
	// Base and Head are commits, which the caller keeps from being collected.
	Base, Head string
	// Reviewed, if set, is a commit of Head as an earlier review left it. Its rejections and edits are made again.
	Reviewed string
	// Summary is the agent's last message, or "" when the work has only been moved to another base.
	Summary string
}

type desk struct {
	Origin string `json:"origin"`
	Base   string `json:"base"`
	Head   string `json:"head"`
	// Offered has the digest, in Head, of each file that the desk has.
	Offered map[name]string `json:"offered"`
	Held    bool            `json:"held,omitzero"`
}

func digest(content review.Content) string {
	return fmt.Sprintf("%s:%.12x", content.Mode, sha256.Sum256([]byte(content.Data)))
}

func (m *Manager) desks() string { return filepath.Join(m.Place.StateDir(), "desks") }

// Offer creates a desk, or brings it up to date. Verdicts stay with the hunks that have not changed.
func (m *Manager) Offer(ctx context.Context, offer Offer) error {
	origin, err := m.site(ctx, offer.Origin)
	if err != nil {
		return err
	}
	s, err := m.site(ctx, filepath.Join(m.desks(), offer.ID))
	if err != nil {
		return err
	}
	defer m.lock()()
	c, err := m.find(ctx, offer.ID)
	if err != nil {
		return err
	}
	draft := cmp.Or(c, newChange(offer.ID, s)).draft()
	draft.Title, draft.Session, draft.Dir = offer.Title, offer.Session, offer.Origin
	old := *cmp.Or(draft.Desk, &desk{})
	if err := m.followDesk(draft); err != nil {
		return err
	}
	p := &plan{site: s, draft: draft}
	draft.Desk = &desk{Origin: origin.Root, Base: offer.Base, Head: offer.Head, Offered: old.Offered}
	if old.Base != offer.Base || old.Head != offer.Head {
		if p.files, err = draft.restock(ctx, old); err != nil {
			return err
		}
	}
	if offer.Reviewed != "" {
		if err := p.replay(ctx, offer.Reviewed); err != nil {
			return err
		}
	}
	if summary, _ := review.Replies(offer.Summary); summary != "" && !slices.Contains(draft.Summaries, summary) {
		draft.Summaries = append(draft.Summaries, summary)
	}
	draft.reply(offer.Summary, func(note comment) bool { return note.Sent != nil && note.Reply == "" })
	return m.take(ctx, p)
}

// replay has the reviewer change the desk's files to those of a commit.
func (p *plan) replay(ctx context.Context, reviewed string) error {
	files, err1 := p.site.repo(ctx).ReadTree(ctx, reviewed, p.draft.paths())
	onDisk, err2 := p.site.readAll(p.draft.paths())
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	files, p.files = p.site.asSeen(files), nil
	for _, path := range p.draft.paths() {
		p.draft.edit(path, review.Reviewer, p.draft.files[path].Current(), files[path])
		if files[path] != onDisk[path] {
			p.files = append(p.files, move{path, onDisk[path], files[path]})
		}
	}
	return nil
}

// restock moves a draft from the old offer to its new one, and returns what that does to the desk's files.
func (c *change) restock(ctx context.Context, old desk) (moves []move, err error) {
	repo := c.site.repo(ctx)
	work, err := repo.Diff(ctx, c.Desk.Base, c.Desk.Head)
	if err != nil {
		return nil, err
	}
	paths := slices.Compact(slices.Sorted(slices.Values(slices.Concat(work.Paths(), c.paths()))))
	paths = slices.DeleteFunc(paths, func(path string) bool {
		return work.Old[path].Mode == git.Submodule || work.New[path].Mode == git.Submodule
	})
	bases, err1 := repo.ReadTree(ctx, c.Desk.Base, paths)
	heads, err2 := repo.ReadTree(ctx, c.Desk.Head, paths)
	offered, err3 := repo.ReadTree(ctx, old.Head, c.paths())
	onDisk, err4 := c.site.readAll(paths)
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return nil, err
	}
	bases, heads, offered = c.site.asSeen(bases), c.site.asSeen(heads), c.site.asSeen(offered)
	c.Desk.Offered = map[name]string{}
	c.Hunks.Round++
	reworked := old.Head == ""
	for _, path := range paths {
		was, now := bases[path], heads[path]
		c.Desk.Offered[name(path)] = digest(now)
		if f := c.files[path]; f != nil {
			was, _ = review.Merge(f.Base(), f.Current(), bases[path])
			// The same work on another base must not bring rejected hunks back.
			if same, clean := review.Merge(f.Base(), offered[path], bases[path]); clean && same == now && !old.Held {
				now = was
			}
		}
		reworked = reworked || was != now
		if c.edit(path, review.Agent, was, now); c.files[path] == nil || c.files[path].Base() != bases[path] {
			c.drop(path)
			c.edit(path, review.Agent, bases[path], now)
		}
		if now != onDisk[path] {
			moves = append(moves, move{path, onDisk[path], now})
		}
	}
	if !reworked {
		c.Hunks.Round--
	}
	c.noteRenames(work.Renamed)
	return moves, os.MkdirAll(c.Root, 0o700)
}

// followDesk takes in the reviewer's edits. A desk that is gone altogether is laid out again, not taken for deleted files.
func (m *Manager) followDesk(draft *change) error {
	_, gone := os.Stat(draft.Root)
	for path, f := range maps.Clone(draft.files) {
		if gone != nil && f.Current().Mode != review.Absent {
			if err := draft.site.write(path, review.Content{}, f.Current()); err != nil {
				return err
			}
		}
		now, err := draft.site.read(path)
		if err != nil {
			return err
		}
		m.follow(draft, path, now)
	}
	return nil
}

// onDesk runs work under the lock on an up-to-date desk, if there is one.
func (m *Manager) onDesk(ctx context.Context, id string, work func(*change) error) error {
	defer m.lock()()
	c, err := m.find(ctx, id)
	if err != nil || c == nil || c.Desk == nil {
		return err
	}
	if c, err = m.refresh(ctx, c); err != nil {
		return err
	}
	return work(c)
}

// Hold makes a desk busy until the next offer.
func (m *Manager) Hold(ctx context.Context, id string) error {
	return m.onDesk(ctx, id, func(c *change) error {
		draft := c.draft()
		draft.Desk.Held = true
		return m.save(ctx, "desk/hold", draft)
	})
}

// Reviewed returns the tree that verdicts and the reviewer's edits leave, or "" if that is the one offered.
func (m *Manager) Reviewed(ctx context.Context, id string) (tree string, err error) {
	err = m.onDesk(ctx, id, func(c *change) (err error) {
		tree, err = c.reviewed(ctx)
		return err
	})
	return tree, err
}

func (c *change) reviewed(ctx context.Context) (string, error) {
	edits := git.Files{}
	var reverted []string
	for path, offered := range c.Desk.Offered {
		if f := c.files[string(path)]; f == nil {
			reverted = append(reverted, string(path))
		} else if digest(f.Current()) != offered {
			edits[string(path)] = f.Current()
		}
	}
	repo := c.site.repo(ctx)
	bases, err := repo.ReadTree(ctx, c.Desk.Base, reverted)
	for _, path := range reverted {
		if digest(bases[path]) != c.Desk.Offered[name(path)] {
			edits[path] = bases[path]
		}
	}
	if err != nil || len(edits) == 0 {
		return "", err
	}
	if !c.site.modes {
		stored, err := repo.TreeEntries(ctx, c.Desk.Head, slices.Collect(maps.Keys(edits)))
		if err != nil {
			return "", err
		}
		for path, content := range edits {
			if content.Mode == review.Regular && stored[path].Mode == review.Executable {
				edits[path] = review.Content{Mode: review.Executable, Data: content.Data}
			}
		}
	}
	offer, err := newProposal(ctx, c.site, git.Tip{Commit: c.Desk.Head}, edits)
	return offer.tree, err
}

// Withdraw removes a desk, with its folder and the steps taken on it.
func (m *Manager) Withdraw(ctx context.Context, id string) error {
	return m.onDesk(ctx, id, func(c *change) error {
		draft := c.draft()
		draft.reset()
		draft.Comments, draft.Desk.Held = nil, false
		if err := m.save(ctx, "desk/clear", draft); err != nil {
			return err
		}
		err := m.Store.Update(ctx, "desk/withdraw", func(tx *store.Tx) error {
			all, err := steps.Since(tx, string(changeRecords), id)
			for _, s := range all {
				if s.Review == id {
					err = errors.Join(err, steps.Delete(tx, s.ID))
				}
			}
			return errors.Join(err, changeRecords.Delete(tx, id))
		})
		delete(m.changes, id)
		m.board.forget(c)
		return errors.Join(err, os.RemoveAll(c.Root))
	})
}
