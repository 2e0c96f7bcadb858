package checkout

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/store"
)

func (m *Manager) recoverSteps(ctx context.Context) error {
	all, err := steps.All(m.Store)
	for _, s := range all {
		if !s.Pending {
			continue
		}
		if failed := m.complete(ctx, s); failed != nil {
			err = errors.Join(err, fmt.Errorf("cannot complete %q: %w", s.Title, failed))
		}
	}
	return err
}

// complete finishes a step that a crash interrupted. The user may have worked on since, so what is left is merged in.
func (m *Manager) complete(ctx context.Context, s step) error {
	where, err := m.site(ctx, s.Root)
	if err != nil {
		return err
	}
	repo := where.repo(ctx)
	p := plan{site: where}
	if s.Ref != nil {
		tip, err := repo.Resolve(ctx, s.Ref.Ref)
		if err != nil {
			return err
		}
		moved, err := repo.Contains(ctx, tip, s.Ref.To)
		if err != nil {
			return err
		}
		if !moved || tip == s.Ref.From {
			return m.forget(ctx, s)
		}
		// After a further commit, or on another branch, the index and the files are no longer the step's to move.
		if head, err := repo.Head(ctx); err != nil || head != (git.Tip{Ref: s.Ref.Ref, Commit: s.Ref.To}) {
			s.Files, s.Index = nil, nil
		}
	}
	files, err := m.loadMoves(s.Files)
	index, unreadable := m.loadMoves(s.Index)
	if err := errors.Join(err, unreadable); err != nil {
		return err
	}
	for _, mv := range files {
		_ = os.Remove(temporaryFor(filepath.Join(where.Root, mv.path)))
	}
	onDisk, err := where.readAll(pathsOf(files))
	staged, unreadable := readIndex(ctx, repo, pathsOf(index))
	if err := errors.Join(err, unreadable); err != nil {
		return err
	}
	p.files, _ = carry(files, onDisk)
	p.index, _ = carry(index, staged)
	if err := p.write(ctx); err != nil {
		return err
	}
	if err := m.conclude(ctx, s); err != nil || s.Then == nil {
		return err
	}
	m.adopt(&change{changeRecord: s.Then.Change})
	return nil
}

// A step can be undone until it is both older than keptFor and not among the keptSteps latest.
const (
	keptSteps = 100
	keptFor   = 7 * 24 * time.Hour
)

// pruneStore removes old steps, and the bytes that nothing refers to.
func (m *Manager) pruneStore(ctx context.Context) error {
	return m.Store.Update(ctx, "prune", func(tx *store.Tx) error {
		all, err1 := steps.All(tx)
		files, err2 := fileRecords.All(tx)
		turns, err3 := turnRecords.All(tx)
		err := errors.Join(err1, err2, err3)
		var moves []moveRecord
		for _, t := range m.openTurns() {
			turns = append(turns, t.turnRecord)
		}
		for _, t := range turns {
			moves = append(moves, t.Others...)
		}
		for i, s := range all {
			if i < len(all)-keptSteps && time.Since(time.UnixMilli(s.At)) > keptFor && !s.Pending {
				err = errors.Join(err, steps.Delete(tx, s.ID))
				continue
			}
			moves = append(append(moves, s.Files...), s.Index...)
			for _, e := range []*effect{s.Closed, s.Then} {
				if e != nil {
					files = append(files, e.Put...)
				}
			}
		}
		used := map[string]bool{}
		for _, mv := range moves {
			used[mv.Before.Blob], used[mv.After.Blob] = true, true
		}
		for _, f := range files {
			used[f.Blob] = true
		}
		return errors.Join(err, tx.KeepBlobs(used))
	})
}

// prunePins lets go of the snapshots of work that was finished by other means, such as a commit by hand.
func (m *Manager) prunePins(ctx context.Context) error {
	if len(m.changes) == 0 {
		return nil
	}
	return git.Open(m.Place, nil).Unpin(ctx, "turns/", func(pin string) bool {
		session := strings.Split(pin, "/")[1]
		_, ended := turnRecords.Get(m.Store, session)
		return !errors.Is(ended, store.ErrMissing) || m.changes[session] == nil || m.changes[session].Waiting > 0
	})
}
