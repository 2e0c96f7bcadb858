package change

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/storage/reviews"
)

// sight is what is known of a checkout without looking. It belongs to the manager's lock.
type sight struct {
	dirty bool
	// tree is what committing everything would give. It is known only while a review has been tested there.
	tree string
	// writer is the session that last had a writing turn there.
	writer string
	// looking is true while a goroutine looks at it, and again when that is to look once more.
	looking, again bool
}

// sightOf needs the manager's lock.
func (m *Manager) sightOf(at *checkout.Checkout) *sight {
	if m.sights[at.Root] == nil {
		m.sights[at.Root] = &sight{}
	}
	return m.sights[at.Root]
}

// Reviewable counts a session's files that wait for review, and says whether anything at all is uncommitted.
// It answers from memory, and has the sessions refreshed when it would answer otherwise.
func (m *Manager) Reviewable(session, dir string) (files int, enabled bool) {
	at, asked := m.Checkouts.Known(dir), false
	m.guard(func() {
		files = cmp.Or(m.changes[session], &change{}).Waiting
		enabled = files > 0 || at != nil && m.sightOf(at).dirty
		asked, m.asked[dir] = m.asked[dir], true
	})
	if !asked {
		m.background(m.ctx, "look at "+dir, func(ctx context.Context) error {
			at, err := m.Checkouts.At(ctx, dir)
			if err == nil {
				m.lookSoon(ctx, at)
			}
			return err
		})
	}
	return files, enabled
}

// Warm starts a checkout's first snapshot, which is its slowest, so that no prompt has to wait for it.
func (m *Manager) Warm(ctx context.Context, dir string) {
	m.background(ctx, "prepare snapshots of "+dir, func(ctx context.Context) error {
		at, err := m.Checkouts.At(ctx, dir)
		if err != nil {
			return err
		}
		return m.Snapshots.Warm(ctx, at)
	})
}

// Survey takes a snapshot of the caller's checkout that no turn is counted from.
func (m *Manager) Survey(ctx context.Context) error {
	at, err := m.Checkouts.At(ctx, ext.CallerOf(ctx).Dir)
	if err == nil {
		_, err = m.Snapshots.Latest(ctx, at, "")
	}
	return err
}

// List looks at the caller's checkout, and returns the reviews that are open in it.
func (m *Manager) List(ctx context.Context) (ext.Reviews, error) {
	at, err := m.Checkouts.At(ctx, ext.CallerOf(ctx).Dir)
	if err != nil {
		return ext.Reviews{}, err
	}
	return m.look(ctx, at)
}

// look finds out whether anything is uncommitted, and brings the checkout's reviews up to date.
func (m *Manager) look(ctx context.Context, at *checkout.Checkout) (list ext.Reviews, err error) {
	if !at.Git.Private {
		files, err := at.Repo(ctx).Status(ctx)
		if err != nil {
			return list, err
		}
		list.Uncommitted = slices.ContainsFunc(files, func(f ext.ChangedFile) bool { return !strings.HasSuffix(f.Path, "/") })
	}
	var was bool
	m.guard(func() { was, m.sightOf(at).dirty = m.sightOf(at).dirty, list.Uncommitted })
	if was != list.Uncommitted {
		m.Sessions.Refresh()
	}
	m.lookAtTree(ctx, at)
	for _, ref := range m.openIn(at) {
		c, err := m.read(ctx, ref)
		if err != nil {
			return list, err
		}
		if len(c.shown()) > 0 {
			list.Reviews = append(list.Reviews, m.summary(c))
		}
	}
	return list, nil
}

// openIn lists the reviews that have files in a checkout, or may have some that they have not seen yet.
func (m *Manager) openIn(at *checkout.Checkout) (refs []Ref) {
	for _, c := range m.all() {
		if (c.Waiting+len(c.files) > 0 || m.hasOpenTurn(c.ID)) && m.IsIn(c.ID, at) {
			refs = append(refs, c.ref())
		}
	}
	for _, t := range m.Board.Now().Tasks {
		if onDesk(t) && !t.Run.Here && !slices.Contains(refs, Ref{ID: t.ID, Source: reviews.Offer}) && m.IsIn(t.ID, at) {
			refs = append(refs, RefOf(t))
		}
	}
	return refs
}

// IsIn reports whether a review is in a checkout, or is that of an open task which is meant for it.
func (m *Manager) IsIn(id string, at *checkout.Checkout) bool {
	if t := m.Board.Now().Task(id); t != nil {
		return !t.Closed() && m.Spaces.Home(t.Origin).Root == at.Root
	}
	c := m.known(id)
	return c != nil && c.Root == at.Root
}

// lookSoon looks in the background. Requests that come meanwhile share one more look.
func (m *Manager) lookSoon(ctx context.Context, at *checkout.Checkout) {
	if filepath.Dir(at.Root) == m.Checkouts.Desks() {
		return
	}
	s, running := guarded(m, func() *sight { return m.sightOf(at) }), false
	m.guard(func() { running, s.looking, s.again = s.looking, true, true })
	if running {
		return
	}
	due := func() bool {
		s.looking, s.again = s.again, false
		return s.looking
	}
	m.background(ctx, "look at "+at.Root, func(ctx context.Context) (err error) {
		for guarded(m, due) {
			_, err = m.look(ctx, at)
		}
		return err
	})
}

// Brief returns a review's last summary and its tests, as they were last seen.
func (m *Manager) Brief(id string) (summary string, tests *ext.Evidence) {
	c := m.known(id)
	if c == nil {
		return "", nil
	}
	if len(c.Summaries) > 0 {
		summary = c.Summaries[len(c.Summaries)-1]
	}
	return summary, m.evidenceOf(c)
}
