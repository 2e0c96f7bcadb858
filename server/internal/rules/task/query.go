package task

import (
	"cmp"
	"math"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
)

// Select returns all the tasks that a query chooses, in the order to show them. It ignores the query's page.
func (s *Schedule) Select(query ext.TaskQuery) (chosen []*Task) {
	candidates := s.board.Tasks
	if query.Section == ext.SectionUpNext {
		candidates, query.Section = nil, ""
		for _, q := range s.board.Queues {
			lane := s.Lanes[q.ID]
			candidates = append(candidates, slices.DeleteFunc([]*Task{lane.Current, lane.Next}, func(t *Task) bool { return t == nil })...)
		}
	}
	words := strings.Fields(strings.ToLower(query.Search))
	for _, t := range candidates {
		if t.Closed() && t.Result.Finished < query.Since {
			continue
		}
		if (query.Section == "" || t.Section() == query.Section) &&
			(len(query.States) == 0 || t.Is(query.States...)) &&
			(query.Action == "" || t.Allows(query.Action)) &&
			(query.Goal == "" || cmp.Or(t.Goal, "-") == query.Goal) &&
			(query.Queue == "" || strings.EqualFold(t.Queue, query.Queue)) && t.mentions(words) {
			chosen = append(chosen, t)
		}
	}
	switch {
	case query.Section == ext.SectionHistory:
		slices.SortFunc(chosen, func(x, y *Task) int {
			return cmp.Or(cmp.Compare(y.Result.Finished, x.Result.Finished), y.Number-x.Number)
		})
	case query.Section == ext.SectionReview:
		slices.SortFunc(chosen, func(x, y *Task) int { return x.Run.Order - y.Run.Order })
	case query.Queue != "":
		slices.SortStableFunc(chosen, func(x, y *Task) int { return cmp.Compare(x.Position, y.Position) })
	}
	return chosen
}

func (t *Task) mentions(words []string) bool {
	if len(words) == 0 {
		return true
	}
	text := strings.ToLower(t.ID + " " + t.Prompt + " " + t.Result.Summary + " " + t.Result.Commit)
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

// Group returns the open tasks that a queue's or a goal's name stands for, in the order in which they began. It is
// false if the name is neither. A task's own id comes first, and then a queue's name.
func (b *Board) Group(name string) (members []*Task, found bool) {
	queue, goal := b.Queue(name), b.Goal(name)
	if _, missing := b.Find(name); missing == nil || queue == nil && goal == nil {
		return nil, false
	}
	for _, t := range b.Tasks {
		belongs := queue != nil && t.Queue == queue.ID || queue == nil && t.Goal == goal.ID
		if belongs && !t.Closed() && t.State != ext.TaskDraft {
			members = append(members, t)
		}
	}
	slices.SortStableFunc(members, func(x, y *Task) int {
		return cmp.Compare(cmp.Or(x.Run.Order, math.MaxInt), cmp.Or(y.Run.Order, math.MaxInt))
	})
	return members, true
}
