package task

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
)

// Errand is one run of a task on a worker, as the user's own daemon stores it before it hands the task over.
type Errand struct {
	// ID is unique, so that handing it over again does nothing.
	ID     string `json:"id"`
	Worker string `json:"worker"`
	// Instance is that of the worker's state, which must be the same after a dropped link.
	Instance string `json:"instance"`
	// Received is the worker's commit that Head was last made from.
	Received string `json:"received,omitzero"`
}

// Guest is what a worker knows of a task that it runs for another daemon.
type Guest struct {
	// Errand is the id of the latest, and Heard how many of the messages for that it has taken.
	Errand string `json:"errand"`
	Heard  int    `json:"heard,omitzero"`
	Brief  Brief  `json:"brief"`
	// Worker is this machine's name there, and Filters are those of git which decode files there, and cannot here.
	Worker  string   `json:"worker,omitzero"`
	Filters []string `json:"filters,omitzero"`
	// Received is true once that daemon has stored all that the errand has made.
	Received bool `json:"received,omitzero"`
}

// Blind words what tests on the worker go without, beside what its worktree lacks. It is "" for nothing, and for no guest.
func (g *Guest) Blind(lacks []string) string {
	if g == nil {
		return ""
	}
	for _, filter := range g.Filters {
		lacks = append(slices.Clip(lacks), "git's filter "+filter)
	}
	if len(lacks) == 0 {
		return ""
	}
	return fmt.Sprintf("the worker %s lacks %s", g.Worker, strings.Join(lacks, " and "))
}

// Placed has notes say which machine they speak of, if that is a worker.
func (g *Guest) Placed(notes []string) (placed []string) {
	if g == nil {
		return notes
	}
	for _, note := range notes {
		placed = append(placed, "On the worker "+g.Worker+": "+note)
	}
	return placed
}

// Brief is what a task's first prompt says of the board.
type Brief struct {
	ID      string    `json:"id"`
	Goal    *Goal     `json:"goal,omitzero"`
	Earlier []Earlier `json:"earlier,omitzero"`
}

// Earlier is a task that another comes after.
type Earlier struct {
	Title   string `json:"title"`
	Summary string `json:"summary"`
}

// Handed has a worker's copy of a task run again, whatever became of its last errand.
type Handed struct{}

func (Handed) apply(t *Task) error {
	if t.State == ext.TaskRunning {
		return ext.Errorf(ext.Conflict, "%s is still running", t.ID)
	}
	t.sendBack()
	return nil
}

// AtRest reports whether a worker has done all that it will for a task's errand.
func (t *Task) AtRest() bool {
	return t.State != ext.TaskRunning && (t.State != ext.TaskQueued || !t.Wanted)
}

// TakeProgress copies how far the exchange with the agent has come, which travels with an errand both ways.
func (r *Run) TakeProgress(from Run) {
	r.Briefed, r.Messages, r.Conflicts = from.Briefed, from.Messages, from.Conflicts
	r.Reported, r.Asked, r.Blocked = from.Reported, from.Asked, from.Blocked
	r.Plan, r.Waived, r.Advised = from.Plan, from.Waived, from.Advised
}

// WorkerOf names the worker that a task runs on or would, or is "" for this machine.
func (b *Board) WorkerOf(t *Task) string {
	if t.Run.Errand != nil {
		return t.Run.Errand.Worker
	}
	if q := b.Queue(t.Queue); q != nil {
		return q.Worker
	}
	return ""
}

// RunningOn counts the running tasks of each worker, and under "" those of this machine.
func (b *Board) RunningOn() map[string]int {
	running := map[string]int{}
	for _, t := range b.Tasks {
		if t.State == ext.TaskRunning {
			running[b.WorkerOf(t)]++
		}
	}
	return running
}

// Errands lists the ids of those under way.
func (b *Board) Errands() (ids []string) {
	for _, t := range b.Tasks {
		if t.Run.Errand != nil {
			ids = append(ids, t.Run.Errand.ID)
		}
	}
	return ids
}

// full says why no more may run on a worker, or on this machine for "", when so many do. It is "" if one may.
func (l Limits) full(worker string, running int) string {
	switch slots := l.Slots[worker]; {
	case worker == "" && running >= l.Running:
		return fmt.Sprintf("the limit of %d running tasks is reached", l.Running)
	case slots > 0 && running >= slots:
		return fmt.Sprintf("the worker %s has no free slot, of its %d", worker, slots)
	}
	return ""
}

// machines returns this one, as "", and the workers that offer slots, with those that have the most free first.
func (l Limits) machines(running map[string]int) (names []string) {
	names = []string{""}
	for _, name := range slices.Sorted(maps.Keys(l.Slots)) {
		if l.Slots[name] > 0 {
			names = append(names, name)
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return l.room(b) - running[b] - l.room(a) + running[a] })
	return names
}

// room is how many tasks the Manager may run on a machine.
func (l Limits) room(worker string) int {
	if worker == "" {
		return l.Running
	}
	return l.Slots[worker]
}
