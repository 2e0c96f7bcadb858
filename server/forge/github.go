package forge

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-github/v93/github"

	ext "lanehand/protocol-ext"
)

type gitHub struct {
	repository
	api *github.Client
}

func newGitHub(at repository) (Forge, error) {
	api, err := github.NewClient(github.WithHTTPClient(at.client), github.WithURLs(new(at.site.API()), nil), github.WithDisableRateLimitCheck())
	return gitHub{at, api}, err
}

var gitHubPage = github.ListOptions{PerPage: pageSize}

func (g gitHub) Issues(ctx context.Context) ([]ext.Issue, error) {
	open := g.api.Issues.ListByRepoIter(ctx, g.owner, g.name, &github.IssueListByRepoOptions{ListOptions: gitHubPage})
	return gather(open, MaxIssues, func(issue *github.Issue) (ext.Issue, bool) { return gitHubIssue(issue), !issue.IsPullRequest() })
}

func gitHubIssue(issue *github.Issue) ext.Issue {
	return ext.Issue{Number: issue.GetNumber(), URL: issue.GetHTMLURL(), Title: issue.GetTitle(), Author: issue.GetUser().GetLogin()}
}

func (g gitHub) Issue(ctx context.Context, number int) (Issue, error) {
	issue, _, err := g.api.Issues.Get(ctx, g.owner, g.name, number)
	if err != nil {
		return Issue{}, err
	}
	if issue.IsPullRequest() {
		return Issue{}, notAnIssue(number)
	}
	remarks, err := g.comments(ctx, number)
	if err == nil {
		remarks, err = g.markWriters(ctx, remarks)
	}
	return Issue{gitHubIssue(issue), issue.GetBody(), remarks}, err
}

func (g gitHub) comments(ctx context.Context, number int) ([]ext.Remark, error) {
	all := g.api.Issues.ListCommentsIter(ctx, g.owner, g.name, number, &github.IssueListCommentsOptions{ListOptions: gitHubPage})
	return gather(all, 0, func(comment *github.IssueComment) (ext.Remark, bool) {
		return ext.Remark{ID: fmt.Sprint("comment-", comment.GetID()), Author: comment.GetUser().GetLogin(), Text: comment.GetBody()}, true
	})
}

func (g gitHub) markWriters(ctx context.Context, remarks []ext.Remark) ([]ext.Remark, error) {
	return markWriters(remarks, func(author string) (bool, error) {
		level, _, err := g.api.Repositories.GetPermissionLevel(ctx, g.owner, g.name, author)
		return level.GetPermission() == "admin" || level.GetPermission() == "write", err
	})
}

func (g gitHub) Find(ctx context.Context, branch string) (Pull, error) {
	found, _, err := g.api.PullRequests.List(ctx, g.owner, g.name, &github.PullRequestListOptions{State: "open", Head: g.owner + ":" + branch})
	if len(found) == 0 {
		return Pull{}, err
	}
	return gitHubPull(found[0], nil, nil)
}

func gitHubPull(pull *github.PullRequest, _ *github.Response, err error) (Pull, error) {
	return Pull{
		Number: pull.GetNumber(), URL: pull.GetHTMLURL(), Title: pull.GetTitle(), Body: pull.GetBody(),
		Branch: pull.GetHead().GetRef(), Base: pull.GetBase().GetRef(), Commit: pull.GetHead().GetSHA(),
		State: pullState(pull.GetState() == "open", pull.GetMerged()),
	}, err
}

func (g gitHub) Pull(ctx context.Context, number int) (Pull, error) {
	return gitHubPull(g.api.PullRequests.Get(ctx, g.owner, g.name, number))
}

func (g gitHub) Open(ctx context.Context, pull Pull) (Pull, error) {
	want := github.CreatePullRequest{Title: &pull.Title, Body: &pull.Body, Head: pull.Branch, Base: pull.Base, Draft: &pull.Draft}
	return gitHubPull(g.api.PullRequests.Create(ctx, g.owner, g.name, want))
}

