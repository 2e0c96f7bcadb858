package manager

import (
	"context"
	"errors"
	"slices"
	"sort"
	"time"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/place/worktree"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/work/evidence"
	"lanehand/server/internal/work/queue"
)

const (
	// batchEnds is how long no task must land for those before to count as a batch.
	batchEnds = time.Second
	// maxRegressions keeps one broken build from filing a draft for every test.
	maxRegressions = 10
)

// testLanded runs the stale tests on the branch once a batch has landed.
func (m *Manager) testLanded(ctx context.Context, board *task.Board) {
	if len(untested(board)) == 0 {
		return
	}
	select {
	case m.testing <- struct{}{}:
	default:
		return
	}
	m.work.Go(func() {
		defer m.Wake()
		defer func() { <-m.testing }()
		var batch []*task.Task
		for landing := true; landing; {
			select {
			case <-time.After(batchEnds):
			case <-ctx.Done():
				return
			}
			board := m.Board.Now()
			landing, batch = len(untested(board)) > len(batch), untested(board)
		}
		regressions, err := m.findRegressions(ctx, batch)
		if ctx.Err() != nil {
			return
		}
		if err = errors.Join(err, m.fileRegressions(ctx, batch, regressions)); err != nil {
			m.Log.Warn("cannot test the landed tasks", zap.Error(err))
			m.notify("The Manager could not test the tasks that were committed: %v", err)
		}
	})
}

// untested lists the Manager's tasks that have landed on one branch and have not been tested there, in the order they landed.
func untested(board *task.Board) (batch []*task.Task) {
	for _, t := range board.Tasks {
		if t.State == ext.TaskDone && t.Result.Commit != "" && !tried(t, triedTest) && managed(board, t) && (batch == nil || t.Origin.Ref == batch[0].Origin.Ref) {
			batch = append(batch, t)
		}
	}
	slices.SortStableFunc(batch, func(a, b *task.Task) int { return int(a.Result.Finished - b.Result.Finished) })
	return batch
}

type regression struct {
	Test ext.Test
	// Cause is nil if the test broke with a commit that was no task's.
	Cause    *task.Task
	Evidence string
}

func (m *Manager) findRegressions(ctx context.Context, batch []*task.Task) (found []regression, err error) {
	if len(batch) == 0 {
		return nil, nil
	}
	space, err := m.Spaces.OfTask(batch[0], ext.CallerOf(ctx).Env, workspace.Agent(batch[len(batch)-1].Mode()))
	if err != nil {
		return nil, err
	}
	before, err1 := space.Git().Resolve(ctx, batch[0].Result.Commit+"^")
	tip, err2 := space.Git().Resolve(ctx, batch[0].Origin.Ref)
	if err := errors.Join(err1, err2); err != nil || tip == "" {
		return nil, err
	}
	subject := evidence.Subject{Space: space, Base: before, Head: tip, Choices: []task.Tests{task.StaleTests}, NoBudget: true}
	report, err := m.Evidence.TestCommit(ctx, worktree.Landing, subject)
	for _, test := range report.Failures[:min(len(report.Failures), maxRegressions)] {
		fails := func(commit string) bool {
			failed, problem := m.Evidence.Fails(ctx, subject, commit, test.ID)
			err = errors.Join(err, problem)
			return failed
		}
		r := regression{Test: test, Evidence: evidence.Result{Failures: []ext.Test{test}}.Output()}
		if first := sort.Search(len(batch), func(i int) bool { return fails(batch[i].Result.Commit) }); first < len(batch) && !fails(batch[first].Result.Commit+"^") {
			r.Cause = batch[first]
		}
		found = append(found, r)
	}
	return found, err
}

func (m *Manager) fileRegressions(ctx context.Context, batch []*task.Task, regressions []regression) error {
	return m.tasks.Edit(ctx, "manager/regressions", func(e *queue.Edit) error {
		for _, t := range batch {
			try(e, t.ID, triedTest)
		}
		for _, r := range regressions {
			filed, err := e.Add(ext.NewTask{Prompt: prompt.Render("manager-regression", r)})
			if err != nil {
				return err
			}
			e.Amend(filed.ID, func(t *task.Task) { t.FiledBy = byScheduler })
			m.notify("%s: %s", filed.ID, filed.Title())
			done := ext.ManagerChange{By: byScheduler, Task: filed.ID, Text: "Filed " + filed.ID + ": " + filed.Title(), Reason: "it passed before these tasks were committed, and fails now"}
			if err := record(e, nil, done); err != nil {
				return err
			}
		}
		return nil
	})
}
