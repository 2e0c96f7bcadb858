package task

import (
	"cmp"
	"slices"

	ext "lanehand/protocol-ext"
)

// BranchPrefix begins the full name of a branch.
const BranchPrefix = "refs/heads/"

// Chosen is the branch that the user has named for a task: its own, or else its goal's, or else its queue's.
func (b *Board) Chosen(t *Task) string {
	chosen := t.Onto
	if chosen == "" && t.Goal != "" {
		chosen = cmp.Or(b.Goal(t.Goal), &Goal{}).Branch
	}
	if chosen == "" && t.Queue != "" {
		chosen = cmp.Or(b.Queue(t.Queue), &Queue{}).Branch
	}
	return chosen
}

// Toward returns the origin of a task that is meant for a branch. For "" that is the one it was queued from.
func (o Origin) Toward(chosen string) Origin {
	from := cmp.Or(o.From, o.Ref)
	o.Ref, o.From = from, ""
	if chosen != "" {
		o.Ref, o.From = BranchPrefix+chosen, from
	}
	return o
}

// Renamed returns the origin after a branch has been given another name. Both are short names.
func (o Origin) Renamed(old, now string) Origin {
	for _, ref := range []*string{&o.Ref, &o.From} {
		if *ref == BranchPrefix+old {
			*ref = BranchPrefix + now
		}
	}
	return o
}

// Retargeted lists the tasks in review that were meant for another branch on an earlier board, in the order to restack them.
func (b *Board) Retargeted(earlier *Board) (moved []*Task) {
	for i, old := range earlier.Tasks {
		if t := b.Tasks[i]; t.State == ext.TaskReview && t.Origin.Ref != old.Origin.Ref {
			moved = append(moved, t)
		}
	}
	slices.SortFunc(moved, func(x, y *Task) int { return x.Run.Order - y.Run.Order })
	return moved
}

// MayRetarget refuses another branch for a task whose commit has been made, or is being made.
func (t *Task) MayRetarget() error {
	switch {
	case t.Landing != "":
		return ext.Errorf(ext.Conflict, "%s is %s; try again when that has ended", t.ID, t.Landing)
	case t.State == ext.TaskDone:
		return ext.Errorf(ext.Conflict, "%s is done; take it back with `lanehand undo %[1]s` to commit it on another branch", t.ID)
	}
	return nil
}

// BranchesOf lists the branches of a goal: the one chosen for it, or else those that its tasks were committed on.
func (b *Board) BranchesOf(goal *Goal) (branches []string) {
	if goal.Branch != "" {
		return []string{goal.Branch}
	}
	for _, t := range b.Tasks {
		if t.Goal == goal.ID && t.Result.Branch != "" && !slices.Contains(branches, t.Result.Branch) {
			branches = append(branches, t.Result.Branch)
		}
	}
	return branches
}
