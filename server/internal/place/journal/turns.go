package journal

import (
	"context"
	"errors"
	"slices"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/store"
)

// Exchange has a session swap conversations with a closed one. The session does that once the step is complete.
type Exchange struct {
	Session string `json:"session"`
	// Epoch is the session's before the exchange, which raises it. That shows whether it is still to be done.
	Epoch int    `json:"epoch"`
	With  string `json:"with"`
	// Turn is set for a rewind, whose closed session is yet to be made from all that came before that turn.
	Turn int `json:"turn,omitzero"`
	// Turns is the session's count afterwards.
	Turns int `json:"turns"`
}

// Turns are the steps of a session's turns that are in force, oldest first, on either side of a point.
type Turns struct{ Earlier, Later []Step }

// TurnsAround sorts a session's steps by whether they are of the later turns, which began at a time, or 0 if that is not known.
func (j *Journal) TurnsAround(session string, later []int, since int64) (turns Turns, err error) {
	all, err := j.Steps()
	if err != nil {
		return turns, err
	}
	if len(later) > 0 && len(all) >= keptSteps && all[len(all)-1].At > since && time.Since(time.UnixMilli(since)) > keptFor {
		return turns, ext.Errorf(ext.Conflict, "turn %d of %s is so old that its changes may no longer be stored", later[0], session)
	}
	for _, s := range slices.Backward(all) {
		// Work between turns may have no number.
		isLater := s.At >= since && (slices.Contains(later, s.Turn) || s.Turn == 0 && since > 0)
		switch {
		case s.Kind != ext.UndoTurn || s.Review != session || s.Undone:
		case isLater:
			turns.Later = append(turns.Later, s)
		default:
			turns.Earlier = append(turns.Earlier, s)
		}
	}
	return turns, nil
}

// Together returns the steps of turns as one, which is only for taking back.
func Together(turns []Step) (all Step) {
	last := map[store.Name]int{}
	for _, s := range turns {
		all.Review, all.Epoch, all.Root = s.Review, s.Epoch, s.Root
		all.Outside = append(all.Outside, s.Outside...)
		all.Said = append(all.Said, s.Said...)
		for _, move := range s.Files {
			// As one move, lines that two turns have changed go back cleanly also after a rejection.
			if at, moved := last[move.Path]; moved && all.Files[at].After == move.Before {
				all.Files[at].After = move.After
				continue
			}
			last[move.Path] = len(all.Files)
			all.Files = append(all.Files, move)
		}
	}
	return all
}

// Without returns the moves that take a step out of some files. One whose lines others have changed since goes back whole.
func (j *Journal) Without(s Step, now git.Files) ([]Move, error) {
	moves, err := j.Load(s.Files)
	back, overlaps := revert(moves, now)
	for _, path := range overlaps {
		first := moves[slices.IndexFunc(moves, func(move Move) bool { return move.Path == path })]
		back = append(back, Move{path, now[path], first.Before})
	}
	return back, err
}

// Inherit gives a fork its own copies of turns' steps, so that it can be rewound further.
func (j *Journal) Inherit(ctx context.Context, turns []Step, session, root string) error {
	return j.Store.Update(ctx, "step/inherit", func(tx *store.Tx) (err error) {
		for _, s := range turns {
			s.Review, s.Root = session, root
			id, failed := tx.NextID("U")
			s.ID = id
			err = errors.Join(err, failed, steps.Put(tx, id, s))
		}
		return err
	})
}
