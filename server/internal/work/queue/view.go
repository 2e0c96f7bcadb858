package queue

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/rules/task"
)

// look is the board at one moment, to be described without the lock.
type look struct {
	m     *Manager
	board *task.Board
	// changed closes with the next board, and heard with the next word from the Manager.
	changed, heard <-chan struct{}
	schedule       func() *task.Schedule
	questions      func() []ext.Question
	doing          map[string]string
	waits          map[string]Wait
	// explained is false until the Manager has looked at this board.
	explained bool
}

func (m *Manager) look() *look {
	m.mu.Lock()
	defer m.mu.Unlock()
	board, changed := m.Board.Watch()
	limits := m.limits
	l := &look{m: m, board: board, changed: changed, heard: m.heard, doing: map[string]string{}, waits: m.waits}
	l.explained = m.explained == board
	l.schedule = sync.OnceValue(func() *task.Schedule { return board.Schedule(limits) })
	l.questions = sync.OnceValue(m.Questions.List)
	for id, r := range m.runners {
		l.doing[id] = r.doing
	}
	return l
}

func (l *look) task(id string) ext.Task { return l.view(l.board.Task(id)) }

func (l *look) view(t *task.Task) ext.Task {
	view := ext.Task{
		ID: t.ID, Title: t.Title(), State: t.State, Detail: t.Detail, Goal: t.Goal, Queue: t.Queue, After: t.After,
		Session: t.Run.Session, Incoming: t.Section() == ext.SectionIncoming, Actions: t.Actions(),
	}
	chosen := l.board.Chosen(t)
	view.Branch, view.Chosen = cmp.Or(t.Origin.Branch(), chosen), chosen != ""
	if t.Closed() {
		view.Branch = cmp.Or(t.Result.Branch, view.Branch)
	}
	if t.Run.Order > 0 || t.Closed() {
		view.Result = &t.Result
	}
	// The tests of a task in review are those of its review, which the user may have changed.
	if t.State == ext.TaskReview {
		if tests := l.m.Changes.EvidenceOf(t); tests != nil {
			view.Result = new(t.Result)
			view.Result.Tests, view.Result.TestState = tests.Text, tests.State
		}
	}
	switch t.State {
	case ext.TaskQueued:
		view.Detail, view.Blocked = l.schedule().Why(t), l.stuck(t)
	case ext.TaskReady:
		view.Detail = l.waits[t.ID].Why
		if l.waits == nil && l.explained {
			view.Detail = "the Manager is off"
		}
	case ext.TaskRunning:
		view.Detail = l.doing[t.ID]
		if s, err := l.m.Sessions.Get(t.Run.Session); err == nil {
			view.Servers = s.Servers()
		}
		for _, server := range view.Servers {
			view.Detail = strings.TrimPrefix(view.Detail+"; serving "+server.URL, "; ")
		}
		for _, q := range l.questions() {
			if q.Task == t.ID {
				view.Detail = q.ID + " waits for your answer: " + q.Text
			}
		}
	case ext.TaskWaiting:
		view.Detail = t.Run.Question.Text
	}
	if t.Landing != "" {
		view.Detail = t.Landing
	}
	return view
}

func (l *look) stuck(t *task.Task) bool {
	return l.schedule().Stuck(t, func(ready *task.Task) bool { return !l.explained || l.waits != nil && !l.waits[ready.ID].NeedsUser })
}

// Wait is why the Manager has not placed a ready task.
type Wait struct {
	Why       string
	NeedsUser bool
}

// Explain takes the Manager's word on the ready tasks of a board. waits is nil while it is off.
func (m *Manager) Explain(board *task.Board, waits map[string]Wait) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !maps.Equal(waits, m.waits) || (waits == nil) != (m.waits == nil) {
		ext.BoardChanged.Publish(m.Events, ext.None{})
	}
	m.explained, m.waits = board, waits
	close(m.heard)
	m.heard = make(chan struct{})
}

// List returns a page of the tasks that a query chooses.
func (m *Manager) List(query ext.TaskQuery) (page ext.TaskPage, err error) {
	l := m.look()
	if goal := l.board.Goal(query.Goal); goal != nil {
		query.Goal = goal.ID
	} else if query.Goal != "" && query.Goal != "-" {
		return page, noGoal(query.Goal)
	}
	chosen := l.schedule().Select(query)
	for _, t := range chosen {
		page.Milliseconds, page.Usage = page.Milliseconds+t.Result.Milliseconds, page.Usage.Plus(t.Result.Usage)
	}
	page.Total, chosen = len(chosen), chosen[min(max(query.Offset, 0), len(chosen)):]
	if query.Limit > 0 {
		chosen = chosen[:min(query.Limit, len(chosen))]
	}
	page.Tasks = make([]ext.Task, len(chosen))
	for i, t := range chosen {
		page.Tasks[i] = l.view(t)
	}
	return page, nil
}

// Get returns one task with its texts.
func (m *Manager) Get(id string) (ext.TaskDetail, error) {
	l := m.look()
	t, err := l.board.Find(id)
	if err != nil {
		return ext.TaskDetail{}, err
	}
	notes := t.Run.Notes
	if home := m.Spaces.Home(t.Origin); home != t.Origin && t.Origin.Root != "" && !t.Closed() && !t.Run.Here {
		notes = append(slices.Clone(notes), "The checkout "+t.Origin.Root+" is gone, so the task now belongs to "+home.Root+".")
	}
	return ext.TaskDetail{
		Task: l.view(t), TaskOptions: t.Options, Prompt: t.Prompt, Plan: t.Run.Plan, FiledBy: t.FiledBy,
		Link: cmp.Or(t.Issue.URL, t.FollowUp.Pull), Notes: notes,
	}, nil
}

