// Package reviewing does what the user asks of a review, by whichever name they call it: its own, a session's, a task's,
// a queue's or a goal's. Each of the last two stands for its tasks in review, in order, and shows their hunks as T3/H1.
package reviewing

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/singleflight"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/reviews"
	"lanehand/server/internal/work/change"
	"lanehand/server/internal/work/queue"
)

// Reviews serves one repository.
type Reviews struct {
	Tasks *queue.Manager
	// finishing lets a finish that is asked for twice at once, as by a double click, happen once.
	finishing singleflight.Group
}

// member is one of the reviews that a name stands for.
type member struct {
	change.Ref
	// prefix is what a queue puts before its hunks.
	prefix string
}

func (r *Reviews) members(name string) (members []member, err error) {
	ref, err := r.Tasks.Changes.Resolve(name)
	group, isGroup := r.Tasks.Board.Now().Group(name)
	if err == nil || !isGroup {
		return []member{{Ref: ref}}, err
	}
	for _, t := range group {
		if t.State == ext.TaskReview {
			members = append(members, member{change.RefOf(t), t.ID + "/"})
		}
	}
	if len(members) == 0 {
		return nil, ext.Errorf(ext.NotFound, "%s has no task in review", name)
	}
	return members, nil
}

// Members names the reviews that a name stands for.
func (r *Reviews) Members(_ context.Context, ref ext.TaskRef) (ids []string, err error) {
	members, err := r.members(ref.ID)
	for _, m := range members {
		ids = append(ids, cmp.Or(m.Task, m.ID))
	}
	return ids, err
}

// Resolve finds one review. For a queue that is its first task's.
func (r *Reviews) Resolve(name string) (change.Ref, error) {
	members, err := r.members(name)
	if err != nil {
		return change.Ref{}, err
	}
	return members[0].Ref, nil
}

// Start opens a task's own review for its session, since one of what is uncommitted would be of the queue's worktree.
func (r *Reviews) Start(ctx context.Context, request ext.NewReview) (ext.ReviewSummary, error) {
	caller := ext.CallerOf(ctx)
	t := r.Tasks.Board.Now().WorkedOnBy(cmp.Or(caller.Session, strings.ToUpper(request.Session)))
	if t == nil {
		return r.Tasks.Changes.Start(ctx, request)
	}
	if caller.Role != ext.RoleUser {
		return ext.ReviewSummary{}, ext.Errorf(ext.Conflict, "a task goes to review by itself; end it with task_report")
	}
	shown, err := r.Tasks.Changes.Show(ctx, change.RefOf(t), ext.ReviewQuery{})
	return shown.ReviewSummary, err
}

// Show returns a review as the files are now.
func (r *Reviews) Show(ctx context.Context, query ext.ReviewQuery) (all ext.Review, err error) {
	members, err := r.members(query.ID)
	if err != nil {
		return all, err
	}
	all.ID = query.ID
	for i, m := range members {
		one, err := r.Tasks.Changes.Show(ctx, m.Ref, query)
		if why := r.Tasks.Conflict(ctx, m.Task); why != "" {
			one.Checks = append(slices.Clone(one.Checks), why+" Finishing offers to send it back to its agent.")
		}
		one.Branch = r.branchOf(ctx, m.Ref, one.Root)
		if m.prefix == "" || err != nil {
			return one, err
		}
		if i == 0 {
			all.Branch = one.Branch
		} else if all.Branch != one.Branch {
			all.Branch = ""
		}
		for _, file := range one.Files {
			for i := range file.Hunks {
				file.Hunks[i].ID = m.prefix + file.Hunks[i].ID
			}
		}
		for _, check := range one.Checks {
			all.Checks = append(all.Checks, m.Task+": "+check)
		}
		all.Title = strings.TrimSpace(all.Title + " " + m.Task)
		all.Summary = strings.TrimSpace(all.Summary + "\n" + m.Task + ": " + one.Summary)
		all.Files = append(all.Files, one.Files...)
		all.Skipped = append(all.Skipped, one.Skipped...)
		all.Comments = append(all.Comments, one.Comments...)
		all.Round, all.Actions = max(all.Round, one.Round), one.Actions
		addCounts(&all.ReviewSummary, one.ReviewSummary)
	}
	return all, nil
}

