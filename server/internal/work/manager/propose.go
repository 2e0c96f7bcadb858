package manager

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/work/queue"
)

// apply makes a job's proposals, or fails at the first that is not allowed or makes no sense. It returns the tasks changed.
func (j job) apply(e *queue.Edit, proposals []ext.Proposal) (changed []string, err error) {
	labels := map[string]string{}
	for i, p := range proposals {
		p.After = slices.Clone(p.After)
		for i, name := range p.After {
			p.After[i] = cmp.Or(labels[name], name)
		}
		old, done, err := j.applyOne(e, p)
		if err == nil {
			done.By, done.Reason = byAgent, fmt.Sprintf("%.300s", strings.TrimSpace(p.Reason))
			err = record(e, old, done)
		}
		if err != nil {
			return nil, fmt.Errorf("change %d (%s %s): %w", i+1, p.Do, p.Task, err)
		}
		if changed = append(changed, done.Task); old == nil {
			labels[p.Task] = done.Task
		}
	}
	return changed, nil
}

func (j job) applyOne(e *queue.Edit, p ext.Proposal) (old *task.Task, done ext.ManagerChange, err error) {
	if !slices.Contains(j.May, p.Do) {
		return nil, done, ext.Errorf(ext.Forbidden, "for this job you may only: %s", strings.Join(j.May, ", "))
	}
	if strings.TrimSpace(p.Reason) == "" {
		return nil, done, ext.Errorf(ext.Invalid, "every change needs a reason")
	}
	if p.Do == "add" {
		added, err := e.Add(ext.NewTask{Prompt: p.Prompt, Goal: j.Goal, After: p.After, TaskOptions: ext.TaskOptions{Files: p.Files, Priority: p.Priority}})
		if err != nil {
			return nil, done, err
		}
		if j.Origin.Root != "" {
			err = e.Do(added.ID, ext.TaskCommand{Action: ext.DoReady}, j.Origin)
		}
		return nil, ext.ManagerChange{Task: added.ID, Text: "Added " + added.ID + ": " + added.Title()}, err
	}
	if old, err = e.Find(p.Task); err != nil {
		return nil, done, err
	}
	if len(j.About) > 0 && !slices.Contains(j.About, old.ID) || old.Queue != "" && !managed(e.Board, old) {
		return nil, done, ext.Errorf(ext.Forbidden, "%s is not the Manager's to change; tell the user what to do instead", old.ID)
	}
	done.Task = old.ID
	done.Text, err = alter(e, old, p)
	return old, done, err
}

func alter(e *queue.Edit, t *task.Task, p ext.Proposal) (text string, err error) {
	options := t.Options
	switch p.Do {
	case "size":
		options.Files = p.Files
		_, err = e.Update(t, ext.TaskChanges{Options: &options})
		return fmt.Sprintf("Set the files of %s to %s", t.ID, strings.Join(p.Files, ", ")), err
	case "priority":
		options.Priority = p.Priority
		_, err = e.Update(t, ext.TaskChanges{Options: &options})
		return fmt.Sprintf("Set the priority of %s to %d", t.ID, p.Priority), err
	case "after":
		_, err = e.Update(t, ext.TaskChanges{After: &p.After})
		return fmt.Sprintf("Put %s after %s", t.ID, cmp.Or(strings.Join(p.After, ", "), "no other task")), err
	case "retry":
		return "Retried " + t.ID, e.Do(t.ID, ext.TaskCommand{Action: ext.DoRetry}, task.Origin{})
	case "keep":
		return "Moved " + t.ID + " from Incoming to the plan, as a draft", e.Do(t.ID, ext.TaskCommand{Action: ext.DoSeen}, task.Origin{})
	case "duplicate":
		into, err := e.Find(p.Of)
		if err != nil || into == t || into.State == ext.TaskDismissed || !t.Unseen {
			return "", cmp.Or(err, ext.Errorf(ext.Invalid, "only a draft in Incoming can be merged, and only into another task that stands"))
		}
		return merge(e, t, into)
	default:
		return answerBy(e, t, p.Of)
	}
}

// answerBy gives a worker the user's own words from an earlier decision. The agent only chooses which.
func answerBy(e *queue.Edit, t *task.Task, id string) (string, error) {
	decision, err := queue.Decisions.Get(e.Tx, strings.ToUpper(id))
	if err != nil {
		return "", ext.Errorf(ext.NotFound, "there is no decision %q; a question that no decision answers is the user's", id)
	}
	if !asksUser(t) {
		return "", ext.Errorf(ext.Conflict, "%s has no question of its own that waits", t.ID)
	}
	text := fmt.Sprintf("%s (That was their answer to the earlier question: %s)", decision.Answer, decision.Question)
	return fmt.Sprintf("Answered %s by decision %s: %.200s", t.ID, decision.ID, decision.Answer), e.Answer(t, ext.Answer{Reply: ext.ReplyText, Text: text})
}

// asksUser is true only for what a worker asked through task_ask, and so never for a permission or a plan.
func asksUser(t *task.Task) bool {
	return t.State == ext.TaskWaiting && t.Run.Question.Kind == ext.AskQuestion && t.Run.Asked != ""
}
