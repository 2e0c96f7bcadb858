package change

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/journal"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/board"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/reviews"
	"lanehand/server/internal/storage/store"
)

// A task's worktree may have moved on by the time of its review, so the review gets a desk: a plain folder with only
// the changed files, as git stores them unless a filter makes that unreadable. Any edit there is the reviewer's. The task says which work is on offer, and
// whether it is open to review; the desk only follows.

// onDesk reports whether the task's work is the user's to judge.
func onDesk(t *task.Task) bool {
	return t.State == ext.TaskReview || t.State == ext.TaskWaiting && t.Run.Question.Kind == ext.AskConflict
}

func (m *Manager) offerAtWork(c *change) error {
	switch t := m.Board.Now().Task(c.ID); {
	case onDesk(t):
		return nil
	case t.Closed() || c.Desk == nil:
		return noOffer(t)
	default:
		return ext.Errorf(ext.Conflict,
			"%s has gone back to its agent; wait for it, or if it has failed, run `lanehand task retry %[1]s`", c.ID)
	}
}

func noOffer(t *task.Task) error {
	return ext.Errorf(ext.NotFound, "%s has nothing to review; it is in the state %s", t.ID, t.State)
}

// Follow brings a task's review up to date with the task, and tells clients. It removes that of a dismissed task,
// and keeps what the verdicts made of the work as a commit.
func (m *Manager) Follow(ctx context.Context, id string) error {
	if t := m.Board.Now().Task(id); t.Run.Here || !onDesk(t) && m.known(id) == nil {
		return nil
	}
	return m.withChange(ctx, Ref{ID: id, Source: reviews.Offer}, func(c *change) error {
		t := m.Board.Now().Task(id)
		if t.Closed() && t.Landing == "" && c.Desk != nil {
			return m.withdraw(ctx, c, t)
		}
		m.publish(m.known(id))
		return nil
	})
}

func (m *Manager) withdraw(ctx context.Context, c *change, t *task.Task) error {
	reviewed, err := c.keepReviewed(ctx, t)
	if err != nil {
		return err
	}
	draft := c.closed()
	err = m.Board.Edit(ctx, "desk/withdraw", func(e *board.Edit) error {
		e.Amend(t.ID, func(t *task.Task) { t.Run.Reviewed = reviewed })
		return cmp.Or(journal.Forget(e.Tx, c.ID), m.write(e.Tx, draft))
	})
	if err == nil {
		m.adopt(draft)
		m.clearDesk(draft)
	}
	return err
}

// Reviewed returns a task's work as its review has left it: a tree or commit, or "" if that is the one offered.
func (m *Manager) Reviewed(ctx context.Context, id string) (reviewed string, err error) {
	err = m.WithReviewed(ctx, id, func(_ *task.Task, tree string) error {
		reviewed = tree
		return nil
	})
	return reviewed, err
}

// WithReviewed runs work on what Reviewed returns, and on the task. No verdict comes between.
func (m *Manager) WithReviewed(ctx context.Context, id string, work func(t *task.Task, reviewed string) error) error {
	return m.withChange(ctx, Ref{ID: id, Source: reviews.Offer}, func(c *change) error {
		t := m.Board.Now().Task(id)
		if !t.Run.Offered {
			return work(t, "")
		}
		if c.Desk == nil {
			return work(t, t.Run.Reviewed)
		}
		// In its landing phase, a task may be ahead of its desk.
		if c.Desk.Base != t.Run.Base || c.Desk.Head != t.Run.Head {
			shown := *t
			shown.Run.Base, shown.Run.Head = c.Desk.Base, c.Desk.Head
			t = &shown
		}
		tree, err := c.reviewed(ctx)
		if err != nil {
			return err
		}
		return work(t, tree)
	})
}

// reviewed returns the tree that verdicts and the reviewer's edits leave, or "" if that is the one offered.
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
	repo := c.at.Repo(ctx)
	bases, err := c.readable(ctx, reverted, c.Desk.Base)
	if err != nil {
		return "", err
	}
	for _, path := range reverted {
		if digest(bases[0][path]) != c.Desk.Offered[store.Name(path)] {
			edits[path] = bases[0][path]
		}
	}
	if len(edits) == 0 {
		return "", nil
	}
	if edits, err = repo.Storable(ctx, c.Desk.Base, edits); err != nil {
		return "", err
	}
	if !c.at.Modes {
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
	proposal, err := Propose(ctx, repo, git.Tip{Commit: c.Desk.Head}, edits)
	return proposal.Tree, err
}

// keepReviewed pins a commit of the reviewed work, for those that build on it once the desk is gone.
// Work that is untouched, or was rejected whole, stays as the agent left it.
func (c *change) keepReviewed(ctx context.Context, t *task.Task) (commit string, err error) {
	if !t.Run.Offered || c.Desk.Head != t.Run.Head || c.allRejected() {
		return "", nil
	}
	tree, err := c.reviewed(ctx)
	if err != nil || tree == "" {
		return "", err
	}
	repo := c.at.Repo(ctx)
	if commit, err = repo.Note(ctx, tree, c.Desk.Head, t.ID+" as it was reviewed"); err != nil {
		return "", err
	}
	return commit, repo.Pin(ctx, map[string]string{t.Pin(): commit})
}

func digest(content review.Content) string {
	return fmt.Sprintf("%s:%.12x", content.Mode, sha256.Sum256([]byte(content.Data)))
}
