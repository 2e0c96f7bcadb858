package reviewing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/reviews"
	"lanehand/server/internal/work/landing"
)

// Finish ends a round of review. A queue's tasks land one after another, as one step to undo, and are restacked once.
func (r *Reviews) Finish(ctx context.Context, request ext.Finish) (ext.Finished, error) {
	done, err, _ := r.finishing.Do(fmt.Sprintf("%#v", request), func() (any, error) { return r.finish(ctx, request) })
	return done.(ext.Finished), err
}

// finish stops at the first task that does not close, since the later ones build on it.
func (r *Reviews) finish(ctx context.Context, request ext.Finish) (last ext.Finished, err error) {
	members, err := r.members(request.ID)
	if err != nil {
		return last, err
	}
	var changed, said []string
	defer func() { r.Tasks.Settle(ctx, changed...) }()
	terms := landing.Terms{Hooks: workspace.User()}
	if request.Squash && !request.NoCommit && len(members) > 1 {
		done, err := r.squash(ctx, members, request, terms)
		for i := 0; i < len(members) && (done.Undo != "" || done.Sent != nil); i++ {
			changed = append(changed, members[i].Task)
		}
		return done, err
	}
	for i, m := range members {
		// Tasks that share a session share a review, and have closed together.
		if i > 0 && r.Tasks.Board.Now().Task(m.Task).Closed() {
			continue
		}
		done, err := r.Tasks.Finish(ctx, m.Ref, request, terms)
		if done.Undo != "" || done.Sent != nil {
			changed = append(changed, r.tasksOf(m.Ref, done.Sent)...)
		}
		if done.Outcome == ext.FinishOtherBranch {
			r.askOnce(request, members[i:], done.Next)
		}
		stopped := err != nil || done.Undo == ""
		if len(members) == 1 || i == 0 && stopped {
			return done, err
		}
		if stopped {
			return stoppedAt(m.Task, done, err, strings.Join(said, "\n"), terms.Extends)
		}
		said = append(said, m.Task+": "+done.Text)
		last, terms.Extends = done, done.Undo
	}
	last.Text = strings.Join(said, "\n")
	return last, nil
}

// squash makes one commit of all the members, or none.
func (r *Reviews) squash(ctx context.Context, members []member, request ext.Finish, terms landing.Terms) (ext.Finished, error) {
	for _, m := range members {
		if m.Source != reviews.Offer {
			return ext.Finished{}, ext.Errorf(ext.Invalid, "%s works in your checkout, and only tasks from worktrees can be squashed", m.Task)
		}
		terms.Together = append(terms.Together, m.Ref)
	}
	last := len(members) - 1
	terms.Together = terms.Together[:last]
	if tasks := r.Tasks.Board.Now(); tasks.Queue(request.ID) == nil {
		terms.Title = cmp.Or(tasks.Goal(request.ID), &task.Goal{}).Title
	}
	return r.Tasks.Finish(ctx, members[last].Ref, request, terms)
}

// askOnce has the answer to which branch is meant hold for the rest of a group, if those were all queued from one.
func (r *Reviews) askOnce(request ext.Finish, rest []member, ways []ext.FinishStep) {
	tasks := r.Tasks.Board.Now()
	differs := func(m member) bool {
		t := tasks.Task(m.Task)
		return tasks.Chosen(t) != "" || t.Origin.Ref != tasks.Task(rest[0].Task).Origin.Ref
	}
	if len(rest) == 1 || slices.ContainsFunc(rest, differs) {
		return
	}
	for i := range ways {
		ways[i].Finish.ID, ways[i].Finish.Revision = request.ID, request.Revision
	}
}

// unchanged finds what a refusal says of itself alone, which is not true once earlier tasks have landed.
var unchanged = regexp.MustCompile(`([Nn]othing) (was (?:changed|committed))`)

// stoppedAt adds what did land, and the step that undoes it, to the outcome of a task that did not.
func stoppedAt(id string, done ext.Finished, err error, landed, undo string) (ext.Finished, error) {
	why := cmp.Or(err, errors.New(done.Text)).Error()
	done.Text = fmt.Sprintf("%s\n%s was not committed: %s", landed, id, unchanged.ReplaceAllString(why, "$1 more $2"))
	done.Undo = undo
	if err != nil {
		err = ext.Errorf(ext.CodeOf(err), "%s\n`lanehand undo %s` takes back what was committed.", done.Text, undo)
	}
	return done, err
}

// Undo takes a step back.
func (r *Reviews) Undo(ctx context.Context, ref ext.UndoRef) (ext.UndoStep, error) {
	step, err := r.Tasks.Undo(ctx, ref)
	changed := task.IDs(r.Tasks.Board.Now().Holding(step.Review))
	for _, shift := range step.Tasks {
		changed = append(changed, shift.Task)
	}
	r.Tasks.Settle(ctx, changed...)
	return step.View(), err
}

// Steps lists what can be undone, newest first.
func (r *Reviews) Steps(context.Context) (shown []ext.UndoStep, err error) {
	all, err := r.Tasks.Journal.Steps()
	for _, step := range all {
		shown = append(shown, step.View())
	}
	return shown, err
}
