package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/git"
)

// write moves branch, index and files, in that order. If one fails, those before it are moved back.
func (p *plan) write(ctx context.Context) (err error) {
	repo := p.site.repo(ctx)
	var back []func() error
	defer func() {
		if err != nil {
			err = takeBack(err, back)
		}
	}()
	if ref := p.Ref; ref != nil {
		if err := repo.MoveRef(ctx, ref.Ref, ref.From, ref.To, "lanehand: "+p.Title); err != nil {
			return fmt.Errorf("cannot move the branch: %w", err)
		}
		back = append(back, func() error { return repo.MoveRef(ctx, ref.Ref, ref.To, ref.From, "lanehand: taken back") })
	}
	if err := setIndex(ctx, repo, p.index); err != nil {
		return err
	}
	back = append(back, func() error { return setIndex(ctx, repo, reversed(p.index)) })
	// Removals come first, since a folder may be giving way to a file.
	slices.SortStableFunc(p.files, func(a, b move) int { return cmp.Compare(a.after.Mode, b.after.Mode) })
	for _, mv := range p.files {
		if err := p.site.write(mv.path, mv.before, mv.after); err != nil {
			return err
		}
		back = append(back, func() error { return p.site.write(mv.path, mv.after, mv.before) })
	}
	if len(p.index) > 0 {
		repo.RefreshIndex(ctx)
	}
	return nil
}

var errHalfDone = errors.New("some of it could not be put back")

func takeBack(cause error, back []func() error) (err error) {
	for _, undo := range slices.Backward(back) {
		err = errors.Join(err, undo())
	}
	if err != nil {
		return fmt.Errorf("%w, and %w: %w", cause, errHalfDone, err)
	}
	return ext.Errorf(ext.Conflict, "nothing was changed: %v", cause)
}

// keepHalfDone stores a step that got stuck as one to undo, since it may hold the only copy of what it replaced.
func (m *Manager) keepHalfDone(ctx context.Context, p *plan) error {
	half := step{ID: p.ID, Kind: p.Kind, Title: "Part of: " + p.Title, At: p.At, Root: p.Root, Review: p.Review, Epoch: p.Epoch, Files: p.Files, Index: p.Index}
	if p.Ref != nil {
		if tip, _ := p.site.repo(ctx).Resolve(ctx, p.Ref.Ref); tip == p.Ref.To {
			half.Ref = p.Ref
		}
	}
	return errors.Join(fmt.Errorf("once that is mended, `lanehand undo %s` puts it back", p.ID), m.conclude(ctx, half))
}

func setIndex(ctx context.Context, repo git.Repo, moves []move) error {
	if len(moves) == 0 {
		return nil
	}
	files := git.Files{}
	for _, mv := range moves {
		files[mv.path] = mv.after
	}
	entries, err := repo.Write(ctx, files)
	if err != nil {
		return err
	}
	return repo.SetIndex(ctx, entries)
}

func reversed(moves []move) (back []move) {
	for _, mv := range moves {
		back = append(back, move{mv.path, mv.after, mv.before})
	}
	return back
}
