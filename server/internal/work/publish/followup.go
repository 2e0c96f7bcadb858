package publish

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/forge"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/pull"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/work/queue"
	"lanehand/server/secret"
)

// One task quotes the logs of this many checks, and takes this many comments. Further comments are for the next.
const (
	mostLogs    = 5
	mostRemarks = 40
)

// Fix queues a task for what is left to do on a pull request.
func (p *Publisher) Fix(ctx context.Context, ref ext.PullRef) (made ext.Task, err error) {
	_, err = p.about(ctx, ref, func(ctx context.Context, now news) error {
		standing := p.standing(now.record)
		if !now.isOpen() {
			return ext.Errorf(ext.Conflict, "#%d is %s, so there is nothing to follow up; see %s", now.Pull.Number, now.Pull.State, now.Pull.URL)
		}
		if len(standing.Keys) == 0 {
			return ext.Errorf(ext.Conflict, "#%d has nothing new to put right. %s", now.Pull.Number, p.view(ctx, now.record).Text)
		}
		made, err = p.followUp(ctx, now, standing, false)
		return err
	})
	return made, err
}

// followUpUnasked waits until all checks have reported, and until the last round has been reviewed and published.
func (p *Publisher) followUpUnasked(ctx context.Context, now news) error {
	standing := p.standing(now.record)
	wanted := now.settings.FollowUp && now.isOpen() && standing.Fresh && standing.Unasked < now.settings.MaxRounds
	if !wanted || len(standing.Open) > 0 || len(pull.Named(now.Pull.Checks, ext.CheckPending)) > 0 || p.isAhead(ctx, now.record) {
		return nil
	}
	// Where that fails, the pull request still needs the user, and `pr fix` tells them why.
	if _, err := p.followUp(ctx, now, standing, true); err != nil {
		p.Tasks.Log.Warn("cannot follow up "+now.Pull.URL, zap.Error(err))
	}
	return nil
}

func (p *Publisher) followUp(ctx context.Context, now news, standing pull.Standing, unasked bool) (view ext.Task, err error) {
	if err := now.isUpToDate(ctx); err != nil {
		return view, err
	}
	origin, err := p.Tasks.Origin(ctx)
	if err != nil {
		return view, err
	}
	remarks := standing.Remarks[:min(len(standing.Remarks), mostRemarks)]
	about := task.FollowUp{Pull: now.Pull.URL, Keys: standing.Keys[:len(standing.Checks)+len(remarks)], Unasked: unasked}
	want := ext.NewTask{Prompt: secret.Hide(now.promptFor(ctx, standing.Checks, remarks)), Onto: now.Branch}
	err = p.Tasks.Edit(ctx, "pull/fix", func(e *queue.Edit) error {
		want.Goal = goalOf(e.Board, now.Branch).ID
		t, err := e.Add(want)
		if err != nil {
			return err
		}
		view.ID = t.ID
		e.Amend(t.ID, func(t *task.Task) { t.FollowUp = about })
		return e.Do(t.ID, ext.TaskCommand{Action: ext.DoQueue, Queue: queueFor(e.Board, now.Branch)}, origin)
	})
	if err != nil {
		return ext.Task{}, err
	}
	made, err := p.Tasks.Get(view.ID)
	return made.Task, err
}

// isUpToDate refuses to start a task from a branch that lacks what others have added to the pull request.
func (n news) isUpToDate(ctx context.Context) error {
	tip, err := n.repo.Resolve(ctx, git.BranchRef(n.Branch))
	if err != nil || tip == "" {
		return cmp.Or(err, ext.Errorf(ext.NotFound, "the branch %s is gone from here; bring it back with `git switch %[1]s`", n.Branch))
	}
	if n.Pull.Commit == n.Pushed {
		return nil
	}
	if err := n.repo.Obtain(ctx, n.remote, n.Branch, n.Pull.Commit); err != nil {
		return err
	}
	lacking, err := n.repo.Log(ctx, n.Pull.Commit, tip)
	if len(lacking) > 0 {
		return n.moved(n.Branch, lacking)
	}
	return err
}

func (n news) promptFor(ctx context.Context, failed []ext.PullCheck, remarks []ext.Remark) string {
	var checks, what []string
	for i, check := range failed {
		lines := []string{check.Name, prompt.Clip(check.Text, 2000), check.URL}
		if i < mostLogs {
			lines = append(lines, n.logOf(ctx, check))
		}
		checks = append(checks, pull.Visible(strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")))
	}
	if len(failed) > 0 {
		what = append(what, prompt.Count(len(failed), "failed check"))
	}
	if len(remarks) > 0 {
		what = append(what, prompt.Count(len(remarks), "comment"))
	}
	return prompt.Render("task-follow-up", map[string]any{"Number": n.Pull.Number, "What": strings.Join(what, " and "), "Checks": checks, "Remarks": remarks})
}

func (n news) logOf(ctx context.Context, check ext.PullCheck) string {
	log, err := n.from.Log(ctx, check)
	if err != nil {
		return "(Its log could not be read: " + forge.Explain(err).Error() + ")"
	}
	return pull.Excerpt(log)
}

// queueFor is the queue that last worked for a branch in a worktree, so that the same agent goes on.
func queueFor(board *task.Board, branch string) string {
	for _, t := range slices.Backward(board.Tasks) {
		if q := board.Queue(t.Queue); q != nil && !q.Here && !q.Managed && t.Origin.Branch() == branch {
			return q.ID
		}
	}
	return "follow-ups"
}
