package manager

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/work/queue"
)

// How much one digest holds.
const (
	digestTasks     = 100
	digestDecisions = 30
)

// judge starts a call of the agent, if the board needs judgement and no call is under way.
func (m *Manager) judge(ctx context.Context, board *task.Board) {
	j, marks := m.nextJob(ctx, board)
	if len(j.About) == 0 {
		return
	}
	select {
	case m.calling <- struct{}{}:
	default:
		return
	}
	m.work.Go(func() {
		defer m.Wake()
		defer func() { <-m.calling }()
		_, err := m.consult(ctx, j)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			m.notify("%v", err)
		}
		err = m.tasks.Edit(ctx, "manager/tried", func(e *queue.Edit) error {
			for i, id := range j.About {
				try(e, id, marks[i])
			}
			return nil
		})
		// If that cannot be stored, the same call would follow for ever.
		if err != nil {
			m.notify("The Manager has stopped: %v", err)
			m.stop()
		}
	})
}

// nextJob returns the most pressing job, and what to mark each of its tasks with afterwards.
func (m *Manager) nextJob(ctx context.Context, board *task.Board) (j job, marks []string) {
	pick := func(wanted func(*task.Task) string) (picked []*task.Task) {
		for _, t := range board.Tasks {
			if mark := wanted(t); mark != "" && !tried(t, mark) && len(picked) < digestTasks {
				picked, marks = append(picked, t), append(marks, mark)
			}
		}
		return picked
	}
	when := func(holds bool, mark string) string { return map[bool]string{true: mark}[holds] }

	if unsized := pick(func(t *task.Task) string { return when(m.awaitsSizing(ctx, t), triedSize) }); len(unsized) > 0 {
		return job{Doing: "sizing up tasks", Prompt: prompt.Render("manager-size", unsized), May: []string{"size", "after"}, About: task.IDs(unsized)}, marks
	}
	questions := pick(func(t *task.Task) string {
		if !asksUser(t) || !managed(board, t) || strings.Count(strings.Join(t.Tried, ""), triedAnswer) >= maxAnswers {
			return ""
		}
		return triedAnswer + t.Run.Question.ID
	})
	if len(questions) > 0 {
		if decisions, _ := queue.Decisions.Latest(m.Store, digestDecisions); len(decisions) > 0 {
			text := prompt.Render("manager-answer", map[string]any{"Tasks": questions, "Decisions": decisions})
			return job{Doing: "looking for a recorded decision", Prompt: text, May: []string{"answer"}, About: task.IDs(questions)}, marks
		}
	}
	// Findings wait until the work has paused, so that one call sees them all.
	if marks = nil; slices.ContainsFunc(board.Tasks, func(t *task.Task) bool { return t.State == ext.TaskRunning }) {
		return j, nil
	}
	incoming := pick(func(t *task.Task) string { return when(t.Unseen && tried(t, triedMerge), triedTriage) })
	if len(incoming) == 0 {
		return j, nil
	}
	open := slices.DeleteFunc(slices.Clone(board.Tasks), func(t *task.Task) bool { return t.Closed() || t.Unseen })
	text := prompt.Render("manager-triage", map[string]any{"Incoming": incoming, "Open": open[max(0, len(open)-digestTasks):]})
	return job{Doing: "triaging Incoming", Prompt: text, May: []string{"keep", "duplicate", "size"}, About: task.IDs(incoming)}, marks
}

// maxAnswers keeps a worker and the Manager's agent from talking to each other for ever.
const maxAnswers = 3

// awaitsSizing is true for a ready task whose files the scheduler cannot tell, until the agent has had its one try.
func (m *Manager) awaitsSizing(ctx context.Context, t *task.Task) bool {
	return t.State == ext.TaskReady && len(t.Options.Files) == 0 && !tried(t, triedSize) && m.announced(ctx, t).Empty()
}

