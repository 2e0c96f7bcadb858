package change

import (
	"maps"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/store"
)

// The reviewer may go on editing a task's files after it has gone back to its agent, which does not see those edits.
// They are merged into what the agent offers next.

// overlapCheck names the files in which the reviewer's lines have taken the place of the agent's.
const overlapCheck = "overlap"

// isReworked reports whether a review is that of a task which has gone back to its agent.
func (m *Manager) isReworked(c *change) bool {
	t := m.Board.Now().Task(c.ID)
	return c.Desk != nil && !t.Closed() && !onDesk(t)
}

func (c *change) noteMeanwhile(path string, was review.Content) {
	if _, noted := c.Desk.Meanwhile[store.Name(path)]; noted {
		return
	}
	edited := map[store.Name][]byte{store.Name(path): []byte(was.Data)}
	maps.Copy(edited, c.Desk.Meanwhile)
	c.setMeanwhile(edited)
}

// setMeanwhile copies the Desk, which a draft shares with its review.
func (c *change) setMeanwhile(edited map[store.Name][]byte) {
	desk := *c.Desk
	desk.Meanwhile = edited
	c.Desk = &desk
}

// mergeMeanwhile adds those edits to the files that the agent now offers.
func (c *change) mergeMeanwhile(offered map[string]review.Content) {
	var overlaps []string
	for _, path := range c.paths() {
		data, edited := c.Desk.Meanwhile[store.Name(path)]
		if !edited {
			continue
		}
		yours := c.files[path].Current()
		merged, clean := review.Merge(review.Content{Mode: yours.Mode, Data: string(data)}, yours, offered[path])
		offered[path] = merged
		if !clean {
			overlaps = append(overlaps, "You and the agent changed the same lines of "+ext.PathText(path)+" in this round. Yours were kept.")
		}
	}
	c.annotate(overlapCheck, overlaps)
	c.setMeanwhile(nil)
}
