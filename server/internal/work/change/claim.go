package change

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/place/journal"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/reviews"
	"lanehand/server/internal/work/evidence"
)

const beingCommitted = "being committed"

// Claim is a review that is being finished. Until Release it takes no verdict and no comment, and its tasks are in
// their landing phase. So what was reviewed is what lands, however long hooks and tests take.
type Claim struct {
	reviews.Record
	// Checkout has the review's files.
	Checkout *checkout.Checkout
	// Tasks close with the review.
	Tasks []*task.Task
	// Release ends the claim.
	Release func()

	m *Manager
	c *change
}

// Claim ends a round of review. If there are comments, it sends them and returns that outcome in place of a claim.
func (m *Manager) Claim(ctx context.Context, ref Ref, request ext.Finish) (claim *Claim, sent ext.Finished, err error) {
	err = m.withChange(ctx, ref, func(c *change) error {
		if t := m.Board.Now().Task(ref.Task); t != nil {
			if _, err := task.Apply(t, task.Claimed{In: ext.TaskReview}); err != nil {
				return err
			}
		}
		if err := cmp.Or(m.open(c, request.Revision), ext.CheckText("the commit message", request.Message)); err != nil {
			return err
		}
		if strings.TrimSpace(request.Feedback) != "" || len(c.unsent()) > 0 {
			sent, err = m.send(ctx, c, request.Feedback)
			return err
		}
		claim, err = m.claim(c, ref.Task)
		return err
	})
	return claim, sent, err
}

// ClaimUnattended claims what a session has changed so far, in a turn or just after one.
func (m *Manager) ClaimUnattended(ctx context.Context, s *session.Session) (claim *Claim, err error) {
	if t := m.turnOf(s.ID()); t != nil {
		if err := t.checkpoint(ctx); err != nil {
			return nil, err
		}
	}
	err = m.withChange(ctx, SessionRef(s.View()), func(c *change) error {
		if len(c.unsent()) > 0 {
			return ext.Errorf(ext.Conflict, "the user is commenting on these changes, so nothing was committed")
		}
		if len(c.files) == 0 {
			return ext.Errorf(ext.NotFound, "%s has no changes of its own to commit", c.ID)
		}
		if err := m.underway(c.ref()); err != nil {
			return err
		}
		claim, err = m.claim(c, "")
		return err
	})
	return claim, err
}

// claim takes the named task, and any other in review that shares its session's. The caller holds the checkout's lock.
func (m *Manager) claim(c *change, named string) (*Claim, error) {
	begin, end := map[string]task.Event{}, map[string]task.Event{}
	for _, t := range m.Board.Now().Holding(c.ID) {
		if t.State == ext.TaskReview || t.ID == named {
			begin[t.ID] = task.Claimed{Doing: beingCommitted, In: ext.TaskReview}
			end[t.ID] = task.Released{}
		}
	}
	if len(c.files)+len(c.Skipped)+len(begin) == 0 {
		return nil, nothingToReview(c)
	}
	if err := m.Board.Mark(begin); err != nil {
		return nil, err
	}
	m.guard(func() { m.claimed[c.ID] = true })
	m.stopRetest(c.ID)
	m.publish(c)
	claim := &Claim{Record: c.Record, Checkout: c.at, m: m, c: c}
	claim.Tasks = slices.DeleteFunc(m.Board.Now().Holding(c.ID), func(t *task.Task) bool { return begin[t.ID] == nil })
	claim.Release = sync.OnceFunc(func() {
		m.guard(func() { delete(m.claimed, c.ID) })
		_ = m.Board.Mark(end) // no task refuses that
		m.publish(m.known(c.ID))
	})
	return claim, nil
}

// Live reports whether any of the review's lines are left to commit.
func (claim *Claim) Live() bool { return len(claim.c.shown()) > 0 && !claim.c.allRejected() }

// Offer returns the commit and the tree between which a task's work lies, as it was reviewed.
func (claim *Claim) Offer(ctx context.Context) (base, result string, err error) {
	tree, err := claim.c.reviewed(ctx)
	return claim.Desk.Base, cmp.Or(tree, claim.Desk.Head), err
}

// Dropped lists the review's files that have none of its lines left.
func (claim *Claim) Dropped() []string {
	return slices.DeleteFunc(claim.c.paths(), func(path string) bool { return claim.c.files[path].Live() })
}

// changedBy lists what is left of a task's files.
func (claim *Claim) changedBy(t *task.Task, dropped []string) []string {
	return slices.DeleteFunc(slices.Clone(t.Result.Changed), func(path string) bool {
		_, found := slices.BinarySearch(dropped, path)
		return found
	})
}