// Split has the agent break a goal into tasks. It goes on if the caller goes away.
func (m *Manager) Split(ctx context.Context, split ext.Split) (added []ext.Task, err error) {
	j := job{May: []string{"add"}}
	if !split.Draft {
		if j.Origin, err = m.tasks.Origin(ctx); err != nil {
			return nil, err
		}
	}
	err = m.tasks.Edit(ctx, "manager/split", func(e *queue.Edit) (err error) {
		if j.Goal, err = e.GoalNamed(split.Goal); err != nil || j.Goal == "" {
			return cmp.Or(err, ext.Errorf(ext.Invalid, "name the goal to split"))
		}
		members := slices.DeleteFunc(slices.Clone(e.Tasks), func(t *task.Task) bool { return t.Goal != j.Goal || t.State == ext.TaskDismissed })
		j.Doing, j.Prompt = "splitting "+j.Goal, prompt.Render("manager-split", map[string]any{"Goal": e.Goal(j.Goal), "Tasks": members[:min(len(members), digestTasks)]})
		return nil
	})
	if err != nil {
		return nil, err
	}
	m.work.Add(1)
	defer m.work.Done()
	ids, err := m.inTurn(m.asDaemon(), j)
	for _, id := range ids {
		detail, _ := m.tasks.Get(id)
		added = append(added, detail.Task)
	}
	return added, err
}

// Talk puts the user's words to the agent, in its conversation with them. session is "" for the usual one.
func (m *Manager) Talk(ctx context.Context, id, text string) (turn ext.Accepted, err error) {
	loaded, err := m.settings(ctx)
	if err != nil {
		return turn, err
	}
	s, missing := m.Sessions.Get(cmp.Or(id, m.snapshot().Session))
	if missing != nil || s.View().State == ext.SessionClosed {
		if s, err = m.Sessions.ForManager(ctx, ext.NewSession{Agent: loaded.Manager.Agent, Model: loaded.Manager.Model, Title: "Manager"}); err == nil {
			err = m.save(ctx, func(state *state) { state.Session = s.ID() })
		}
	}
	if err != nil || strings.TrimSpace(text) == "" {
		return turn, cmp.Or(err, ext.Errorf(ext.Invalid, "the question is empty"))
	}
	board, _ := m.Read(ctx, ext.TaskRef{})
	j := job{Doing: "answering you", Prompt: prompt.Render("manager-talk", map[string]string{"Text": text, "Board": board.Text}), May: []string{"size", "after", "priority", "retry", "keep", "duplicate"}}
	caller := ext.CallerOf(ctx)
	lasting := ext.WithCaller(m.ctx, ext.Caller{Role: ext.RoleDaemon, Dir: caller.Dir, Env: caller.Env})
	finish, turn, err := m.begin(lasting, s, j, session.Request{Text: j.Prompt, Summary: text})
	if err == nil {
		m.work.Go(func() {
			if _, err := finish(); err != nil && m.ctx.Err() == nil {
				s.Tell(ext.Notice{Level: ext.LevelWarning, Text: err.Error()})
			}
		})
	}
	return turn, err
}

// Read describes one task in full, or else the Manager, the queues and the open tasks in a line each.
func (m *Manager) Read(ctx context.Context, ref ext.TaskRef) (note ext.AgentNote, err error) {
	if ref.ID != "" {
		detail, err := m.tasks.Get(ref.ID)
		detail.Prompt, detail.Actions = prompt.Clip(detail.Prompt, 8<<10), nil
		text, _ := ext.Marshal(detail)
		return ext.AgentNote{Text: string(text)}, err
	}
	view, err := m.View(ctx)
	var out strings.Builder
	fmt.Fprintf(&out, "Manager on: %t. %s\n", view.Enabled, view.Detail)
	for _, q := range m.tasks.Overview().Queues {
		fmt.Fprintf(&out, "Queue %s (%s) %s\n", q.ID, map[bool]string{true: "the Manager's", false: "the user's"}[q.Managed], q.Detail)
	}
	open := []ext.TaskState{ext.TaskDraft, ext.TaskReady, ext.TaskQueued, ext.TaskRunning, ext.TaskWaiting, ext.TaskFailed, ext.TaskReview}
	page, _ := m.tasks.List(ext.TaskQuery{States: open, Limit: digestTasks})
	for _, t := range page.Tasks {
		fmt.Fprintf(&out, "%s %s %s: %.60s. %.200s\n", t.ID, t.State, t.Queue, t.Title, t.Detail)
	}
	if page.Total > len(page.Tasks) {
		fmt.Fprintf(&out, "%d more are open.\n", page.Total-len(page.Tasks))
	}
	return ext.AgentNote{Text: out.String()}, err
}
