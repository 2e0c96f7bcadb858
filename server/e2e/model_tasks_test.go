package e2e

import (
	"fmt"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
)

var modelQueues = []string{"p", "q", "r"}

func ownerOfTask(task ext.Task) string { return strings.TrimPrefix(task.Title, "Job ") }

func (u *modelUser) tasks() []ext.Task {
	page, _ := query(u, ext.TaskList, ext.TaskQuery{})
	return page.Tasks
}

// taskFor mostly chooses a task that allows an action, and sometimes one that should refuse it.
func (u *modelUser) taskFor(action ext.TaskAction) (ext.Task, bool) {
	tasks := u.tasks()
	if u.chance(90) {
		tasks = slices.DeleteFunc(tasks, func(task ext.Task) bool { return !slices.Contains(task.Actions, action) })
	}
	if len(tasks) == 0 {
		return ext.Task{}, false
	}
	// Leaning to the oldest makes users meet on one task, and it is the one that the others build on.
	if u.chance(50) {
		return tasks[0], true
	}
	return oneOf(u, tasks...), true
}

func (u *modelUser) addTask() {
	number := u.jobs.Add(1)
	if number > modelFiles {
		return
	}
	owner := fmt.Sprint("j", number)
	lines := []string{owner + "a", owner + "b"}
	task := ext.NewTask{Prompt: fmt.Sprintf("Job %s\n\njob=%[1]s", owner)}
	if u.chance(35) {
		task.Prompt += " share=" + owner + "s"
		lines = append(lines, owner+"s")
	}
	if u.chance(12) {
		task.Prompt += "\nAsk me first."
	}
	if u.chance(85) {
		task.Queue = oneOf(u, modelQueues...)
	}
	earlier := u.tasks()
	if len(earlier) > 0 && u.chance(15) {
		task.After = []string{oneOf(u, earlier...).ID}
	}
	_, r := request(u, ext.TaskAdd, task)
	// If the task is there at all, it has this prompt.
	r.acknowledged = !r.refused
	u.ledger.record(r, true, exactly(lines...))
}

func (u *modelUser) steerTask() {
	actions := []ext.TaskAction{
		ext.DoQueue, ext.DoReady, ext.DoDraft, ext.DoStart, ext.DoCancel, ext.DoRetry, ext.DoDismiss,
	}
	// Most actions fit no task at any one moment, so the next is tried.
	for _, i := range u.dice.Perm(len(actions)) {
		task, found := u.taskFor(actions[i])
		if found {
			u.do(task, actions[i])
			return
		}
	}
}

func (u *modelUser) do(task ext.Task, action ext.TaskAction) {
	command := ext.TaskCommand{Action: action, IDs: []string{task.ID}}
	if action == ext.DoQueue {
		command.Queue = oneOf(u, modelQueues...)
	}
	_, r := request(u, ext.TaskDo, command)
	owner := ownerOfTask(task)
	switch action {
	case ext.DoCancel:
		// The agent may have been stopped before it came to a message.
		u.ledger.allow(r, false, notesOf(owner))
	case ext.DoDismiss:
		u.ledger.record(r, true, exactly(owner+" dismissed"))
	case ext.DoDraft:
		// A dismissed task that is taken up again has lost its review, with the verdicts and comments.
		u.ledger.blur(r, linesOf(owner))
		u.ledger.allow(r, false, exactly(owner+" dismissed"))
	}
	if r.acknowledged {
		u.tally.add(string(action))
	}
}

// newNote returns a new line for a task to write.
func (u *modelUser) newNote(task ext.Task) string {
	return fmt.Sprint(ownerOfTask(task), "n", u.serial.Add(1))
}

func (u *modelUser) messageTask() {
	task, found := u.taskFor(ext.DoMessage)
	if !found {
		return
	}
	note := u.newNote(task)
	_, r := request(u, ext.TaskDo, ext.TaskCommand{Action: ext.DoMessage, IDs: []string{task.ID}, Text: "note=" + note})
	u.ledger.record(r, true, exactly(note))
	if r.acknowledged {
		u.tally.add("message")
	}
}

func (u *modelUser) answerQuestion() {
	questions, _ := query(u, ext.QuestionList, ext.None{})
	if len(questions) > 0 {
		u.answer(oneOf(u, questions...), oneOf(u, ext.ReplyAllow, ext.ReplyAllow, ext.ReplyText, ext.ReplyDeny))
	}
}

func (u *modelUser) answer(question ext.Question, reply ext.Reply) {
	task, found := query(u, ext.TaskGet, ext.TaskRef{ID: question.Task})
	if !found {
		return
	}
	answer := ext.Answer{ID: question.ID, Reply: reply}
	note := u.newNote(task.Task)
	// To allow any other kind is to take the work as it is, finished or not.
	goesOn := question.Kind == ext.AskConflict || question.Kind == ext.AskResume
	if reply == ext.ReplyText || reply == ext.ReplyAllow && !goesOn {
		answer.Reply = ext.ReplyText
		answer.Text = "note=" + note
	}
	u.logf("%s answers %s of %s: %s", u.name, question.ID, task.ID, question.Text)
	_, r := request(u, ext.QuestionAnswer, answer)
	if answer.Reply == ext.ReplyText {
		u.ledger.record(r, true, exactly(note))
	}
	if answer.Reply == ext.ReplyDeny && question.Kind != ext.AskConflict {
		u.ledger.allow(r, false, notesOf(ownerOfTask(task.Task)))
	}
	if r.acknowledged {
		u.tally.add("answer to " + string(question.Kind))
	}
}

func (u *modelUser) openTask() {
	task, found := u.taskFor(ext.DoOpen)
	if found {
		request(u, ext.TaskOpen, ext.TaskRef{ID: task.ID})
	}
}

func (u *modelUser) awaitTasks() {
	var active ext.TaskRefs
	for _, task := range u.tasks() {
		if task.State == ext.TaskRunning || task.State == ext.TaskQueued {
			active.IDs = append(active.IDs, task.ID)
		}
	}
	if len(active.IDs) > 0 {
		request(u, ext.TaskWait, active)
	}
}
