package e2e

import (
	"slices"
	"time"

	ext "lanehand/protocol-ext"
)

// closeAll does what the board asks until every task is done or dismissed. Dismissing would hide a task that is stuck,
// so it is only for those that were never queued, or that depend on a dismissed one.
func (u *modelUser) closeAll() {
	// A dependency can undo the resolution of a conflict, but only so many times.
	const mostPasses = 10 * modelFiles
	deadline := time.Now().Add(2 * modelPatience)
	for range mostPasses {
		u.awaitTasks()
		questions, _ := query(u, ext.QuestionList, ext.None{})
		for _, question := range questions {
			u.answer(question, ext.ReplyAllow)
		}
		tasks := u.tasks()
		open := slices.DeleteFunc(slices.Clone(tasks), func(task ext.Task) bool {
			return task.State == ext.TaskDone || task.State == ext.TaskDismissed
		})
		if len(open) == 0 || u.t.Failed() {
			return
		}
		for _, task := range open {
			u.advance(task, tasks)
		}
		if time.Now().After(deadline) {
			break
		}
	}
	u.faultf("some tasks cannot be brought to an end")
}

func (u *modelUser) advance(task ext.Task, all []ext.Task) {
	orphaned := slices.ContainsFunc(all, func(other ext.Task) bool {
		return other.State == ext.TaskDismissed && slices.Contains(task.After, other.ID)
	})
	switch {
	case task.State == ext.TaskReview:
		u.finish(task, ext.Finish{ID: task.ID})
	case orphaned, task.State == ext.TaskDraft, task.State == ext.TaskReady:
		u.do(task, ext.DoDismiss)
	case task.State == ext.TaskFailed:
		u.do(task, ext.DoRetry)
	}
}
