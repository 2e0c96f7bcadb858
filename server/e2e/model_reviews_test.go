package e2e

import (
	"fmt"
	"slices"
	"strings"
	"time"

	ext "lanehand/protocol-ext"
)

// converse has a turn in the user's own checkout.
func (u *modelUser) converse() {
	u.keyboard.Lock()
	defer u.keyboard.Unlock()
	if u.session == "" {
		created, _ := request(u, ext.SessionNew, ext.NewSession{Mode: ext.ModeAuto, Title: conversationTitle})
		u.session = created.ID
	}
	number := u.turns.Add(1)
	if u.session == "" || number > modelFiles {
		return
	}
	owner := fmt.Sprint("c", number)
	turn, r := request(u, ext.SessionPrompt, ext.Prompt{Session: u.session, Text: "talk=" + owner})
	if r.acknowledged {
		result, _ := request(u, ext.SessionWait, turn)
		r.acknowledged = result.Outcome == ext.TurnDone
	}
	// The turn is dated by its prompt: a verdict on its lines can only have come later.
	u.ledger.record(r, true, linesOf(owner))
	if r.acknowledged {
		u.tally.add("turn")
	}
	// After a kill, the turn may yet be run.
	busy := []ext.SessionState{ext.SessionStarting, ext.SessionWaiting, ext.SessionRunning}
	u.await("the end of the conversation's turn", func() bool {
		session, answered := query(u, ext.SessionGet, ext.SessionRef{Session: u.session})
		return answered && !slices.Contains(busy, session.State)
	})
}

const conversationTitle = "Talk"

// await is harness.Until for any goroutine.
func (m *modelRun) await(what string, holds func() bool) {
	deadline := time.Now().Add(modelPatience)
	for !holds() {
		if time.Now().After(deadline) {
			m.faultf("gave up waiting for %s", what)
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// chooseReview returns the id of a task, of its queue, or of the conversation. The task is set in the first case only.
func (u *modelUser) chooseReview() (id string, task ext.Task) {
	if u.chance(25) {
		open, _ := query(u, ext.ReviewList, ext.None{})
		for _, review := range open.Reviews {
			if review.Title == conversationTitle {
				return review.ID, ext.Task{}
			}
		}
	}
	task, _ = u.taskFor(ext.DoReview)
	if u.chance(20) {
		return task.Queue, ext.Task{}
	}
	return task.ID, task
}

func (u *modelUser) judgeHunks() {
	id, _ := u.chooseReview()
	if id == "" {
		return
	}
	review, _ := query(u, ext.ReviewShow, ext.ReviewQuery{ID: id})
	var hunks []ext.Hunk
	for _, file := range review.Files {
		hunks = append(hunks, file.Hunks...)
	}
	if len(hunks) == 0 {
		return
	}
	hunk := oneOf(u, hunks...)
	verdict := oneOf(u, ext.VerdictRejected, ext.VerdictRejected, ext.VerdictAccepted)
	if hunk.Verdict == ext.VerdictRejected && u.chance(70) {
		verdict = ext.VerdictAccepted
	}
	lines := addedModelLines(hunk.Patch)
	if verdict == ext.VerdictRejected {
		for _, line := range lines {
			u.put("../rejected/"+line, "")
		}
	}

	u.files.RLock()
	defer u.files.RUnlock()
	u.logf("%s sees %v in %s of %s", u.name, lines, hunk.ID, id)
	judged, r := request(u, ext.ReviewJudge, ext.Judgement{ID: id, Verdict: verdict, Hunks: []string{hunk.ID}})
	// A hunk of shared.txt may carry copies of other tasks' lines, and then says nothing of those tasks.
	if len(judged.Hunks) == 0 || slices.ContainsFunc(lines, isSharedLine) {
		u.ledger.allow(r, verdict == ext.VerdictAccepted, exactly(lines...))
		return
	}
	u.ledger.record(r, verdict == ext.VerdictAccepted, exactly(lines...))
	u.tally.add(string(verdict))
}

func addedModelLines(patch string) (lines []string) {
	for line := range strings.SplitSeq(patch, "\n") {
		added, isAdded := strings.CutPrefix(line, "+")
		if isAdded && modelLine.MatchString(added) {
			lines = append(lines, added)
		}
	}
	return lines
}

func (u *modelUser) commentOnTask() {
	task, found := u.taskFor(ext.DoReview)
	if !found {
		return
	}
	note := u.newNote(task)
	u.comments.Store(note, true)
	_, r := request(u, ext.ReviewComment, ext.NewComment{ID: task.ID, Text: "note=" + note})
	u.ledger.record(r, true, exactly(note))
	if r.acknowledged {
		u.tally.add("comment")
	}
}

func (u *modelUser) finishReview() {
	id, task := u.chooseReview()
	if id == "" {
		return
	}
	u.files.RLock()
	defer u.files.RUnlock()
	switch {
	case u.chance(15) && u.mayKeep(id, task):
		u.finish(task, ext.Finish{ID: id, NoCommit: true})
	case u.chance(50) && !strings.HasPrefix(id, "S"):
		done, r := request(u, ext.TaskCommit, ext.TaskRef{ID: id})
		u.noteFinish(task, done, r)
	default:
		u.finish(task, ext.Finish{ID: id})
	}
}

// mayKeep is false for work on shared.txt which, left uncommitted, would rightly stop every later task from landing.
func (u *modelUser) mayKeep(id string, task ext.Task) bool {
	if task.ID == "" {
		return !slices.Contains(modelQueues, id)
	}
	detail, answered := query(u, ext.TaskGet, ext.TaskRef{ID: task.ID})
	return answered && !strings.Contains(detail.Prompt, "share=")
}

func (u *modelUser) finish(task ext.Task, finish ext.Finish) {
	done, r := request(u, ext.ReviewFinish, finish)
	if done.Outcome == ext.FinishOtherBranch {
		done, r = request(u, ext.ReviewFinish, done.Next[0].Finish)
	}
	u.noteFinish(task, done, r)
}

func (u *modelUser) noteFinish(task ext.Task, done ext.Finished, r receipt) {
	if done.Outcome == ext.FinishKept {
		u.tally.add("keep")
	}
	if done.Outcome != ext.FinishCommitted {
		return
	}
	u.tally.add("landing")
	if task.ID != "" {
		u.ledger.record(r, true, exactly(ownerOfTask(task)+" done"))
	}
}
