package finding

import (
	"context"
	"errors"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/journal"
	"lanehand/server/internal/storage/reviews"
	"lanehand/server/internal/storage/store"
)

// follow looks again at the findings that a review was to fix, and tells clients if one has closed or come back.
func (k Keeper) follow(ctx context.Context, review string) error {
	all, err := records.All(k.Store)
	if err != nil || !slices.ContainsFunc(all, func(r record) bool { return slices.Contains(r.Fixes, review) }) {
		return err
	}
	changed := false
	err = k.Store.Update(ctx, "finding/follow", func(tx *store.Tx) error {
		all, steps, err := k.read(tx)
		if err != nil {
			return err
		}
		for _, r := range all {
			switch step := r.keptIn(steps); {
			case r.outlived(steps):
				err = errors.Join(err, records.Delete(tx, r.ID))
			case step != r.KeptBy:
				changed = true
				r.KeptBy = step
				err = errors.Join(err, records.Put(tx, r.ID, r))
			}
		}
		return err
	})
	if changed {
		ext.FindingsChanged.Publish(k.Events, ext.None{})
	}
	return err
}

// open leaves out the findings whose fix is kept.
func (k Keeper) open(from store.Reader) ([]record, error) {
	all, steps, err := k.read(from)
	return slices.DeleteFunc(all, func(r record) bool { return r.keptIn(steps) != "" || r.outlived(steps) }), err
}

// read spares the journal, which is large, unless a fix has been tried.
func (k Keeper) read(from store.Reader) ([]record, []journal.Step, error) {
	all, err := records.All(from)
	if err != nil || !slices.ContainsFunc(all, func(r record) bool { return len(r.Fixes) > 0 }) {
		return all, nil, err
	}
	steps, err := k.Journal.Steps()
	return all, steps, err
}

// keptIn returns the step in force that closed the review of a fix with lines in it, or "".
func (r record) keptIn(steps []journal.Step) string {
	keepsFix := func(closed reviews.Effect) bool {
		return slices.Contains(r.Fixes, closed.Record.ID) && slices.ContainsFunc(closed.Put, hasLines)
	}
	for _, step := range steps {
		if !step.Undone && slices.ContainsFunc(step.Closed, keepsFix) {
			return step.ID
		}
	}
	return ""
}

// hasLines reports whether any hunk of a file is pending or accepted.
func hasLines(file reviews.File) bool { return strings.ContainsAny(file.Letters, "pa") }

// outlived reports whether the step that kept the fix has been pruned, so that nothing can undo it any more.
func (r record) outlived(steps []journal.Step) bool {
	return r.KeptBy != "" && !slices.ContainsFunc(steps, func(step journal.Step) bool { return step.ID == r.KeptBy })
}