func (g gitHub) Edit(ctx context.Context, pull Pull) error {
	want := &github.PullRequest{Title: &pull.Title, Body: &pull.Body, Base: &github.PullRequestBranch{Ref: &pull.Base}}
	_, _, err := g.api.PullRequests.Edit(ctx, g.owner, g.name, pull.Number, want)
	return err
}

// Checks has both of GitHub's kinds: check runs, and the older statuses.
func (g gitHub) Checks(ctx context.Context, pull Pull) ([]ext.PullCheck, error) {
	latest := g.api.Checks.ListCheckRunsForRefIter(ctx, g.owner, g.name, pull.Commit, &github.ListCheckRunsOptions{ListOptions: gitHubPage})
	runs, err := gather(latest, 0, func(run *github.CheckRun) (ext.PullCheck, bool) {
		check := ext.PullCheck{Name: run.GetName(), State: stateOf(run.GetConclusion()), URL: run.GetHTMLURL()}
		check.Text = strings.TrimSpace(run.GetOutput().GetTitle() + "\n" + run.GetOutput().GetSummary())
		// The check run of an Actions job has the job's id.
		if run.GetApp().GetSlug() == "github-actions" {
			check.Job = run.GetID()
		}
		return check, true
	})
	if err != nil {
		return nil, err
	}
	combined := g.api.Repositories.ListCombinedStatusIter(ctx, g.owner, g.name, pull.Commit, new(gitHubPage))
	statuses, err := gather(combined, 0, func(status *github.RepoStatus) (ext.PullCheck, bool) {
		return ext.PullCheck{Name: status.GetContext(), State: stateOf(status.GetState()), Text: status.GetDescription(), URL: status.GetTargetURL()}, true
	})
	return append(runs, statuses...), err
}

func (g gitHub) Log(ctx context.Context, check ext.PullCheck) (string, error) {
	if check.Job == 0 {
		return "", nil
	}
	address, _, err := g.api.Actions.GetWorkflowJobLogs(ctx, g.owner, g.name, check.Job, 1)
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return "", err
	}
	response, err := g.client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s answered: %s", address.Host, response.Status)
	}
	log, err := io.ReadAll(response.Body)
	return string(log), err
}

func (g gitHub) Remarks(ctx context.Context, number int) ([]ext.Remark, error) {
	submitted := g.api.PullRequests.ListReviewsIter(ctx, g.owner, g.name, number, new(gitHubPage))
	reviews, err := gather(submitted, 0, func(review *github.PullRequestReview) (ext.Remark, bool) {
		remark := ext.Remark{ID: fmt.Sprint("review-", review.GetID()), Author: review.GetUser().GetLogin(), Text: review.GetBody()}
		remark.Approves, remark.Objects = review.GetState() == "APPROVED", review.GetState() == "CHANGES_REQUESTED"
		return remark, review.GetState() != "PENDING" && review.GetState() != "DISMISSED"
	})
	if err != nil {
		return nil, err
	}
	inline := g.api.PullRequests.ListCommentsIter(ctx, g.owner, g.name, number, &github.PullRequestListCommentsOptions{ListOptions: gitHubPage})
	onLines, err := gather(inline, 0, func(comment *github.PullRequestComment) (ext.Remark, bool) {
		return ext.Remark{
			ID: fmt.Sprint("line-", comment.GetID()), Author: comment.GetUser().GetLogin(), Text: comment.GetBody(),
			Path: comment.GetPath(), Line: cmp.Or(comment.GetLine(), comment.GetOriginalLine()),
		}, true
	})
	if err != nil {
		return nil, err
	}
	comments, err := g.comments(ctx, number)
	if err != nil {
		return nil, err
	}
	return g.markWriters(ctx, slices.Concat(reviews, onLines, comments))
}
