package checkout

import (
	"context"
	"maps"
	"slices"
)

// Annotate gives a review what one kind of check has found, in place of what that kind found before.
func (m *Manager) Annotate(ctx context.Context, id, kind string, findings []string) error {
	defer m.lock()()
	c, err := m.find(ctx, id)
	if err != nil || c == nil || len(c.files) == 0 || slices.Equal(c.Checks[kind], findings) {
		return err
	}
	draft := c.draft()
	draft.annotate(kind, findings)
	return m.save(ctx, "review/annotate", draft)
}

// Summarize replaces the summaries that a review's turns have left, if there are any to take their place.
func (m *Manager) Summarize(ctx context.Context, id string, summaries []string) error {
	defer m.lock()()
	c, err := m.find(ctx, id)
	if err != nil || c == nil || len(c.files) == 0 || len(summaries) == 0 {
		return err
	}
	draft := c.draft()
	draft.Summaries = summaries
	return m.save(ctx, "review/summarize", draft)
}

func (c *change) annotate(kind string, findings []string) {
	checks := map[string][]string{}
	maps.Copy(checks, c.Checks)
	checks[kind], c.Checks = findings, checks
}

func (c *change) checks() (all []string) {
	for _, kind := range slices.Sorted(maps.Keys(c.Checks)) {
		all = append(all, c.Checks[kind]...)
	}
	return all
}
