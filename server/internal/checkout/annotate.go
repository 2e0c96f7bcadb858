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
	draft.Checks = map[string][]string{}
	maps.Copy(draft.Checks, c.Checks)
	draft.Checks[kind] = findings
	return m.save(ctx, "review/annotate", draft)
}

func (c *change) checks() (all []string) {
	for _, kind := range slices.Sorted(maps.Keys(c.Checks)) {
		all = append(all, c.Checks[kind]...)
	}
	return all
}
