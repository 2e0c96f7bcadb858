package change

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/place/worktree"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/reviews"
	"lanehand/server/internal/work/evidence"
)

// reviewTree is the worktree in which tasks in review are tested again, one at a time.
const reviewTree = worktree.Scratch + "review"

// retestAfter lets a run of verdicts or saves end first.
const retestAfter = 500 * time.Millisecond

// retest is a testing of one version of a review, in the background. It belongs to the manager's lock.
type retest struct {
	mark, tree string
	cancel     context.CancelFunc
	// repeats counts those before it that ended with other files than they began with, though the review's were the same.
	repeats int
}

// RetestSoon has a review's tests run again at low priority, if its result is out of date.
func (m *Manager) RetestSoon(ctx context.Context, id string) {
	c := m.known(id)
	if summary := m.evidenceOf(c); summary == nil || summary.State != ext.EvidenceOutOfDate || !m.mayRetest(c) {
		return
	}
	next := &retest{mark: c.Mark, tree: m.treeOf(c)}
	running, cancel := context.WithCancel(ext.WithCaller(m.ctx, ext.CallerOf(ctx)))
	next.cancel = cancel
	due := guarded(m, func() bool {
		last := cmp.Or(m.retests[id], &retest{cancel: func() {}})
		if last.mark == next.mark && last.tree == next.tree {
			return false
		}
		if last.mark == next.mark && last.repeats < 0 {
			return false
		}
		last.cancel()
		next.repeats, m.retests[id] = last.repeats, next
		return true
	})
	if !due {
		cancel()
		return
	}
	m.background(ctx, "test "+id+" again", func(context.Context) error {
		defer cancel()
		select {
		case <-time.After(retestAfter):
		case <-running.Done():
			return nil
		}
		err := m.test(running, c.ref(), func(subject *evidence.Subject) { subject.Space.Idle = true })
		m.endRetest(id, next)
		if running.Err() != nil {
			return nil
		}
		return err
	})
}

// endRetest stops a loop: tests that write to the checkout would otherwise make their own result out of date for ever.
func (m *Manager) endRetest(id string, done *retest) {
	c := m.known(id)
	drifted := c != nil && c.Tested != nil && c.Tested.Mark == c.Mark && c.Tested.Tree != m.treeOf(c)
	m.guard(func() {
		switch {
		case m.retests[id] != done:
		case !drifted:
			delete(m.retests, id)
		case done.repeats > 0:
			done.repeats = -1
		default:
			done.repeats = 1
		}
	})
}

// mayRetest is false while the files are an agent's, and in manual mode, where nothing runs unasked.
func (m *Manager) mayRetest(c *change) bool {
	if m.busy(c) != nil || m.writers.Held(c.Root) {
		return false
	}
	s, err := m.Sessions.Get(c.Session)
	return err != nil || s.Mode() != ext.ModeManual
}

// stopRetest ends the background testing of a review that is about to be committed or changed by its agent.
func (m *Manager) stopRetest(id string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if last := m.retests[id]; last != nil {
		last.cancel()
		delete(m.retests, id)
	}
}

// Test runs a review's tests at the user's wish, for as long as they take.
func (m *Manager) Test(ctx context.Context, ref Ref) (ext.ReviewSummary, error) {
	c, err := m.read(ctx, ref)
	if err != nil {
		return ext.ReviewSummary{}, err
	}
	if err := m.busy(c); err != nil {
		return ext.ReviewSummary{}, err
	}
	if len(c.files) == 0 {
		return ext.ReviewSummary{}, nothingToReview(c)
	}
	m.stopRetest(ref.ID)
	err = m.test(ctx, ref, func(subject *evidence.Subject) {
		subject.NoBudget = true
		// The user wants tests, even under a regimen that runs none.
		if !slices.ContainsFunc(subject.Choices, task.Tests.Any) {
			subject.Choices = []task.Tests{task.StaleTests}
		}
	})
	return m.summary(cmp.Or(m.known(ref.ID), c)), err
}

// test runs the regimen's tests on a review as it is now. What keeps them from running becomes their result.
func (m *Manager) test(ctx context.Context, ref Ref, adjust func(*evidence.Subject)) error {
	work, subject, err := m.subjectOf(ctx, ref)
	if err != nil {
		return err
	}
	adjust(&subject)
	var result evidence.Result
	if subject.InPlace || len(work.Paths()) == 0 {
		result, err = m.Evidence.Test(ctx, subject)
	} else {
		result, err = m.Evidence.TestCommit(ctx, reviewTree, subject)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		if result, err = m.Evidence.Keep(ctx, evidence.Result{Problem: "they could not be run: " + err.Error()}); err != nil {
			return err
		}
	}
	return m.Attest(ctx, ref, work, result)
}

// subjectOf describes a review to the tests. They run under the policy and the regimen of the session that did the work.
func (m *Manager) subjectOf(ctx context.Context, ref Ref) (work Work, subject evidence.Subject, err error) {
	if work, err = m.workOf(ctx, ref); err != nil {
		return work, subject, err
	}
	c := m.known(ref.ID)
	if c == nil {
		return work, subject, ext.Errorf(ext.NotFound, "%s has been finished", ref.ID)
	}
	subject = evidence.Subject{Base: work.Base, Head: work.Head, Files: work.Files, Beside: work.Beside}
	subject.InPlace = c.Source != reviews.Offer
	subject.Earlier = cmp.Or(c.Tested, &reviews.Tested{}).Key
	policy := workspace.User()
	s, unowned := m.Sessions.Get(c.Session)
	if unowned == nil {
		policy = workspace.Agent(s.Mode())
	}
	if subject.Space, err = m.Spaces.At(ctx, c.Dir, ext.CallerOf(ctx).Env, policy); err != nil {
		return work, subject, err
	}
	regimen := session.RegimenOf(subject.Space.Settings)
	if unowned == nil {
		regimen, subject.Session = s.Regimen(), s
	}
	subject.Choices = []task.Tests{regimen.End, regimen.Review}
	return work, subject, nil
}

// Cover asks the agent for tests of the new lines that no passing test runs.
func (m *Manager) Cover(ctx context.Context, ref Ref) (sent ext.Finished, err error) {
	err = m.withChange(ctx, ref, func(c *change) error {
		if err := m.open(c, 0); err != nil {
			return err
		}
		result, lines := m.resultOf(c), map[string][]string{}
		for _, f := range c.shown() {
			for _, hunk := range c.viewWith(f, result, &review.Folder{}).Hunks {
				for _, line := range hunk.Untested {
					lines[string(f.Path)] = append(lines[string(f.Path)], strconv.Itoa(line))
				}
			}
		}
		if len(lines) == 0 {
			return ext.Errorf(ext.NotFound, "no new line of %s is known to be untested; `lanehand review test %[1]s` runs its tests", c.ID)
		}
		sent, err = m.send(ctx, c, prompt.Quote(prompt.Render("review-cover", lines)))
		return err
	})
	return sent, err
}
