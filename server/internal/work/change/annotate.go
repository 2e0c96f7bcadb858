package change

import (
	"context"
	"maps"
	"slices"
)

// Annotate gives a review what one kind of check has found, in place of what that kind found before.
func (m *Manager) Annotate(ctx context.Context, ref Ref, kind string, findings []string) error {
	return m.amend(ctx, ref, func(draft *change) { draft.annotate(kind, findings) })
}

// Summarize replaces the summaries that a review's turns have left.
func (m *Manager) Summarize(ctx context.Context, ref Ref, summaries []string) error {
	return m.amend(ctx, ref, func(draft *change) { draft.Summaries = summaries })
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
	c.Checks = checks
}

func (c *change) checks() (all []string) {
	for _, kind := range slices.Sorted(maps.Keys(c.Checks)) {
		all = append(all, c.Checks[kind]...)
	}
	return all
}
