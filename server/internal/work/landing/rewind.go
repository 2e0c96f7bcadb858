package landing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/place/journal"
	"lanehand/server/internal/rules/prompt"
)

// Rewind takes a conversation back to before a turn, and its files with it, in one step.
func (l *Lander) Rewind(ctx context.Context, s *session.Session, want ext.Rewind) (done ext.Rewound, err error) {
	if want.Turn < 1 {
		return done, ext.Errorf(ext.Invalid, "say which turn to go back to the start of; `lanehand session show %s` numbers them", s.ID())
	}
	p := &journal.Plan{Step: journal.Step{Kind: ext.UndoRewind, Review: s.ID(), Turn: want.Turn}}
	p.Title = fmt.Sprintf("Rewind %s to before turn %d", s.ID(), want.Turn)
	var cut session.Cut
	var turns journal.Turns
	err = exchanging(ctx, s, p, func() (err error) {
		if cut, err = s.Cut(want.Turn); err != nil {
			return err
		}
		if p.Exchange, err = s.PlanRewind(ctx, cut); err != nil {
			return err
		}
		if !want.KeepFiles {
			turns, err = l.Changes.TurnsAround(ctx, s.View(), cut)
		}
		if err == nil {
			err = l.takeBack(ctx, s, p, turns.Later)
		}
		if ext.CodeOf(err) == ext.Conflict && !want.KeepFiles {
			return fmt.Errorf("%w. With --keep-files, only the conversation goes back", err)
		}
		return err
	})
	if err != nil {
		return done, err
	}
	text := strings.Join(slices.Concat([]string{fmt.Sprintf("Rewound to before turn %d.", want.Turn)}, l.sayFiles(p, turns.Later), []string{
		cut.Memory(), fmt.Sprintf("The later turns are kept as %s, and `lanehand undo %s` brings them back.", p.Exchange.With, p.ID),
	}), " ")
	s.Tell(ext.Notice{Level: ext.LevelInfo, Text: text})
	return ext.Rewound{Session: s.ID(), Dir: s.Scope().Dir, Text: text, Prompt: cut.Prompt.Text, Undo: p.ID}, nil
}

func (l *Lander) takeBack(ctx context.Context, s *session.Session, p *journal.Plan, turns []journal.Step) (err error) {
	if p.Checkout, err = l.Checkouts.At(ctx, s.Scope().Dir); err != nil {
		return err
	}
	for _, turn := range turns {
		p.Rewinds = append(p.Rewinds, turn.ID)
	}
	all := journal.Together(turns)
	all.ID = fmt.Sprintf("turn %d of %s", p.Turn, s.ID())
	return l.Changes.Undo(ctx, all, p)
}

func (l *Lander) sayFiles(p *journal.Plan, turns []journal.Step) (said []string) {
	if len(p.Writes) == 0 {
		said = append(said, "No file was changed.")
	} else {
		said = append(said, "The agent's changes to "+prompt.Listed(journal.Paths(p.Writes))+" are taken back.")
	}
	if len(p.Writes) > 0 && slices.ContainsFunc(turns, l.Changes.Finished) {
		said = append(said, "Any commit of them stays.")
	}
	if p.Note != "" {
		said = append(said, p.Note)
	}
	return said
}

// undoExchange undoes a rewind, or the undoing of one.
func (l *Lander) undoExchange(ctx context.Context, step journal.Step, p *journal.Plan) error {
	s, err := l.Sessions.Get(step.Exchange.Session)
	if err != nil {
		return err
	}
	p.Review = s.ID()
	return exchanging(ctx, s, p, func() (err error) {
		if p.Exchange, err = s.PlanReturn(*step.Exchange); err != nil {
			return fmt.Errorf("cannot undo %s: %w", step.ID, err)
		}
		return l.Changes.Undo(ctx, step, p)
	})
}

// exchanging takes a step while a session has no agent and takes no prompt. The conversation follows if the files have moved.
func exchanging(ctx context.Context, s *session.Session, p *journal.Plan, take func() error) error {
	if err := s.Freeze(ctx, ext.CanRewind); err != nil {
		return err
	}
	s.Release()
	err := take()
	if !p.Concluded {
		return errors.Join(err, s.Thaw(context.WithoutCancel(ctx)))
	}
	if failed := s.Exchange(ctx, *p.Exchange); failed != nil {
		return fmt.Errorf("the files have moved, but not the conversation: %w. Mend that, and run `lanehand daemon stop`", failed)
	}
	return err
}

// FinishRewinds has each conversation follow a step that a crash came just after.
func (l *Lander) FinishRewinds(ctx context.Context) error {
	for _, s := range l.Sessions.Frozen() {
		steps, err := l.Journal.Steps()
		if err != nil {
			return err
		}
		due := slices.IndexFunc(steps, func(step journal.Step) bool {
			return step.Exchange != nil && step.Exchange.Session == s.ID() && step.Exchange.Epoch == s.View().Epoch
		})
		if due < 0 {
			err = s.Thaw(ctx)
		} else {
			err = s.Exchange(ctx, *steps[due].Exchange)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
