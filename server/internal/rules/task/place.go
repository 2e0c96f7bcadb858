package task

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	ext "lanehand/protocol-ext"
)

// Placement puts a ready task into one of the Manager's queues, where it starts at once.
type Placement struct {
	Task *Task
	// Queue runs on Worker, which is "" for this machine.
	Queue, Worker string
	// On are the tasks in review that change the same files. It stands on them, so that they cannot conflict.
	On     []string
	Reason string
}

// Placing is what the scheduler would do now.
type Placing struct {
	Placements []Placement
	// Waits says why each other ready task stays as it is.
	Waits map[string]string
}

// Overlap returns a file that two tasks are both likely to change, or "".
type Overlap func(a, b *Task) string

// Place chooses the ready tasks to run now: by priority, and then longest chain first. It places a task only when it can
// start, so that no choice is made before it has to be, and never in a queue of the user's. held says why a task must wait
// for something other than the board.
func (b *Board) Place(limits Limits, overlap Overlap, held func(*Task) string) Placing {
	placing, schedule := Placing{Waits: map[string]string{}}, b.Schedule(limits)
	var ready, active, inReview []*Task
	for _, t := range b.Tasks {
		switch {
		case t.State == ext.TaskReady:
			ready = append(ready, t)
		case t.State == ext.TaskReview:
			inReview = append(inReview, t)
		case t.Is(ext.TaskRunning, ext.TaskWaiting), t.State == ext.TaskQueued && (t.Run.Order > 0 || slices.Contains(schedule.Start, t)):
			active = append(active, t)
		}
	}
	running, runningOn := 0, map[string]int{}
	for _, t := range active {
		if t.State != ext.TaskWaiting {
			running++
			runningOn[b.WorkerOf(t)]++
		}
	}
	chains := b.chains()
	slices.SortStableFunc(ready, func(x, y *Task) int {
		return cmp.Or(y.Options.Priority-x.Options.Priority, chains[y.ID]-chains[x.ID])
	})
	free, workers, room := b.freeQueues(schedule, limits, runningOn)
	var chosen []*Task
	for _, t := range ready {
		why := cmp.Or(b.Obstacle(t), held(t))
		switch {
		case why != "":
		case len(inReview)+running >= limits.InReview:
			why = fmt.Sprintf("the limit of %d tasks awaiting review is reached", limits.InReview)
		case len(chosen) >= room:
			why = limits.full("", limits.Running)
			if len(limits.machines(runningOn)) > 1 {
				why += ", and no worker has a free slot"
			}
		case len(chosen) == len(free):
			why = "the Manager's queues are all paused or waiting for you"
		default:
			if other := find(active, func(other *Task) bool { return overlap(t, other) != "" }); other != nil {
				why = fmt.Sprintf("it follows %s, as both change %s", other.ID, overlap(t, other))
			}
		}
		if placing.Waits[t.ID] = why; why == "" {
			chosen, active, running = append(chosen, t), append(active, t), running+1
		}
	}
	placing.Placements = b.assign(chosen, free, inReview, overlap, chains)
	for i, p := range placing.Placements {
		placing.Placements[i].Worker = workers[p.Queue]
	}
	return placing
}

// chains has, for each open task, the length of the longest line of open tasks that starts with it.
func (b *Board) chains() map[string]int {
	dependents, lengths := map[string][]string{}, map[string]int{}
	for _, t := range b.Tasks {
		for _, id := range t.After {
			if !t.Closed() {
				dependents[id] = append(dependents[id], t.ID)
			}
		}
	}
	var length func(id string) int
	length = func(id string) int {
		if lengths[id] == 0 {
			longest := 0
			for _, dependent := range dependents[id] {
				longest = max(longest, length(dependent))
			}
			lengths[id] = longest + 1
		}
		return lengths[id]
	}
	for _, t := range b.Tasks {
		length(t.ID)
	}
	return lengths
}

// freeQueues names the Manager's queues that would start a task at once, in an order that spreads tasks over the
// machines. It also returns the worker of each, and how many more tasks the machines have room for.
func (b *Board) freeQueues(schedule *Schedule, limits Limits, running map[string]int) (free []string, workers map[string]string, room int) {
	workers = map[string]string{}
	var lists [][]string
	for _, worker := range limits.machines(running) {
		left := max(limits.room(worker)-running[worker], 0)
		room += left
		list := b.freeQueuesOn(worker, schedule, limits.room(worker))
		// One machine alone needs no cut, so that a task can have any queue that it prefers.
		if len(limits.machines(running)) > 1 {
			list = list[:min(left, len(list))]
		}
		for _, name := range list {
			workers[name] = worker
		}
		lists = append(lists, list)
	}
	for i := 0; len(free) < len(workers); i++ {
		for _, list := range lists {
			if i < len(list) {
				free = append(free, list[i])
			}
		}
	}
	return free, workers, room
}

// freeQueuesOn names those of one machine, and last those that the Manager could still create there.
// It has twice as many as may run, since a question holds one.
func (b *Board) freeQueuesOn(worker string, schedule *Schedule, room int) (free []string) {
	own := 0
	for _, q := range b.Queues {
		lane := schedule.Lanes[q.ID]
		if !q.Managed || q.Worker != worker {
			continue
		}
		// A usage limit or a fault holds for all of them, as they have one agent.
		if own++; q.Paused && q.Why != "" {
			return nil
		}
		if !q.Paused && !q.Manual && !q.Here && lane.Current == nil && lane.Next == nil {
			free = append(free, q.ID)
		}
	}
	prefix := "manager-"
	if worker != "" {
		prefix += worker + "-"
	}
	for number := 1; own < 2*room; number++ {
		if name := prefix + strconv.Itoa(number); b.Queue(name) == nil {
			free, own = append(free, name), own+1
		}
	}
	return free
}

// assign gives each task the queue of the latest work that it collides with or depends on, where that is free.
func (b *Board) assign(chosen []*Task, free []string, inReview []*Task, overlap Overlap, chains map[string]int) []Placement {
	slices.SortFunc(inReview, func(x, y *Task) int { return y.Run.Order - x.Run.Order })
	placements := make([]Placement, len(chosen))
	prefer := func(p *Placement, other *Task, reason string) {
		if at := slices.Index(free, other.Queue); at >= 0 && p.Queue == "" {
			p.Queue, p.Reason, free = other.Queue, reason, slices.Delete(free, at, at+1)
		}
	}
	for i, t := range chosen {
		placements[i].Task = t
		for _, other := range inReview {
			if file := overlap(t, other); file != "" && other.Origin.Ref == t.Origin.Ref && !other.Run.Here {
				placements[i].On = append(placements[i].On, other.ID)
				prefer(&placements[i], other, fmt.Sprintf("it shares a queue with %s, as both change %s", other.ID, file))
			}
		}
	}
	for i, t := range chosen {
		for _, other := range inReview {
			if slices.Contains(t.After, other.ID) {
				prefer(&placements[i], other, "it builds on "+other.ID+", which ran there")
			}
		}
	}
	for i, t := range chosen {
		p := &placements[i]
		if p.Queue == "" {
			p.Queue, p.Reason, free = free[0], "it shares no file with the tasks that are running", free[1:]
			if len(p.On) > 0 {
				p.Reason = "it starts on top of " + strings.Join(p.On, ", ") + ", which changed the same files"
			}
		}
		if t.Options.Priority != 0 {
			p.Reason += fmt.Sprintf("; its priority is %d", t.Options.Priority)
		}
		if chains[t.ID] > 1 {
			p.Reason += fmt.Sprintf("; it heads a chain of %d tasks", chains[t.ID])
		}
	}
	return placements
}
