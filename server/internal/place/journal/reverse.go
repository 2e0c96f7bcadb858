package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
)

// Reverse has a plan move branch, index and files back from where a step left them. Edits made since then stay.
func (j *Journal) Reverse(ctx context.Context, p *Plan, s Step) error {
	if s.Ref != nil {
		if err := j.moveBack(ctx, p, s); err != nil {
			return err
		}
	}
	files, err1 := j.Load(s.Files)
	index, err2 := j.Load(s.Index)
	staged, err3 := p.Staged(ctx, Paths(index))
	onDisk, err4 := p.Checkout.ReadAll(Paths(files))
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return err
	}
	var inIndex, inFiles []string
	p.Staging, inIndex = Carry(reversed(index), staged)
	p.Writes, inFiles = revert(files, onDisk)
	outside := s.OutsideFiles()
	isIgnored := func(path string) bool { return outside[path] == ext.OutsideIgnored }
	overlaps := slices.DeleteFunc(slices.Concat(inIndex, inFiles), isIgnored)
	if overlaps = slices.Compact(slices.Sorted(slices.Values(overlaps))); len(overlaps) > 0 {
		return ext.Errorf(ext.Conflict, "cannot undo %s: the same lines of %s have been changed since. Nothing was changed",
			s.ID, prompt.Listed(overlaps))
	}
	p.Outside = s.Outside
	return j.setAside(p, s, files, inFiles)
}

// revert takes moves out of files that have been edited since.
func revert(moves []Move, now git.Files) (net []Move, overlaps []string) {
	return replay(reversed(moves), now, func(move Move, now review.Content) (review.Content, bool) {
		return review.Revert(move.After, move.Before, now)
	})
}

// setAside writes out what some files were before a step, since they are to stay as they are now.
func (j *Journal) setAside(p *Plan, s Step, moves []Move, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	earlier := git.Files{}
	for _, move := range slices.Backward(moves) {
		if slices.Contains(paths, move.Path) {
			earlier[move.Path] = move.Before
		}
	}
	p.Note = fmt.Sprintf("Not restored, as something else has written there since: %s.", prompt.Listed(paths))
	maps.DeleteFunc(earlier, func(_ string, content review.Content) bool { return content.Mode == review.Absent })
	if len(earlier) == 0 {
		return nil
	}
	folder, err := checkout.SetAside(j.Checkouts.Main, "before-"+s.ID, earlier)
	p.Note += " The earlier contents are in " + folder + "."
	return err
}

func (j *Journal) moveBack(ctx context.Context, p *Plan, s Step) error {
	repo, tip := p.Checkout.Repo(ctx), git.Tip{Ref: s.Ref.Ref, Commit: s.Ref.To}
	if now, err := repo.Resolve(ctx, tip.Ref); err != nil || now != tip.Commit {
		return errors.Join(err, ext.Errorf(ext.Conflict,
			"cannot undo %s: the branch has moved on since. Undo the later commits first, or use `git revert`", s.ID))
	}
	// A step of a review was taken on the branch, even if the index needed no change.
	head, err := repo.Head(ctx)
	if len(s.Index)+len(s.Files) > 0 || s.Review != "" && head == tip {
		return cmp.Or(err, p.MoveHead(ctx, tip, s.Ref.From))
	}
	return p.MoveAside(ctx, j.Checkouts, tip, s.Ref.From)
}
