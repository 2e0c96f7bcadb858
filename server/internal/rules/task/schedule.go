package task

import (
	"cmp"
	"fmt"
	"slices"

	ext "lanehand/protocol-ext"
)

// Limits bound the work under way.
type Limits struct {
	// Running is for this machine, and Slots for each worker that has a limit.
	Running, InReview int
	Slots             map[string]int
}

// Schedule is what every queue would do now.
type Schedule struct {
	// Start are the tasks to start, within the limits.
	Start []*Task
	// Lanes are by queue.
	Lanes map[string]Lane

	board *Board
	// stuck remembers, for each task looked at, whether only the user can bring it to review.
	stuck map[string]bool
}

// Lane is one queue's part of a schedule.
type Lane struct {
	Tasks []*Task
	// Current runs or waits for an answer, and Next is the first that could follow it. Either may be nil.
	Current, Next *Task
	// Hold says why Next does not start, and NeedsUser whether it takes the user to change that.
	Hold      string
	NeedsUser bool
}

// Schedule works out what may start. A queue runs its tasks in order, and passes over those whose dependencies are not met.
func (b *Board) Schedule(limits Limits) *Schedule {
	s := &Schedule{Lanes: map[string]Lane{}, board: b, stuck: map[string]bool{}}
	lanes, running, inReview := b.Lanes(), 0, 0
	var contenders []*Task
	runningOn := map[string]int{}
	for _, q := range b.Queues {
		lane := Lane{Tasks: lanes[q.ID]}
		for _, t := range lane.Tasks {
			switch {
			case t.State == ext.TaskRunning, t.Run.Due:
				lane.Current = t
				running++
				runningOn[b.WorkerOf(t)]++
			case t.State == ext.TaskWaiting:
				lane.Current = cmp.Or(lane.Current, t)
			case t.State == ext.TaskReview:
				inReview++
			case t.State == ext.TaskQueued && (lane.Next == nil || t.Wanted && !lane.Next.Wanted) && b.Obstacle(t) == "":
				lane.Next = t
			}
		}
		lane.Hold, lane.NeedsUser = hold(q, lane)
		if s.Lanes[q.ID] = lane; lane.Next != nil && lane.Hold == "" {
			contenders = append(contenders, lane.Next)
		}
	}
	slices.SortStableFunc(contenders, func(x, y *Task) int {
		return cmp.Or(rank(y.Wanted)-rank(x.Wanted), y.Options.Priority-x.Options.Priority, x.Number-y.Number)
	})
	for _, t := range contenders {
		worker := b.WorkerOf(t)
		full := limits.full(worker, runningOn[worker])
		switch lane := s.Lanes[t.Queue]; {
		// Those that run will need review too.
		case inReview+running >= limits.InReview && !t.Wanted:
			lane.Hold, lane.NeedsUser = fmt.Sprintf("the limit of %d tasks awaiting review is reached", limits.InReview), running == 0
			s.Lanes[t.Queue] = lane
		case full != "":
			lane.Hold = full
			s.Lanes[t.Queue] = lane
		default:
			s.Start, running = append(s.Start, t), running+1
			runningOn[worker]++
		}
	}
	return s
}

func hold(q *Queue, lane Lane) (why string, needsUser bool) {
	wanted := lane.Next != nil && lane.Next.Wanted
	switch current := lane.Current; {
	case q.Paused && !wanted:
		return cmp.Or(q.Why, "the queue is paused"), q.Resumes == 0
	case q.Manual && !wanted:
		return "the queue waits for a manual start", true
	case current != nil && current.Run.Due:
		return current.ID + " is being committed", false
	case current != nil && current.State == ext.TaskRunning:
		return current.ID + " is running", false
	case current != nil && !wanted:
		return current.ID + " waits for an answer", true
	default:
		return "", false
	}
}

func rank(b bool) int {
	if b {
		return 1
	}
	return 0
}

// Obstacle says why a task cannot start, whatever its queue does, or is "".
func (b *Board) Obstacle(t *Task) string {
	if t.Goal != "" && !t.Wanted {
		if goal := b.Goal(t.Goal); goal != nil && goal.Later {
			return fmt.Sprintf("its goal %s is set aside", goal.ID)
		}
	}
	if unmet := b.unmet(t); len(unmet) > 0 {
		worst := cmp.Or(find(unmet, func(d *Task) bool { return d.Is(ext.TaskFailed, ext.TaskDismissed) }), unmet[0])
		if worst.Idle() {
			return fmt.Sprintf("it comes after %s, which changed nothing and waits for you", worst.ID)
		}
		if worst.State == ext.TaskReview && !worst.Run.Due {
			return fmt.Sprintf("it works in your checkout, so %s must be committed first", worst.ID)
		}
		return fmt.Sprintf("it comes after %s, which is %s", worst.ID, states[worst.State])
	}
	return ""
}

// unmet lists the dependencies that have not reached review. One that went back for rework holds up only tasks that have not begun.
func (b *Board) unmet(t *Task) (unmet []*Task) {
	for _, id := range t.After {
		d, q := b.Task(id), b.Queue(t.Queue)
		outOfReach := q != nil && q.Here && !d.Run.Here
		if t.Run.Order == 0 && d.State != ext.TaskDone && (d.State != ext.TaskReview || d.Run.Due || d.Idle() || outOfReach) {
			unmet = append(unmet, d)
		}
	}
	return unmet
}

var states = map[ext.TaskState]string{
	ext.TaskDraft: "a draft", ext.TaskReady: "ready but in no queue", ext.TaskQueued: "queued", ext.TaskRunning: "running",
	ext.TaskWaiting: "waiting for an answer", ext.TaskFailed: "failed", ext.TaskDismissed: "dismissed",
	ext.TaskReview: "being committed",
}

// Why explains the wait of a queued task.
func (s *Schedule) Why(t *Task) string {
	lane := s.Lanes[t.Queue]
	if why := cmp.Or(s.board.Obstacle(t), lane.Hold); why != "" || lane.Next == t || lane.Next == nil {
		return why
	}
	return lane.Next.ID + " comes first"
}

// Stuck reports whether a task cannot reach review unless the user does something. placed says whether the Manager takes ready tasks.
func (s *Schedule) Stuck(t *Task, placed func(*Task) bool) bool {
	stuck, known := s.stuck[t.ID]
	if known {
		return stuck
	}
	switch unmet := s.board.unmet(t); {
	case t.Is(ext.TaskRunning, ext.TaskReview, ext.TaskDone):
	case t.State != ext.TaskQueued && (t.State != ext.TaskReady || !placed(t)):
		stuck = true
	case len(unmet) > 0:
		stuck = slices.ContainsFunc(unmet, func(d *Task) bool {
			return d.State == ext.TaskReview && !d.Run.Due || s.Stuck(d, placed)
		})
	default:
		stuck = s.board.Obstacle(t) != "" || s.Lanes[t.Queue].NeedsUser
	}
	s.stuck[t.ID] = stuck
	return stuck
}
