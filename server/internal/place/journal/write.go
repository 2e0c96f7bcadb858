package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/git"
)

var errHalfDone = errors.New("some of it could not be put back")

// write moves branch, index and files, in that order. If one fails, those before it are moved back.
func (p *Plan) write(ctx context.Context) error {
	back, cause := p.forward(ctx)
	if cause == nil {
		return nil
	}
	var err error
	for _, undo := range slices.Backward(back) {
		err = errors.Join(err, undo())
	}
	if err != nil {
		return fmt.Errorf("%w, and %w: %w", cause, errHalfDone, err)
	}
	return ext.Errorf(ext.Conflict, "nothing was changed: %v", cause)
}

// forward goes as far as it can, and returns what takes each part of that back.
func (p *Plan) forward(ctx context.Context) (back []func() error, err error) {
	repo := p.Checkout.Repo(ctx)
	if ref := p.Ref; ref != nil {
		mover := repo
		if p.Hooked {
			mover = repo.Hooked()
		}
		if err := mover.MoveRef(ctx, ref.Ref, ref.From, ref.To, "lanehand: "+p.Title); err != nil {
			return back, fmt.Errorf("cannot move the branch: %w", err)
		}
		back = append(back, func() error { return repo.MoveRef(ctx, ref.Ref, ref.To, ref.From, "lanehand: taken back") })
	}
	if err := p.stage(ctx, p.Staging); err != nil {
		return back, err
	}
	back = append(back, func() error { return p.stage(ctx, reversed(p.Staging)) })
	// Removals come first, since a folder may be giving way to a file.
	slices.SortStableFunc(p.Writes, func(a, b Move) int { return cmp.Compare(a.After.Mode, b.After.Mode) })
	for i, move := range p.Writes {
		p.Progress.Count("writing files", i, len(p.Writes))
		if err := p.Checkout.Write(move.Path, move.Before, move.After); err != nil {
			return back, err
		}
		back = append(back, func() error { return p.Checkout.Write(move.Path, move.After, move.Before) })
	}
	if len(p.Staging) > 0 {
		p.index.Refresh(ctx)
	}
	return back, nil
}

// stage needs the index lock, which was taken to plan the moves.
func (p *Plan) stage(ctx context.Context, moves []Move) error {
	if len(moves) == 0 {
		return nil
	}
	p.Progress.Stage("updating the index")
	files := git.Files{}
	for _, move := range moves {
		files[move.Path] = move.After
	}
	entries, err := p.Checkout.Repo(ctx).Write(ctx, files)
	if err != nil {
		return err
	}
	return p.index.Set(ctx, entries)
}
