package attempt

import (
	"context"
	"slices"
	"strings"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/work/action"
	"lanehand/server/internal/work/change"
	"lanehand/server/internal/work/evidence"
	"lanehand/server/internal/work/landing"
)

// conversation is a turn of a session that no task drives. All its rounds count as that one turn.
type conversation struct {
	*Conductor
	turn *session.Turn
	ref  change.Ref
	// goal is what an editor action is to achieve, and before the problems that its file had.
	goal   action.Goal
	before action.Baseline
	// result is that of the last round, and tree what its tests ran on.
	result agents.Result
	tree   string
	// vacate is set once the turn has the review to itself.
	vacate func()
}

func (c *Conductor) converse(t *session.Turn) (agents.Result, error) {
	talk := &conversation{Conductor: c, turn: t, ref: change.SessionRef(t.Session.View()), vacate: func() {}}
	defer func() {
		talk.vacate()
		c.Changes.RetestSoon(t.Context(), talk.ref.ID)
	}()
	if t.Check != "" {
		if err := ext.Unmarshal([]byte(t.Check), &talk.goal); err != nil {
			return talk.result, err
		}
	}
	found, err := Run(talk, t.Session.Regimen().Rounds)
	if found == nil {
		return talk.result, err
	}
	if t.Context().Err() != nil {
		talk.result.Stop = agents.StopCancelled
		return talk.result, nil
	}
	if t.Unhurried().Err() == nil {
		c.settled.Store(talk.ref.ID, talk.tree)
		talk.commitIfDue(*found)
	}
	return talk.result, nil
}

// Turn implements Work.
func (c *conversation) Turn(feedback string) (check bool, err error) {
	if feedback == "" {
		c.result, err = c.round(c.turn, c.reserve, c.record, c.prepare)
	} else {
		c.turn.Again(feedback, c.result.Usage)
		c.result, err = c.round(c.turn, c.reserve, c.record)
	}
	return c.result.Stop == agents.StopFinished, err
}

// prepare keeps the review busy between rounds, and notes the problems that a file has before a fix.
func (c *conversation) prepare(ctx context.Context, _ *session.Turn) (func() error, error) {
	c.vacate = c.Changes.Occupy(c.ref.ID)
	c.before = action.Baseline{Unknown: "the file's earlier problems are not known"}
	if c.goal.File != "" {
		c.before = c.Project.Baseline(ctx, c.goal)
	}
	return nil, nil
}

// Check implements Work. A check that cannot be made does not fail the turn.
func (c *conversation) Check() (found Finding, _ error) {
	ctx := c.turn.Context()
	c.turn.Say(ext.SessionRunning, "checking the result")
	for _, check := range []func(context.Context) (Finding, error){c.checkGoal, c.checkTests} {
		one, err := check(ctx)
		if ctx.Err() != nil {
			return Finding{}, nil //nolint:nilerr // the turn was cancelled, and says so itself
		}
		if err != nil {
			warn(c.turn, "The result could not be checked: %v", err)
		}
		if one.Feedback != "" {
			return one, nil
		}
	}
	return found, nil
}

// checkGoal sees whether an action has met its goal, and tells the user and the review.
func (c *conversation) checkGoal(ctx context.Context) (Finding, error) {
	if c.turn.Check == "" {
		return Finding{}, nil
	}
	verdict, err := c.Project.Check(c.turn.Session.Preapproved(ctx), c.goal, c.before)
	if err != nil {
		return Finding{}, err
	}
	c.tell(verdict.Text, verdict.Feedback != "")
	found := Finding{Feedback: verdict.Feedback, Problem: verdict.Text}
	return found, c.Changes.Checked(ctx, c.ref, verdict.Text)
}

// checkTests runs the tests that the session's changes call for, unless an earlier turn saw that very tree through.
// They give way to the next prompt, whose turn then tests it all.
func (c *conversation) checkTests(context.Context) (found Finding, err error) {
	s := c.turn.Session
	if files, _ := c.Reviewable(s.ID(), s.Scope().Dir); files == 0 || !s.Regimen().End.Any() && !s.Regimen().Review.Any() {
		return found, nil
	}
	work, err := c.Changes.WorkOf(c.turn.Context(), s.ID())
	c.tree = work.Version()
	if last, _ := c.settled.LoadAndDelete(s.ID()); err != nil || c.tree != "" && last == c.tree {
		return found, err
	}
	found, err = Test(c.turn.Unhurried(), c.Changes, s, work)
	if err != nil {
		c.tree = ""
		if c.turn.Unhurried().Err() != nil {
			err = nil
		}
		return Finding{}, err
	}
	flags := evidence.Weakened(work.Files)
	// That a project has no tests is in the review, and need not be said after every turn.
	if found.Tests.Key != evidence.NoTests || len(flags) > 0 {
		said := slices.Concat([]string{"Tests: " + found.Tests.String() + "."}, found.Tests.OnNewTests(), flags)
		c.tell(strings.Join(said, "\n"), found.Feedback != "" || len(flags) > 0)
	}
	return found, nil
}

func (c *conversation) tell(text string, worrying bool) {
	notice := ext.Notice{Level: ext.LevelInfo, Text: text}
	if worrying {
		notice.Level = ext.LevelWarning
	}
	if text != "" {
		c.turn.Notice(notice)
	}
}

// commitIfDue commits the turn's work, where the commit mode says so. Whatever stops that leaves it for review.
func (c *conversation) commitIfDue(found Finding) {
	s := c.turn.Session
	space, err := s.Workspace()
	files, _ := c.Reviewable(s.ID(), space.Dir)
	if err != nil || space.Settings.Commit.Mode != landing.AfterTask || c.Spaces.Place.Private || files == 0 {
		return
	}
	done := ext.Finished{Text: found.Problem}
	if found.Feedback == "" {
		done, err = c.CommitSession(c.turn.Context(), s, "")
	}
	if err != nil {
		done.Text = err.Error()
	}
	notice := ext.Notice{Level: ext.LevelInfo, Text: done.Text}
	if done.Undo == "" {
		notice = ext.Notice{Level: ext.LevelWarning, Text: s.ID() + " waits for review. " + done.Text}
	}
	ext.Notified.Publish(c.Events, notice)
}
