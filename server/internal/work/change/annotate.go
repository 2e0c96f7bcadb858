package change

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/reviews"
	"lanehand/server/internal/work/evidence"
)

// The kinds of check that a review keeps as text.
const (
	// actionCheck says whether an editor action met its goal.
	actionCheck = "action"
	// testsCheck says that no tests ran. Results are in evidence.
	testsCheck = "tests"
	flagsCheck = "weakened"
	// leftOutCheck has what else the user should know of a task's change.
	leftOutCheck = "left out"
)

// Checked tells a review whether its action has met its goal. That holds until its lines change.
func (m *Manager) Checked(ctx context.Context, ref Ref, verdict string) error {
	return m.amend(ctx, ref, func(draft *change) {
		draft.annotate(actionCheck, []string{verdict})
		draft.Checked = draft.Mark
	})
}

// Present gives the review of tasks in the user's checkout their reports, in place of their turns' last words, and the
// findings of a second agent.
func (m *Manager) Present(ctx context.Context, t *task.Task, summaries []string) error {
	return m.amend(ctx, RefOf(t), func(draft *change) {
		if len(summaries) > 0 {
			draft.Summaries = summaries
		}
		if draft.Tested == nil {
			draft.annotate(testsCheck, []string{"Tests: " + evidence.NotTested})
			draft.annotate(flagsCheck, t.Result.Flags)
		}
		draft.advise(t.Run.Findings)
	})
}

// amend changes what is said about a review that has files.
func (m *Manager) amend(ctx context.Context, ref Ref, amend func(draft *change)) error {
	return m.withStale(ctx, ref, func(c *change) error {
		if len(c.files) == 0 {
			return nil
		}
		draft := c.draft()
		amend(draft)
		return m.save(ctx, "review/annotate", draft)
	})
}

func (c *change) annotate(kind string, findings []string) {
	checks := map[string][]string{}
	maps.Copy(checks, c.Checks)
	checks[kind] = findings
	if len(findings) == 0 {
		delete(checks, kind)
	}
	c.Checks = checks
}

// advise puts a second agent's findings on the lines that they are about, in place of any earlier ones.
func (c *change) advise(findings []task.Finding) {
	c.Comments = slices.DeleteFunc(c.Comments, func(note reviews.Comment) bool { return note.By != "" })
	for _, finding := range findings {
		c.LastComment++
		note := reviews.Comment{ID: "C" + strconv.Itoa(c.LastComment), Text: finding.Text, By: finding.By, Round: max(c.Hunks.Round, 1)}
		if c.anchorToLines(&note, ext.NewComment{Path: finding.Path, Line: finding.Line}) != nil {
			note.Text = fmt.Sprintf("%s:%d: %s", finding.Path, finding.Line, finding.Text)
		}
		c.Comments = append(c.Comments, note)
	}
}

// checks words all that Lanehand has found itself. What was found of other lines than the review has now is withdrawn.
func (c *change) checks(tests *ext.Evidence, result evidence.Result) (all []string) {
	if tests != nil {
		all = append([]string{strings.TrimSpace("Tests: " + tests.Text + "\n" + result.Output())}, result.OnNewTests()...)
	}
	for _, kind := range slices.Sorted(maps.Keys(c.Checks)) {
		found := c.Checks[kind]
		if kind == actionCheck && c.Checked != c.Mark {
			found = []string{"Not checked: the code has changed since the agent's work was checked."}
		}
		all = append(all, found...)
	}
	return all
}
