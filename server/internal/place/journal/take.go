package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"lanehand/server/internal/storage/store"
)

// Take carries a plan out, whole or not at all. The plan's ID is then that of the step that undoes it.
func (j *Journal) Take(ctx context.Context, p *Plan) error {
	ctx = context.WithoutCancel(ctx)
	defer p.Close()
	if p.Extends != "" && !j.continues(p) {
		p.Extends = ""
	}
	p.Pending = true
	p.Progress.Stage("recording the step")
	if err := j.Store.Update(ctx, "step/intend", p.Record); err != nil {
		return err
	}
	err := p.write(ctx)
	if errors.Is(err, errHalfDone) && p.Kind != "" {
		return errors.Join(err, j.keepHalfDone(ctx, p))
	}
	if err != nil {
		return errors.Join(err, j.drop(ctx, p.Step))
	}
	p.Concluded = true
	err = j.conclude(ctx, p.Step, nil)
	p.ID = cmp.Or(p.Extends, p.ID)
	return err
}

// continues reports whether a plan takes a branch on from where the step that it extends has left it.
func (j *Journal) continues(p *Plan) bool {
	first, err := j.Get(p.Extends)
	if err != nil || first.Undone || first.Root != p.Checkout.Root || first.Kind != p.Kind {
		return false
	}
	if first.Ref == nil || p.Ref == nil {
		return first.Ref == p.Ref
	}
	sameCheckout := (len(first.Index) == 0) == (len(p.Staging) == 0)
	return sameCheckout && first.Ref.Ref == p.Ref.Ref && first.Ref.To == p.Ref.From
}

// Record stores the plan as a step. By itself it serves for what has been written already, as by an agent.
func (p *Plan) Record(tx *store.Tx) (err error) {
	prefix := "U"
	if p.Kind == "" || p.Extends != "" {
		prefix = "W"
	}
	if p.ID, err = tx.NextID(prefix); err != nil {
		return err
	}
	p.At, p.Root = time.Now().UnixMilli(), p.Checkout.Root
	for i := range p.Tasks {
		p.Tasks[i].At = p.At
	}
	blobs := store.Blobs{}
	maps.Copy(blobs, p.Blobs)
	p.Files, p.Index = Keyed(p.Writes, blobs), Keyed(p.Staging, blobs)
	return cmp.Or(tx.PutBlobs(blobs), steps.Put(tx, p.ID, p.Step))
}

func (j *Journal) drop(ctx context.Context, s Step) error {
	return j.Store.Insist(ctx, "step/drop", func(tx *store.Tx) error { return steps.Delete(tx, s.ID) })
}

// conclude gives tasks and reviews what a step does to them. rest, if set, is stored with that.
func (j *Journal) conclude(ctx context.Context, s Step, rest *Step) error {
	then, extends := s.Then, s.Extends
	s.Pending, s.Then, s.Extends = false, nil, ""
	return j.Board.Conclude(ctx, "step/"+string(s.Kind), s.Tasks, func(tx *store.Tx) error {
		err := markUndone(tx, s, true)
		for _, effect := range then {
			err = errors.Join(err, effect.Write(tx))
		}
		if rest != nil {
			err = errors.Join(err, steps.Put(tx, rest.ID, *rest))
		}
		if extends != "" {
			err = errors.Join(err, extend(tx, extends, s))
		}
		if s.Kind == "" || extends != "" {
			return errors.Join(err, steps.Delete(tx, s.ID))
		}
		return errors.Join(err, steps.Put(tx, s.ID, s))
	})
}

// markUndone marks the steps that one takes back. What those had taken back is in force again, and so on down the chain.
func markUndone(tx *store.Tx, by Step, undone bool) (err error) {
	for _, id := range append([]string{by.Undoes}, by.Rewinds...) {
		s, missing := steps.Get(tx, id)
		if missing != nil {
			continue
		}
		s.Undone = undone
		err = errors.Join(err, steps.Put(tx, id, s), markUndone(tx, s, !undone))
	}
	return err
}

// extend makes a step part of an earlier one, so that they are undone together.
func extend(tx *store.Tx, id string, later Step) error {
	s, err := steps.Get(tx, id)
	if err != nil {
		return err
	}
	if s.Ref != nil {
		s.Ref.To = later.Ref.To
	}
	s.Files = append(s.Files, later.Files...)
	s.Index = append(s.Index, later.Index...)
	s.Outside = append(s.Outside, later.Outside...)
	s.Tasks = append(s.Tasks, later.Tasks...)
	s.Closed = append(s.Closed, later.Closed...)
	verb, _, _ := strings.Cut(s.Title, " ")
	s.Title = fmt.Sprintf("%s %d tasks, %s to %s", verb, len(s.Tasks), s.Tasks[0].Task, s.Tasks[len(s.Tasks)-1].Task)
	// It becomes the latest step.
	return cmp.Or(steps.Delete(tx, id), steps.Put(tx, id, s))
}

// keepHalfDone stores a step that got stuck as one to undo, since it may hold the only copy of what it replaced.
// Tasks and reviews go by the branch.
func (j *Journal) keepHalfDone(ctx context.Context, p *Plan) error {
	half := p.Step
	half.Title, half.Extends = "Part of: "+p.Title, ""
	if p.Ref != nil {
		p.Concluded, _ = hasMoved(ctx, p.Checkout.Repo(ctx), *p.Ref)
	}
	if !p.Concluded {
		half = Step{ID: p.ID, Kind: p.Kind, Title: half.Title, At: p.At, Root: p.Root, Files: p.Files, Index: p.Index}
		half.Review, half.Epoch = p.Review, p.Epoch
	}
	return errors.Join(fmt.Errorf("once that is mended, `lanehand undo %s` puts it back", p.ID), j.conclude(ctx, half, nil))
}
