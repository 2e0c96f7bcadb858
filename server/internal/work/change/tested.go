package change

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/checkout"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/reviews"
	"lanehand/server/internal/work/evidence"
)

// A review never stores what its tests said. It stores the key of a result, and the mark that its lines had then.
// Whether that result still speaks for the review is worked out each time that it is shown.

// mark differs whenever the review's files, or the commit beneath a task's, would. Accepting a hunk does not move it,
// and neither does an ignored file. The files must have their blobs.
func (c *change) mark() string {
	sum := sha256.New()
	if c.Desk != nil {
		fmt.Fprintln(sum, c.Desk.Base)
	}
	for _, path := range c.paths() {
		if c.files[path].isIgnored() {
			continue
		}
		fmt.Fprintf(sum, "%q %s", path, c.files[path].Blob)
		for _, side := range c.files[path].Sides {
			fmt.Fprint(sum, side)
		}
		for i, mark := range c.files[path].Marks() {
			if mark.Verdict == ext.VerdictRejected {
				fmt.Fprint(sum, " ", i)
			}
		}
	}
	return fmt.Sprintf("%.12x", sum.Sum(nil))
}

// outOfDate is the text for a result that no longer speaks for its review.
const outOfDate = "out of date, as the code has changed since they ran"

// evidenceOf returns a review's result as it stands, or nil if it has none. It needs no files, and no lock.
func (m *Manager) evidenceOf(c *change) *ext.Evidence {
	if c == nil || c.Tested == nil {
		return nil
	}
	summary, known := m.Evidence.Summary(c.Tested.Key)
	current := known && c.Tested.Mark == c.Mark
	if tree := m.treeOf(c); tree != "" && c.Tested.Tree != "" && tree != c.Tested.Tree {
		current = false
	}
	if current || c.Tested.Key == evidence.NoTests {
		return &summary
	}
	return &ext.Evidence{State: ext.EvidenceOutOfDate, Text: outOfDate}
}

// treeOf is what the user's checkout held when we last looked, or "".
func (m *Manager) treeOf(c *change) string {
	return guarded(m, func() string { return cmp.Or(m.sights[c.Root], &sight{}).tree })
}

// EvidenceOf returns how the tests stand for a task in review, or nil if its own record says all that is known.
func (m *Manager) EvidenceOf(t *task.Task) *ext.Evidence {
	c := m.known(t.Review())
	if c == nil || c.Desk != nil && c.Desk.Offers != t.Run.Offers {
		return nil
	}
	if c.Tested != nil && c.Tested.Key != evidence.NoTests && c.Desk != nil && c.Desk.Head != t.Run.Head {
		return &ext.Evidence{State: ext.EvidenceOutOfDate, Text: outOfDate}
	}
	return m.evidenceOf(c)
}

// resultOf returns the whole of a review's result, if that still speaks for it.
func (m *Manager) resultOf(c *change) (result evidence.Result) {
	if summary := m.evidenceOf(c); summary != nil && summary.State != ext.EvidenceOutOfDate {
		result, _ = m.Evidence.Get(c.Tested.Key)
	}
	return result
}

// publishTested tells of the reviews that have a result, which now says more.
func (m *Manager) publishTested(key string) {
	for _, c := range m.all() {
		if c.Tested != nil && c.Tested.Key == key {
			m.publish(c)
		}
	}
}

// lookAtTree finds out whether the user's checkout still holds what a review's tests ran on.
func (m *Manager) lookAtTree(ctx context.Context, at *checkout.Checkout) {
	tested := slices.DeleteFunc(m.all(), func(c *change) bool {
		return c.Root != at.Root || c.Tested == nil || c.Tested.Tree == ""
	})
	if len(tested) == 0 {
		return
	}
	now, err := at.Repo(ctx).Uncommitted(ctx)
	if err != nil {
		return
	}
	var was string
	m.guard(func() { was, m.sightOf(at).tree = m.sightOf(at).tree, now.Tree })
	for _, c := range tested {
		if was != now.Tree {
			m.publish(m.known(c.ID))
		}
	}
}

// Attest gives a review in the user's checkout the result for its work as that was read.
// A result with no key says that tests are due, and have not run.
func (m *Manager) Attest(ctx context.Context, ref Ref, work Work, result evidence.Result) error {
	var at *checkout.Checkout
	err := m.amend(ctx, ref, func(draft *change) {
		tested := reviews.Tested{Key: result.Key, Mark: work.mark}
		if draft.Source != reviews.Offer {
			tested.Tree, at = result.Tree(), draft.at
			m.guard(func() { m.sightOf(at).tree = tested.Tree })
		}
		draft.Tested = &tested
		draft.annotate(testsCheck, nil)
		draft.annotate(flagsCheck, evidence.Weakened(work.Files))
	})
	if at != nil {
		m.lookAtTree(ctx, at)
	}
	m.publish(m.known(ref.ID))
	return err
}

// takeEvidence points a desk's draft at the result for the task's work, if that is what the desk holds.
func (m *Manager) takeEvidence(ctx context.Context, draft *change, t *task.Task) (err error) {
	if t.Run.Evidence == "" {
		return nil
	}
	tested := reviews.Tested{Key: t.Run.Evidence}
	if tree, err := draft.reviewed(ctx); tree == "" && err == nil {
		tested.Mark = markOnSaving
	}
	if strings.Contains(tested.Key, "..") {
		tested.Key, err = evidence.Key(ctx, draft.at.Repo(ctx), draft.Desk.Base, draft.Desk.Head, draft.beside())
	}
	draft.Tested = &tested
	return err
}

// markOnSaving stands for the mark that a draft will have, which is known once its files have their blobs.
const markOnSaving = "?"
