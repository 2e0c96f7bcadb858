package task

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	ext "lanehand/protocol-ext"
)

// Board is all tasks, goals and queues. An item on it is never changed, only replaced, so a board can be shared.
type Board struct {
	// Tasks are oldest first, as are Goals and Queues. None is ever removed, so a task's Number is its place.
	Tasks  []*Task
	Goals  []*Goal
	Queues []*Queue
	// Skipped counts the ids that a database before this one gave out.
	Skipped int
}

// Clone returns a board that can be changed without changing this one.
func (b *Board) Clone() *Board {
	return &Board{Tasks: slices.Clone(b.Tasks), Goals: slices.Clone(b.Goals), Queues: slices.Clone(b.Queues), Skipped: b.Skipped}
}

// NewID is the id of the next task, with its number.
func (b *Board) NewID() (id string, number int) {
	return "T" + strconv.Itoa(b.Skipped+len(b.Tasks)+1), len(b.Tasks) + 1
}

// Put replaces a task, or adds the next one.
func (b *Board) Put(t *Task) {
	if t.Number > len(b.Tasks) {
		b.Tasks = append(b.Tasks, nil)
	}
	b.Tasks[t.Number-1] = t
}

// Task finds a task by its exact id, or returns nil.
func (b *Board) Task(id string) *Task {
	number, _ := strconv.Atoi(strings.TrimPrefix(id, "T"))
	if number -= b.Skipped; number > 0 && number <= len(b.Tasks) && b.Tasks[number-1].ID == id {
		return b.Tasks[number-1]
	}
	return nil
}

// Find finds a task by an id that the user typed.
func (b *Board) Find(id string) (*Task, error) {
	if t := b.Task(strings.ToUpper(id)); t != nil {
		return t, nil
	}
	return nil, ext.Errorf(ext.NotFound, "there is no task %q; `lanehand task list` shows those there are", id)
}

// Goal finds a goal by its id or its title, or returns nil.
func (b *Board) Goal(name string) *Goal {
	return cmp.Or(
		find(b.Goals, func(g *Goal) bool { return strings.EqualFold(g.ID, name) }),
		find(b.Goals, func(g *Goal) bool { return strings.EqualFold(g.Title, name) }))
}

// Queue finds a queue, or returns nil.
func (b *Board) Queue(name string) *Queue {
	return find(b.Queues, func(q *Queue) bool { return strings.EqualFold(q.ID, name) })
}

func find[T any](items []*T, wanted func(*T) bool) *T {
	if at := slices.IndexFunc(items, wanted); at >= 0 {
		return items[at]
	}
	return nil
}

// Lanes has the open tasks of each queue, in its order.
func (b *Board) Lanes() map[string][]*Task {
	lanes := map[string][]*Task{}
	for _, t := range b.Tasks {
		if t.Queue != "" && !t.Closed() {
			lanes[t.Queue] = append(lanes[t.Queue], t)
		}
	}
	for lane := range maps.Values(lanes) {
		slices.SortStableFunc(lane, func(x, y *Task) int { return cmp.Compare(x.Position, y.Position) })
	}
	return lanes
}

// CheckAfter refuses dependencies that are unknown or would make a cycle, and returns their exact ids.
func (b *Board) CheckAfter(id string, after []string) (exact []string, err error) {
	cleared := map[string]bool{}
	var pathTo func(from string) []string
	pathTo = func(from string) []string {
		if from == id {
			return []string{id}
		}
		if cleared[from] {
			return nil
		}
		cleared[from] = true
		for _, next := range b.Task(from).After {
			if path := pathTo(next); path != nil {
				return append(path, from)
			}
		}
		return nil
	}
	for _, name := range after {
		dependency, err := b.Find(name)
		if err != nil {
			return nil, err
		}
		// Nothing depends on a task that is being created.
		if b.Task(id) != nil {
			if path := pathTo(dependency.ID); path != nil {
				slices.Reverse(path)
				return nil, ext.Errorf(ext.Invalid, "that would make a cycle: %s comes after %s", id, strings.Join(path, ", which comes after "))
			}
		}
		if !slices.Contains(exact, dependency.ID) {
			exact = append(exact, dependency.ID)
		}
	}
	return exact, nil
}