// Choices returns the modes and contexts that a task can be given.
func (m *Manager) Choices(ref ext.TaskRef) (ext.TaskChoices, error) {
	t, err := m.look().board.Find(ref.ID)
	if err != nil {
		return ext.TaskChoices{}, err
	}
	options := task.WithDefaults(t.Options)
	choices := ext.TaskChoices{Mode: options.Mode, Contexts: task.Contexts, Context: options.Context}
	for _, mode := range session.Modes(ext.KindConversation) {
		if mode.ID == string(ext.ModePlan) {
			mode.Description = "Writes a plan first, for you to edit and approve"
		}
		if slices.Contains(task.Modes, ext.Mode(mode.ID)) {
			choices.Modes = append(choices.Modes, mode)
		}
	}
	return choices, nil
}

// Overview returns goals, queues and counts.
func (m *Manager) Overview() ext.Board {
	l := m.look()
	board, goals := ext.Board{Counts: map[ext.Section]int{}}, map[string]*ext.Goal{}
	board.Goals = make([]ext.Goal, len(l.board.Goals))
	for i, g := range l.board.Goals {
		board.Goals[i] = ext.Goal{ID: g.ID, Title: g.Title, Description: g.Description, Later: g.Later, Branch: g.Branch}
		goals[g.ID] = &board.Goals[i]
	}
	for _, t := range l.board.Tasks {
		board.Counts[t.Section()]++
		if goal := goals[t.Goal]; goal != nil && t.State != ext.TaskDismissed {
			goal.Total++
			if t.State == ext.TaskDone {
				goal.Done++
			}
			for _, action := range []ext.TaskAction{ext.DoReady, ext.DoQueue, ext.DoDraft, ext.DoDismiss, ext.DoCommit} {
				if t.FollowsGoal(action) && !slices.Contains(goal.Actions, action) {
					goal.Actions = append(goal.Actions, action)
				}
			}
		}
	}
	for _, q := range l.board.Queues {
		board.Queues = append(board.Queues, l.queue(q))
	}
	return board
}

func (l *look) queue(q *task.Queue) ext.Queue {
	lane := l.schedule().Lanes[q.ID]
	view := ext.Queue{
		ID: q.ID, Agent: q.Agent, Manual: q.Manual, Here: q.Here, Paused: q.Paused, Detail: q.Why, Resumes: q.Resumes, Managed: q.Managed,
		Branch: q.Branch, Worker: q.Worker,
		Current: cmp.Or(lane.Current, &task.Task{}).ID, Next: cmp.Or(lane.Next, &task.Task{}).ID, Actions: []ext.QueueAction{ext.QueuePause},
	}
	if lane.Next != nil && (lane.Current == nil || lane.NeedsUser) {
		view.Detail = lane.Hold
	}
	for _, t := range lane.Tasks {
		if t.State == ext.TaskReview {
			view.InReview++
		}
	}
	view.Open = len(lane.Tasks) - view.InReview
	if q.Paused {
		view.Actions[0] = ext.QueueResume
	}
	if q.AtLimit() {
		view.Actions = append(view.Actions, ext.QueueSwitch)
	}
	if view.InReview > 0 {
		view.Actions = append(view.Actions, ext.QueueReview, ext.QueueCommit)
	}
	if tree := l.m.Spaces.Worktrees.Tree(q.ID, nil); !q.Here && q.Worker == "" && tree.Exists() {
		view.Dir, view.Actions = tree.Root, append(view.Actions, ext.QueueOpen)
	}
	if len(lane.Tasks) == 0 {
		view.Actions = append(view.Actions, ext.QueueDelete)
	}
	return view
}

// Wait returns when none of the tasks can go on without the user.
func (m *Manager) Wait(ctx context.Context, names []string) ([]ext.Task, error) {
	var ids []string
	for _, name := range names {
		if members, isGroup := m.Board.Now().Group(name); isGroup {
			ids = append(ids, task.IDs(members)...)
		} else {
			ids = append(ids, name)
		}
	}
	for {
		l, settled := m.look(), true
		var views []ext.Task
		for _, id := range ids {
			t, err := l.board.Find(id)
			if err != nil {
				return nil, err
			}
			views = append(views, l.view(t))
			settled = settled && t.Landing == "" && !t.Run.Due && (t.Is(ext.TaskReview, ext.TaskDone) || l.stuck(t))
		}
		// The Manager may be about to retry what has just failed.
		if settled && (l.explained || l.waits == nil) {
			return views, nil
		}
		select {
		case <-l.changed:
		case <-l.heard:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// Glance describes some tasks of one board, and its queues.
func (m *Manager) Glance(wanted func(*task.Task) bool) (tasks []ext.Task, queues []ext.Queue) {
	l := m.look()
	for _, t := range l.board.Tasks {
		if wanted(t) {
			tasks = append(tasks, l.view(t))
		}
	}
	for _, q := range l.board.Queues {
		queues = append(queues, l.queue(q))
	}
	return tasks, queues
}
