package checkout

import (
	"context"
	"errors"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/store"
)

// step is one change to files, index and branch, with all that is needed to complete it or take it back.
type step struct {
	ID string `json:"id"`
	// Kind is absent from a step that is not the user's to undo, which is kept only until it is complete.
	Kind   ext.UndoKind `json:"kind"`
	Title  string       `json:"title"`
	At     int64        `json:"at"`
	Root   string       `json:"root"`
	Review string       `json:"review,omitzero"`
	// Epoch is the review's, before the step.
	Epoch string `json:"epoch,omitzero"`
	Turn  int    `json:"turn,omitzero"`

	Files []moveRecord `json:"files,omitzero"`
	Index []moveRecord `json:"index,omitzero"`
	Ref   *refMove     `json:"ref,omitzero"`
	// Verdicts holds those that hunks had before.
	Verdicts map[int]ext.Verdict `json:"verdicts,omitzero"`
	// Closed is the review that the step finished. Reopened is the edition of the one that it brought back.
	Closed   *effect `json:"closed,omitzero"`
	Reopened string  `json:"reopened,omitzero"`
	Undoes   string  `json:"undoes,omitzero"`
	Undone   bool    `json:"undone,omitzero"`

	// Pending is true until all is written. Then is what the review becomes at that moment.
	Pending bool    `json:"pending,omitzero"`
	Then    *effect `json:"then,omitzero"`
}

type refMove struct {
	Ref  string `json:"ref"`
	From string `json:"from"`
	To   string `json:"to"`
}

var steps = store.Table[step]("step")

// plan is a step that is yet to be taken.
type plan struct {
	step
	site *site
	// draft is what the step's review becomes, if it has one.
	draft *change
	// index holds contents as git stores them.
	files, index []move
}

// take carries a plan out, whole or not at all. Git and the store cannot commit together, so the intent is stored
// first. Moving the branch is the point of no return: recovery completes a step that got past it, and drops any other.
func (m *Manager) take(ctx context.Context, p *plan) error {
	ctx = context.WithoutCancel(ctx)
	if len(p.index) > 0 {
		if err := p.site.repo(ctx).AwaitIndex(); err != nil {
			return ext.Errorf(ext.Conflict, "nothing was changed: %v", err)
		}
	}
	p.Pending = true
	err := m.Store.Update(ctx, "step/intend", func(tx *store.Tx) (err error) {
		if p.ID, err = tx.NextID(p.prefix()); err == nil && p.draft != nil {
			if p.Closed != nil {
				p.draft.Epoch = p.ID
			}
			p.Then, err = m.effectOf(tx, p.draft)
		}
		return errors.Join(err, p.record(tx))
	})
	if err != nil {
		return err
	}
	if err := p.write(ctx); errors.Is(err, errHalfDone) && p.Kind != "" {
		return errors.Join(err, m.keepHalfDone(ctx, p))
	} else if err != nil {
		return errors.Join(err, m.forget(ctx, p.step))
	}
	if err := m.conclude(ctx, p.step); err != nil {
		return err
	}
	if p.draft != nil {
		m.adopt(p.draft)
	}
	for _, t := range m.turns {
		if p.Ref != nil && t.site == p.site && t.Head == p.Ref.From {
			t.Head = p.Ref.To
			err = errors.Join(err, m.Store.Insist(ctx, "turn/head", t.store))
		}
	}
	m.tellEditors(p.site, p.files)
	m.lookSoon(ctx, p.site)
	return errors.Join(err, m.noteInTurns(p.site, nil, p.files...))
}

func (p *plan) prefix() string {
	if p.Kind == "" {
		return "W"
	}
	return "U"
}

func (p *plan) record(tx *store.Tx) (err error) {
	if p.ID == "" {
		if p.ID, err = tx.NextID(p.prefix()); err != nil {
			return err
		}
	}
	p.At, p.Root = time.Now().UnixMilli(), p.site.Root
	if p.draft != nil {
		p.Review, p.Epoch = p.draft.ID, p.draft.Epoch
	}
	if p.Closed != nil {
		p.Epoch = p.Closed.Change.Epoch
	}
	if p.Files, err = storeMoves(tx, p.files); err != nil {
		return err
	}
	if p.Index, err = storeMoves(tx, p.index); err != nil {
		return err
	}
	return steps.Put(tx, p.ID, p.step)
}

func (m *Manager) forget(ctx context.Context, s step) error {
	return m.Store.Insist(ctx, "step/drop", func(tx *store.Tx) error { return steps.Delete(tx, s.ID) })
}

func (m *Manager) conclude(ctx context.Context, s step) error {
	then := s.Then
	s.Pending, s.Then = false, nil
	return m.Store.Insist(ctx, "step/"+string(s.Kind), func(tx *store.Tx) (err error) {
		if then != nil {
			err = then.write(tx)
		}
		// Undoing an undo puts the step before it back in force, and so on down the chain.
		for id, undone := s.Undoes, true; id != ""; undone = !undone {
			earlier, missing := steps.Get(tx, id)
			if missing != nil {
				break
			}
			earlier.Undone = undone
			err, id = errors.Join(err, steps.Put(tx, id, earlier)), earlier.Undoes
		}
		if s.Kind == "" {
			return errors.Join(err, steps.Delete(tx, s.ID))
		}
		return errors.Join(err, steps.Put(tx, s.ID, s))
	})
}

// carry returns what the moves do to files that are now otherwise, and the paths where the two overlap, which it leaves alone.
func carry(moves []move, now git.Files) (carried []move, overlaps []string) {
	for _, mv := range moves {
		if merged, clean := review.Merge(mv.before, mv.after, now[mv.path]); !clean {
			overlaps = append(overlaps, mv.path)
		} else if merged != now[mv.path] {
			carried = append(carried, move{mv.path, now[mv.path], merged})
		}
	}
	return carried, overlaps
}

func readIndex(ctx context.Context, repo git.Repo, paths []string) (git.Files, error) {
	entries, err := repo.IndexEntries(ctx, paths)
	if err != nil {
		return nil, err
	}
	return repo.Read(ctx, entries)
}
