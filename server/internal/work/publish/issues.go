package publish

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/forge"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/pull"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/work/queue"
)

// longestIssue is in bytes.
const longestIssue = 128 << 10

func (p *Publisher) usualForge(ctx context.Context) (connection, error) {
	h, err := p.usual(ctx)
	if err != nil {
		return connection{}, err
	}
	return p.connect(ctx, h)
}

// Issues lists the open ones, with their tasks.
func (p *Publisher) Issues(ctx context.Context) ([]ext.Issue, error) {
	from, err := p.usualForge(ctx)
	if err != nil {
		return nil, err
	}
	issues, err := from.Issues(ctx)
	imported := importedOn(p.Tasks.Board.Now())
	for i := range issues {
		issues[i].Task = imported[issues[i].URL]
	}
	return issues, forge.Explain(err)
}

// importedOn gives, by its address, the task of each issue. One that was dismissed does not count.
func importedOn(board *task.Board) map[string]string {
	imported := map[string]string{}
	for _, t := range board.Tasks {
		if t.Issue.URL != "" && t.State != ext.TaskDismissed {
			imported[t.Issue.URL] = t.ID
		}
	}
	return imported
}

// Import makes drafts of all the issues, or of none.
func (p *Publisher) Import(ctx context.Context, want ext.Import) (views []ext.Task, err error) {
	from, err := p.usualForge(ctx)
	if err != nil {
		return nil, err
	}
	issues := make([]forge.Issue, len(want.Issues))
	for i, name := range want.Issues {
		if issues[i], err = from.issueNamed(ctx, name); err != nil {
			return nil, fmt.Errorf("nothing was imported, because of %s: %w", name, forge.Explain(err))
		}
	}
	var imported map[string]string
	err = p.Tasks.Edit(ctx, "task/import", func(e *queue.Edit) error {
		imported = importedOn(e.Board)
		for _, issue := range issues {
			if imported[issue.URL] != "" {
				continue
			}
			t, err := e.Add(ext.NewTask{Prompt: promptOf(issue), Goal: want.Goal})
			if err != nil {
				return err
			}
			imported[issue.URL] = t.ID
			e.Amend(t.ID, func(t *task.Task) { t.Issue = ext.Issue{Number: issue.Number, URL: issue.URL} })
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	views, _ = p.Tasks.Glance(func(t *task.Task) bool {
		return slices.ContainsFunc(issues, func(issue forge.Issue) bool { return imported[issue.URL] == t.ID })
	})
	return views, nil
}

// issueNamed takes 12, #12, or the address of an issue of this repository.
func (c connection) issueNamed(ctx context.Context, name string) (forge.Issue, error) {
	if address, err := url.Parse(name); err == nil && address.Host != "" {
		if !c.owns(address.Path) {
			return forge.Issue{}, ext.Errorf(ext.Invalid, "it is no issue of %s", c.repository())
		}
		name = path.Base(address.Path)
	}
	number, err := strconv.Atoi(strings.TrimPrefix(name, "#"))
	if err != nil || number < 1 {
		return forge.Issue{}, ext.Errorf(ext.Invalid, "it is neither an issue's number nor its address")
	}
	return c.Issue(ctx, number)
}

func promptOf(issue forge.Issue) string {
	issue.Title = strings.Join(strings.Fields(pull.Visible(issue.Title)), " ")
	issue.Body = pull.Visible(prompt.Clip(issue.Body, longestIssue))
	issue.Remarks = slices.DeleteFunc(fitToKeep(issue.Remarks), func(remark ext.Remark) bool { return remark.Text == "" })
	issue.Remarks = issue.Remarks[max(0, len(issue.Remarks)-mostRemarks):]
	return prompt.Render("task-issue", issue)
}