// branchOf names the branch that a review would be committed on. root has its files.
func (r *Reviews) branchOf(ctx context.Context, ref change.Ref, root string) string {
	if t := r.Tasks.Board.Now().Task(ref.Task); t != nil && ref.Source == reviews.Offer {
		return t.Origin.Branch()
	}
	at, err := r.Tasks.Checkouts.At(ctx, root)
	if root == "" || err != nil || at.Git.Private {
		return ""
	}
	return at.Repo(ctx).CurrentBranch(ctx)
}

func addCounts(all *ext.ReviewSummary, one ext.ReviewSummary) {
	all.FileCount += one.FileCount
	all.Unsent += one.Unsent
	all.Pending += one.Pending
	all.Accepted += one.Accepted
	all.Rejected += one.Rejected
}

// Judge gives hunks a verdict.
func (r *Reviews) Judge(ctx context.Context, request ext.Judgement) (all ext.Judged, err error) {
	members, err := r.members(request.ID)
	if err != nil {
		return all, err
	}
	var changed []string
	defer func() { r.Tasks.Settle(ctx, changed...) }()
	for _, m := range members {
		own := request
		own.Hunks = m.own(request.Hunks)
		if len(own.Hunks) == 0 && len(request.Hunks) > 0 {
			continue
		}
		one, err := r.Tasks.Changes.Judge(ctx, m.Ref, own)
		if one.Undo != "" || one.Sent != nil {
			changed = append(changed, r.tasksOf(m.Ref, one.Sent)...)
		}
		if m.prefix == "" || err != nil {
			return one, err
		}
		all.Review.ID = request.ID
		all.Hunks = append(all.Hunks, one.Hunks...)
		all.Conflicts = append(all.Conflicts, one.Conflicts...)
		all.Undo, all.Sent = cmp.Or(one.Undo, all.Undo), cmp.Or(all.Sent, one.Sent)
		addCounts(&all.Review, one.Review)
	}
	if all.Review.ID == "" {
		err = ext.Errorf(ext.NotFound, "a queue's hunks are named with their task, as `lanehand review show %s` has them", request.ID)
	}
	return all, err
}

// own returns those of the named hunks that are the member's.
func (m member) own(hunks []string) (own []string) {
	for _, hunk := range hunks {
		if id, ok := strings.CutPrefix(strings.ToUpper(hunk), m.prefix); ok {
			own = append(own, id)
		}
	}
	return own
}

// tasksOf names the tasks whose lines a review holds, and the one that its comments were sent to.
func (r *Reviews) tasksOf(ref change.Ref, sent *ext.Accepted) []string {
	tasks := r.Tasks.Board.Now()
	ids := task.IDs(tasks.Holding(ref.ID))
	if t := tasks.WorkedOnBy(cmp.Or(sent, &ext.Accepted{}).Session); t != nil && !slices.Contains(ids, t.ID) {
		ids = append(ids, t.ID)
	}
	return ids
}

// Comment adds feedback for the agent.
func (r *Reviews) Comment(ctx context.Context, comment ext.NewComment) (ext.Comment, error) {
	if id, hunk, named := strings.Cut(comment.Hunk, "/"); named {
		comment.ID, comment.Hunk = id, hunk
	}
	ref, err := r.Resolve(comment.ID)
	if err != nil {
		return ext.Comment{}, err
	}
	return r.Tasks.Changes.Comment(ctx, ref, comment)
}

// Test runs the tests of a review, or of each of a queue's. It returns the first that does not pass, or else the last.
func (r *Reviews) Test(ctx context.Context, query ext.ReviewQuery) (summary ext.ReviewSummary, err error) {
	members, err := r.members(query.ID)
	for i := 0; i < len(members) && err == nil; i++ {
		summary, err = r.Tasks.Changes.Test(ctx, members[i].Ref)
		if tests := summary.Tests; tests != nil && tests.State != ext.EvidencePassed && tests.State != ext.EvidenceNone {
			break
		}
	}
	return summary, err
}

// Cover asks the agent for tests of the lines that none runs.
func (r *Reviews) Cover(ctx context.Context, query ext.ReviewQuery) (ext.Finished, error) {
	ref, err := r.Resolve(query.ID)
	if err != nil {
		return ext.Finished{}, err
	}
	sent, err := r.Tasks.Changes.Cover(ctx, ref)
	r.Tasks.Settle(ctx, r.tasksOf(ref, sent.Sent)...)
	return sent, err
}
