package forge

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	ext "lanehand/protocol-ext"
)

type gitea struct{ repository }

// api makes a client for one call, since the library takes its context there. With no version to check, that cannot fail.
func (g gitea) api(ctx context.Context) *sdk.Client {
	api, _ := sdk.NewClient(g.site.URL, sdk.SetHTTPClient(g.client), sdk.SetContext(ctx), sdk.SetGiteaVersion(""))
	return api
}

// giteaPages follows a list. Some of Gitea's name no next page, and only give their total.
func giteaPages[T any](list func(sdk.ListOptions) ([]T, *sdk.Response, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for page, seen := 1, 0; ; page++ {
			items, response, err := list(sdk.ListOptions{Page: page, PageSize: pageSize})
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			seen += len(items)
			total, _ := strconv.Atoi(response.Header.Get("X-Total-Count"))
			if len(items) == 0 || response.NextPage == 0 && seen >= total {
				return
			}
		}
	}
}

func (g gitea) Issues(ctx context.Context) ([]ext.Issue, error) {
	open := giteaPages(func(page sdk.ListOptions) ([]*sdk.Issue, *sdk.Response, error) {
		return g.api(ctx).ListRepoIssues(g.owner, g.name, sdk.ListIssueOption{ListOptions: page, State: sdk.StateOpen, Type: sdk.IssueTypeIssue})
	})
	return gather(open, MaxIssues, func(issue *sdk.Issue) (ext.Issue, bool) { return giteaIssue(issue), true })
}

func giteaIssue(issue *sdk.Issue) ext.Issue {
	return ext.Issue{Number: int(issue.Index), URL: issue.HTMLURL, Title: issue.Title, Author: giteaName(issue.Poster)}
}

func giteaName(user *sdk.User) string { return cmp.Or(user, &sdk.User{}).UserName }

func (g gitea) Issue(ctx context.Context, number int) (Issue, error) {
	issue, _, err := g.api(ctx).GetIssue(g.owner, g.name, int64(number))
	if err != nil {
		return Issue{}, err
	}
	if issue.PullRequest != nil {
		return Issue{}, notAnIssue(number)
	}
	remarks, err := g.withComments(ctx, number, nil)
	return Issue{giteaIssue(issue), issue.Body, remarks}, err
}

// withComments adds the plain comments, which come on one page, and marks the writers among all.
func (g gitea) withComments(ctx context.Context, number int, remarks []ext.Remark) ([]ext.Remark, error) {
	comments, _, err := g.api(ctx).ListIssueComments(g.owner, g.name, int64(number), sdk.ListIssueCommentOptions{ListOptions: sdk.ListOptions{Page: -1}})
	if err != nil {
		return nil, err
	}
	for _, comment := range comments {
		remark := ext.Remark{ID: fmt.Sprint("comment-", comment.ID), Text: comment.Body}
		// A migrated comment stands under the name of whoever migrated it.
		if comment.OriginalAuthor == "" {
			remark.Author = giteaName(comment.Poster)
		}
		remarks = append(remarks, remark)
	}
	return markWriters(remarks, func(author string) (bool, error) {
		level, _, err := g.api(ctx).CollaboratorPermission(g.owner, g.name, author)
		writing := []sdk.AccessMode{sdk.AccessModeWrite, sdk.AccessModeAdmin, sdk.AccessModeOwner}
		return level != nil && slices.Contains(writing, level.Permission), err
	})
}

func (g gitea) Find(ctx context.Context, branch string) (Pull, error) {
	open := giteaPages(func(page sdk.ListOptions) ([]*sdk.PullRequest, *sdk.Response, error) {
		return g.api(ctx).ListRepoPullRequests(g.owner, g.name, sdk.ListPullRequestsOptions{ListOptions: page, State: sdk.StateOpen})
	})
	found, err := gather(open, 1, func(pull *sdk.PullRequest) (Pull, bool) {
		converted, _ := giteaPull(pull, nil, nil)
		return converted, converted.Branch == branch && pull.Head.RepoID == pull.Base.RepoID
	})
	return append(found, Pull{})[0], err
}

func giteaPull(pull *sdk.PullRequest, _ *sdk.Response, err error) (Pull, error) {
	if err != nil || pull.Head == nil || pull.Base == nil {
		return Pull{}, err
	}
	return Pull{
		Number: int(pull.Index), URL: pull.HTMLURL, Title: pull.Title, Body: pull.Body,
		Branch: pull.Head.Ref, Base: pull.Base.Ref, Commit: pull.Head.Sha,
		State: pullState(pull.State == sdk.StateOpen, pull.HasMerged),
	}, nil
}

func (g gitea) Pull(ctx context.Context, number int) (Pull, error) {
	return giteaPull(g.api(ctx).GetPullRequest(g.owner, g.name, int64(number)))
}