// Tests says how the review's own tests stand.
func (claim *Claim) Tests() ext.Evidence {
	return *cmp.Or(claim.m.evidenceOf(claim.c), &ext.Evidence{Text: evidence.NotTested})
}

// Landed is a commit, with how the tests went on it. It is empty for a review that ends without one.
type Landed struct {
	Commit, Branch string
	Tests          ext.Evidence
}

// Claims are reviews that are finished in one step: one in a checkout, or any number of tasks' in the order of their work.
type Claims []*Claim

// Last is the claim whose work comes last.
func (claims Claims) Last() *Claim { return claims[len(claims)-1] }

// Release ends the claims.
func (claims Claims) Release() {
	for _, claim := range claims {
		claim.Release()
	}
}

// Close takes the step that closes the reviews and their tasks, unless their files have changed since the claims.
// fill adds what moves in the plan's checkout, under the lock of that.
func (claims Claims) Close(ctx context.Context, p *journal.Plan, landed Landed, fill func() error) error {
	m, release := claims.Last().m, func() {}
	defer func() { release() }()
	defer p.Close()
	var closed []*change
	for _, claim := range claims {
		release()
		release = claim.Checkout.HoldLong()
		c, err := claim.conclude(ctx, p, landed)
		if err != nil {
			return err
		}
		closed = append(closed, c.closed())
	}
	if claims.Last().Source == reviews.Offer {
		release()
		release = p.Checkout.HoldLong()
	}
	if err := fill(); err != nil {
		return err
	}
	if err := m.take(ctx, p, closed...); err != nil {
		return err
	}
	claims.Release()
	m.background(ctx, "prune", m.Prune)
	return nil
}

// conclude adds the end of the review and its tasks to a plan. The caller holds the lock of the review's files.
func (claim *Claim) conclude(ctx context.Context, p *journal.Plan, landed Landed) (*change, error) {
	c, err := claim.m.follow(ctx, cmp.Or(claim.m.known(claim.ID), claim.c))
	if err != nil {
		return nil, err
	}
	if c.edition() != claim.c.edition() {
		return nil, ext.Errorf(ext.Conflict, "the review changed while it was being committed, so nothing was; look at it again")
	}
	shifts, err := claim.shifts(ctx, landed)
	if err != nil {
		return nil, err
	}
	p.Tasks = append(p.Tasks, shifts...)
	p.Closed = append(p.Closed, c.whole())
	if c.Source != reviews.Offer {
		p.Review, p.Epoch = c.ID, c.Epoch
		p.Staging, err = c.unstageRejected(ctx, p)
	}
	return c, err
}

// shifts close the claim's tasks.
func (claim *Claim) shifts(ctx context.Context, landed Landed) (shifts []task.Shift, err error) {
	// A commit of several tasks has nothing of one that was rejected whole.
	if claim.Source == reviews.Offer && !claim.Live() {
		landed = Landed{}
	}
	commit, left := landed.Commit, claim.Dropped()
	if commit == "" {
		landed.Tests = claim.Tests()
	}
	// A task that runs here is committing its own work.
	if t := claim.m.Board.Now().WorkedOnBy(claim.Session); t != nil && t.State == ext.TaskRunning && t.Run.Here && commit != "" {
		own := task.Shift{Task: t.ID, From: t.Standing(), To: t.Standing()}
		own.To.Commit, own.To.Branch = commit, landed.Branch
		own.To.Account = nil
		shifts = append(shifts, own)
	}
	for _, t := range claim.Tasks {
		to := t.Standing()
		to.State, to.Detail = ext.TaskDone, ""
		to.Commit, to.Branch = cmp.Or(commit, to.Commit), cmp.Or(landed.Branch, to.Branch)
		to.Kept = commit == ""
		if commit == "" && claim.c.allRejected() {
			to.State, to.Detail = ext.TaskDismissed, "All of it was rejected."
		}
		if to.State == ext.TaskDone {
			to.Account = &task.Account{
				Summary: review.Without(t.Result.Summary, left), Tests: landed.Tests.Text, TestState: landed.Tests.State,
				Changed: claim.changedBy(t, left),
			}
		}
		if claim.Source == reviews.Offer {
			if to.Reviewed, err = claim.c.keepReviewed(ctx, t); err != nil {
				return nil, err
			}
		}
		shifts = append(shifts, task.Shift{Task: t.ID, From: t.Standing(), To: to})
	}
	return shifts, nil
}
