package landing

import (
	"context"
	"fmt"
	"maps"
	"slices"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/place/journal"
	"lanehand/server/internal/rules/policy"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/work/change"
)

// delivery brings the user what a task did to ignored files and in submodules, in the step that lands its commit.
type delivery struct {
	*job
	claims change.Claims
	// said tells the user where it all went.
	said string
}

// close is a taker.
func (d *delivery) close(ctx context.Context, p *journal.Plan, landed change.Landed, fill func() error) error {
	return d.claims.Close(ctx, p, landed, d.after(p, fill))
}

// after returns fill, and then the writes. A change in a submodule must merge, like any other. An ignored file that does
// not, or that nobody has looked at and should have, goes into a folder of its own.
func (d *delivery) after(p *journal.Plan, fill func() error) func() error {
	return func() error {
		if err := fill(); err != nil {
			return err
		}
		var delivered []review.Beside
		aside := git.Files{}
		for _, claim := range d.claims {
			for _, change := range claim.Beside() {
				fits, err := d.carry(p, claim, change)
				if err != nil {
					return err
				}
				if fits {
					delivered = append(delivered, change)
				} else {
					aside[change.Path] = change.After
				}
			}
		}
		d.said = sayBeside(delivered)
		if len(aside) == 0 {
			return nil
		}
		folder, err := checkout.SetAside(d.Checkouts.Main, d.request.ID, aside)
		d.said += fmt.Sprintf("\nNot written over or into your files: %s. The task's version is in %s.",
			prompt.Listed(slices.Sorted(maps.Keys(aside))), folder)
		return err
	}
}

// carry adds a change to the plan's writes, if it fits.
func (d *delivery) carry(p *journal.Plan, claim *change.Claim, beside review.Beside) (fits bool, err error) {
	// The branch lands while no checkout is on it, so no files are the work's.
	if p.Ref != nil && len(p.Staging) == 0 {
		return false, nil
	}
	// Nobody sees these in a commit, so one that says what may run, or that comes unattended, needs a yes.
	doubtful := beside.Outside == ext.OutsideIgnored && (!d.space.Policy.IsUser() || policy.IsControl(beside.Path))
	if doubtful && !claim.IsAccepted(beside.Path) {
		return false, nil
	}
	now, err := p.Checkout.ReadAll([]string{beside.Path})
	// A worker checks text out with LF, whatever the user's git does.
	beside = beside.EndedLike(now[beside.Path])
	// An earlier task of the same commit may have changed the file too.
	isSame := func(move journal.Move) bool { return move.Path == beside.Path }
	var moves []journal.Move
	if at := slices.IndexFunc(p.Writes, isSame); at >= 0 {
		moves = append(moves, p.Writes[at])
	}
	moves, overlaps := journal.Carry(append(moves, journal.Move{Path: beside.Path, Before: beside.Before, After: beside.After}), now)
	if beside.Outside == ext.OutsideNested {
		err = uncommitted(overlaps, err)
	}
	if err != nil || len(overlaps) > 0 || git.Obstacle(p.Checkout.Root, beside.Path) != "" {
		return false, err
	}
	p.NoteOutside(beside.Path, beside.Outside)
	p.Writes = append(slices.DeleteFunc(p.Writes, isSame), moves...)
	return true, nil
}

// sayBeside names the changes that are in the user's files, and in no commit.
func sayBeside(beside []review.Beside) (said string) {
	paths := map[ext.Outside][]string{}
	for _, change := range beside {
		paths[change.Outside] = append(paths[change.Outside], change.Path)
	}
	if ignored := paths[ext.OutsideIgnored]; len(ignored) > 0 {
		said += "\nChanged in your files, and not committed as git ignores it: " + prompt.Listed(ignored) + "."
	}
	if nested := paths[ext.OutsideNested]; len(nested) > 0 {
		said += "\nChanged in a submodule or nested repository, for you to commit there: " + prompt.Listed(nested) + "."
	}
	return said
}
