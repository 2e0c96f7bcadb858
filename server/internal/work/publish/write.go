package publish

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/pull"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
	"lanehand/server/secret"
)

// longestTitle is within every forge's limit, in bytes.
const longestTitle = 240

// write words the pull request. What people have written in an existing one stays.
func (p *Publisher) write(ctx context.Context, n *plan) error {
	commits, err := n.repo.Log(ctx, n.tip, n.baseTip)
	if err != nil {
		return err
	}
	if len(commits) == 0 {
		return ext.Errorf(ext.Invalid, "%s has no commit that %s lacks; commit its tasks first", n.Branch, n.base)
	}
	board := p.Tasks.Board.Now()
	entries, err := n.entries(ctx, board, commits)
	if err != nil {
		return err
	}
	text := n.existing.Body
	if n.existing.Number == 0 {
		// It comes from the base, so that the work itself cannot have changed it.
		found, err := n.repo.ReadTree(ctx, n.baseTip, pull.Templates)
		if err != nil {
			return err
		}
		for _, path := range pull.Templates {
			text = cmp.Or(text, found[path].Data)
		}
	}
	n.Body = pull.Fill(text, secret.Hide(pull.Summary(entries)), secret.Hide(pull.Tests(entries)))
	title := cmp.Or(goalOf(board, n.Branch).Title, commits[0].Subject)
	n.Title = cmp.Or(strings.TrimSpace(n.request.Title), n.existing.Title, prompt.Clip(title, longestTitle))
	return nil
}

// goalOf returns the latest goal that has a branch to itself, or an empty one.
func goalOf(board *task.Board, branch string) task.Goal {
	for _, goal := range slices.Backward(board.Goals) {
		if slices.Equal(board.BranchesOf(goal), []string{branch}) {
			return *goal
		}
	}
	return task.Goal{}
}

// entries finds the tasks of each commit, also of one that has been rebased.
func (n *plan) entries(ctx context.Context, board *task.Board, commits []git.Logged) (entries []pull.Entry, err error) {
	made := map[string][]*task.Task{}
	for _, t := range board.Tasks {
		if t.State == ext.TaskDone && t.Result.Commit != "" {
			made[t.Result.Commit] = append(made[t.Result.Commit], t)
		}
	}
	originals, err := n.repo.Describe(ctx, slices.Collect(maps.Keys(made)))
	marked := map[string]string{}
	for _, original := range originals {
		marked[original.Mark] = original.ID
	}
	for _, commit := range commits {
		entry, tasks := pull.Entry{Commit: commit.Commit}, made[commit.ID]
		if tasks == nil {
			tasks = made[marked[commit.Mark]]
		}
		for _, t := range tasks {
			work := pull.Work{Title: t.Title(), Result: t.Result}
			if n.to.owns(t.Issue.URL) {
				work.Closes = t.Issue.Number
			}
			entry.Tasks = append(entry.Tasks, work)
		}
		entries = append(entries, entry)
	}
	return entries, err
}

// owns reports whether an issue is one of this repository's. A forge may give its pages under another host than we know it by.
func (c connection) owns(issue string) bool {
	return strings.Contains(strings.ToLower(issue), "/"+strings.ToLower(c.site.Path)+"/")
}