func (g gitea) Open(ctx context.Context, pull Pull) (Pull, error) {
	if pull.Draft {
		pull.Title = "WIP: " + pull.Title
	}
	want := sdk.CreatePullRequestOption{Title: pull.Title, Body: pull.Body, Head: pull.Branch, Base: pull.Base}
	return giteaPull(g.api(ctx).CreatePullRequest(g.owner, g.name, want))
}

func (g gitea) Edit(ctx context.Context, pull Pull) error {
	want := sdk.EditPullRequestOption{Title: pull.Title, Body: &pull.Body, Base: pull.Base}
	_, _, err := g.api(ctx).EditPullRequest(g.owner, g.name, int64(pull.Number), want)
	return err
}

// Checks reads all statuses, since the library cannot page through the latest ones.
func (g gitea) Checks(ctx context.Context, pull Pull) (checks []ext.PullCheck, err error) {
	every := giteaPages(func(page sdk.ListOptions) ([]*sdk.Status, *sdk.Response, error) {
		return g.api(ctx).ListStatuses(g.owner, g.name, pull.Commit, sdk.ListStatusesOption{ListOptions: page})
	})
	latest := map[string]*sdk.Status{}
	for status, err := range every {
		if err != nil {
			return nil, err
		}
		if other := latest[status.Context]; other == nil || other.ID < status.ID {
			latest[status.Context] = status
		}
	}
	for _, name := range slices.Sorted(maps.Keys(latest)) {
		status := latest[name]
		checks = append(checks, ext.PullCheck{Name: name, State: stateOf(string(status.State)), Text: status.Description, URL: status.TargetURL})
	}
	return checks, nil
}

// Log finds the job of Gitea Actions by its page, which is all that a status says of it.
func (g gitea) Log(ctx context.Context, check ext.PullCheck) (string, error) {
	if !strings.Contains(check.URL, "/actions/runs/") {
		return "", nil
	}
	failed := giteaPages(func(page sdk.ListOptions) ([]*sdk.ActionWorkflowJob, *sdk.Response, error) {
		list, response, err := g.api(ctx).ListRepoActionJobs(g.owner, g.name, sdk.ListRepoActionJobsOptions{ListOptions: page, Status: "failure"})
		return cmp.Or(list, &sdk.ActionWorkflowJobsResponse{}).Jobs, response, err
	})
	jobs, err := gather(failed, 1, func(job *sdk.ActionWorkflowJob) (int64, bool) {
		return job.ID, strings.HasSuffix(job.HTMLURL, check.URL)
	})
	if len(jobs) == 0 {
		return "", unlessMissing(err)
	}
	log, _, err := g.api(ctx).GetRepoActionJobLogs(g.owner, g.name, jobs[0])
	return string(log), unlessMissing(err)
}

func (g gitea) Remarks(ctx context.Context, number int) (remarks []ext.Remark, err error) {
	reviews := giteaPages(func(page sdk.ListOptions) ([]*sdk.PullReview, *sdk.Response, error) {
		return g.api(ctx).ListPullReviews(g.owner, g.name, int64(number), sdk.ListPullReviewsOptions{ListOptions: page})
	})
	for review, err := range reviews {
		if err != nil {
			return nil, err
		}
		if review.State == sdk.ReviewStatePending || review.State == sdk.ReviewStateRequestReview {
			continue
		}
		// Only an administrator may ask about others' access. Anyone sees that a review is official, which takes write access.
		summary := ext.Remark{ID: fmt.Sprint("review-", review.ID), Author: giteaName(review.Reviewer), Writer: review.Official, Text: review.Body}
		summary.Approves, summary.Objects = review.State == sdk.ReviewStateApproved, review.State == sdk.ReviewStateRequestChanges
		if !review.Dismissed {
			remarks = append(remarks, summary)
		}
		onLines, err := g.onLines(ctx, number, review)
		if err != nil {
			return nil, err
		}
		remarks = append(remarks, onLines...)
	}
	return g.withComments(ctx, number, remarks)
}

func (g gitea) onLines(ctx context.Context, number int, review *sdk.PullReview) (remarks []ext.Remark, err error) {
	if review.CodeCommentsCount == 0 {
		return nil, nil
	}
	comments, _, err := g.api(ctx).ListPullReviewComments(g.owner, g.name, int64(number), review.ID)
	for _, comment := range comments {
		if comment.Resolver == nil {
			remarks = append(remarks, ext.Remark{
				ID: fmt.Sprint("line-", comment.ID), Author: giteaName(comment.Reviewer), Text: comment.Body,
				Path: comment.Path, Line: int(cmp.Or(comment.LineNum, comment.OldLineNum)),
			})
		}
	}
	return remarks, err
}