// Under lists the unlanded changes that a task stands on, in the order to apply them: its dependencies, the tasks that
// ran before it in its queue, and all that those stand on.
func (b *Board) Under(t *Task) []*Task {
	var under []*Task
	seen := map[string]bool{t.ID: true}
	var visit func(ids []string)
	visit = func(ids []string) {
		for _, id := range ids {
			other := b.Task(id)
			if seen[id] || other.Closed() || t.Run.Order > 0 && other.Run.Order > t.Run.Order {
				continue
			}
			seen[id] = true
			visit(other.After)
			visit(other.Run.Stack)
			if other.HasChange() {
				under = append(under, other)
			}
		}
	}
	visit(t.After)
	// A task that has begun keeps the stack that it began on, so that none comes to stand on a later one.
	if visit(t.Run.Stack); t.Run.Order == 0 {
		for _, earlier := range b.Tasks {
			if earlier.Queue == t.Queue && earlier.State == ext.TaskReview && earlier.Origin.Ref == t.Origin.Ref && !earlier.Run.Here {
				visit([]string{earlier.ID})
			}
		}
	}
	slices.SortFunc(under, func(x, y *Task) int { return x.Run.Order - y.Run.Order })
	return under
}

// Needs reports whether a task depends on another, directly or through the tasks that its dependencies stand on.
func (b *Board) Needs(t, other *Task) bool {
	return slices.Contains(b.Under(&Task{ID: t.ID, After: t.After, Run: Run{Order: len(b.Tasks) + t.Run.Order}}), other)
}

// Over lists the tasks in review that stand on any of some, in the order to restack them.
func (b *Board) Over(ids ...string) (over []*Task) {
	for _, t := range b.Tasks {
		if t.State == ext.TaskReview && slices.ContainsFunc(ids, func(id string) bool { return slices.Contains(t.Run.Stack, id) }) {
			over = append(over, t)
		}
	}
	slices.SortFunc(over, func(x, y *Task) int { return x.Run.Order - y.Run.Order })
	return over
}

// Holding lists the tasks whose lines a review holds or has held, oldest first.
func (b *Board) Holding(review string) (tasks []*Task) {
	if t := b.Task(review); t != nil {
		return []*Task{t}
	}
	for _, t := range b.Tasks {
		if t.Review() == review {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

// WorkedOnBy returns the open task that a session last worked on, or nil.
func (b *Board) WorkedOnBy(session string) (last *Task) {
	for _, t := range b.Tasks {
		if t.Run.Session != session || session == "" || t.Closed() {
			continue
		}
		if t.State == ext.TaskRunning {
			return t
		}
		if last == nil || t.Run.Order > last.Run.Order {
			last = t
		}
	}
	return last
}

// Dismissed lists the dismissed tasks whose changes a task's base holds.
func (b *Board) Dismissed(t *Task) []string {
	return slices.DeleteFunc(slices.Clone(t.Run.Stack), func(id string) bool { return b.Task(id).State != ext.TaskDismissed })
}

// ComesFirst refuses to land tasks ahead of one that they were built and tested on.
func (b *Board) ComesFirst(together ...string) error {
	for _, id := range together {
		under := slices.DeleteFunc(IDs(b.Under(b.Task(id))), func(id string) bool { return slices.Contains(together, id) })
		if len(under) > 0 {
			return ext.Errorf(ext.Conflict, "%s builds on %s, which must be committed or dismissed first", id, strings.Join(under, ", "))
		}
	}
	return nil
}

// IDs names tasks.
func IDs(tasks []*Task) (ids []string) {
	for _, t := range tasks {
		ids = append(ids, t.ID)
	}
	return ids
}
