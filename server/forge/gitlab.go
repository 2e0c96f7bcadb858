package forge

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
	"golang.org/x/time/rate"

	ext "lanehand/protocol-ext"
)

type gitLab struct {
	repository
	api *gitlab.Client
}

// newGitLab leaves the token, retries and the rate limit to the link.
func newGitLab(at repository) (Forge, error) {
	api, err := gitlab.NewAuthSourceClient(gitlab.Unauthenticated{}, gitlab.WithBaseURL(at.site.API()), gitlab.WithHTTPClient(at.client),
		gitlab.WithoutRetries(), gitlab.WithCustomLimiter(rate.NewLimiter(rate.Inf, 0)))
	return gitLab{at, api}, err
}

var gitLabPage = gitlab.ListOptions{PerPage: pageSize}

// gitLabPages follows a list of one thing in a project, such as an issue's notes.
func gitLabPages[K, O, T any](
	ctx context.Context, g gitLab, list func(any, K, O, ...gitlab.RequestOptionFunc) ([]T, *gitlab.Response, error), of K, options O,
) iter.Seq2[T, error] {
	return gitlab.Scan2(func(page gitlab.PaginationOptionFunc) ([]T, *gitlab.Response, error) {
		return list(g.site.Path, of, options, page, gitlab.WithContext(ctx))
	})
}

func (g gitLab) Issues(ctx context.Context) ([]ext.Issue, error) {
	options := &gitlab.ListProjectIssuesOptions{ListOptions: gitLabPage, State: new("opened")}
	open := gitlab.Scan2(func(page gitlab.PaginationOptionFunc) ([]*gitlab.Issue, *gitlab.Response, error) {
		return g.api.Issues.ListProjectIssues(g.site.Path, options, page, gitlab.WithContext(ctx))
	})
	return gather(open, MaxIssues, func(issue *gitlab.Issue) (ext.Issue, bool) { return gitLabIssue(issue), true })
}

func gitLabIssue(issue *gitlab.Issue) ext.Issue {
	return ext.Issue{Number: int(issue.IID), URL: issue.WebURL, Title: issue.Title, Author: cmp.Or(issue.Author, &gitlab.IssueAuthor{}).Username}
}

func (g gitLab) Issue(ctx context.Context, number int) (Issue, error) {
	issue, _, err := g.api.Issues.GetIssue(g.site.Path, int64(number), gitlab.WithContext(ctx))
	if err != nil {
		return Issue{}, err
	}
	options := &gitlab.ListIssueNotesOptions{ListOptions: gitLabPage, Sort: new("asc")}
	remarks, err := g.remarksOf(ctx, gitLabPages(ctx, g, g.api.Notes.ListIssueNotes, issue.IID, options))
	return Issue{gitLabIssue(issue), issue.Description, remarks}, err
}

// verdicts are the notes in which GitLab itself records a review's outcome.
var verdicts = map[string]ext.Remark{
	"approved this merge request": {Approves: true},
	"requested changes":           {Objects: true},
}

func (g gitLab) remarksOf(ctx context.Context, notes iter.Seq2[*gitlab.Note, error]) ([]ext.Remark, error) {
	users, withdrawn := map[string]int64{}, map[string]int{}
	count := 0
	remarks, err := gather(notes, 0, func(note *gitlab.Note) (ext.Remark, bool) {
		users[note.Author.Username] = note.Author.ID
		remark, wanted := ext.Remark{Text: note.Body}, !note.Resolved
		if note.System {
			remark, wanted = verdicts[note.Body]
		}
		if note.System && note.Body == "unapproved this merge request" {
			withdrawn[note.Author.Username] = count
		}
		if wanted {
			count++
		}
		remark.ID, remark.Author = fmt.Sprint("note-", note.ID), note.Author.Username
		if at := note.Position; at != nil {
			remark.Path, remark.Line = at.NewPath, int(cmp.Or(at.NewLine, at.OldLine))
		}
		return remark, wanted
	})
	if err != nil {
		return nil, err
	}
	for i, remark := range remarks {
		remarks[i].Approves = remark.Approves && i >= withdrawn[remark.Author]
	}
	return markWriters(remarks, func(author string) (bool, error) {
		member, _, err := g.api.ProjectMembers.GetInheritedProjectMember(g.site.Path, users[author], gitlab.WithContext(ctx))
		return err == nil && member.AccessLevel >= gitlab.DeveloperPermissions, err
	})
}

func (g gitLab) Find(ctx context.Context, branch string) (Pull, error) {
	options := &gitlab.ListProjectMergeRequestsOptions{ListOptions: gitLabPage, State: new("opened"), SourceBranch: &branch}
	open := gitlab.Scan2(func(page gitlab.PaginationOptionFunc) ([]*gitlab.BasicMergeRequest, *gitlab.Response, error) {
		return g.api.MergeRequests.ListProjectMergeRequests(g.site.Path, options, page, gitlab.WithContext(ctx))
	})
	found, err := gather(open, 1, func(pull *gitlab.BasicMergeRequest) (Pull, bool) {
		return gitLabPull(pull), pull.SourceProjectID == pull.TargetProjectID
	})
	return append(found, Pull{})[0], err
}

func gitLabPull(pull *gitlab.BasicMergeRequest) Pull {
	return Pull{
		Number: int(pull.IID), URL: pull.WebURL, Title: pull.Title, Body: pull.Description,
		Branch: pull.SourceBranch, Base: pull.TargetBranch, Commit: pull.SHA,
		State: pullState(pull.State == "opened" || pull.State == "locked", pull.State == "merged"),
	}
}

func (g gitLab) Pull(ctx context.Context, number int) (Pull, error) {
	pull, _, err := g.api.MergeRequests.GetMergeRequest(g.site.Path, int64(number), nil, gitlab.WithContext(ctx))
	if err != nil {
		return Pull{}, err
	}
	return gitLabPull(&pull.BasicMergeRequest), nil
}

func (g gitLab) Open(ctx context.Context, pull Pull) (Pull, error) {
	if pull.Draft {
		pull.Title = "Draft: " + pull.Title
	}
	want := &gitlab.CreateMergeRequestOptions{Title: &pull.Title, Description: &pull.Body, SourceBranch: &pull.Branch, TargetBranch: &pull.Base}
	opened, _, err := g.api.MergeRequests.CreateMergeRequest(g.site.Path, want, gitlab.WithContext(ctx))
	if err != nil {
		return Pull{}, err
	}
	return gitLabPull(&opened.BasicMergeRequest), nil
}

func (g gitLab) Edit(ctx context.Context, pull Pull) error {
	want := &gitlab.UpdateMergeRequestOptions{Title: &pull.Title, Description: &pull.Body, TargetBranch: &pull.Base}
	_, _, err := g.api.MergeRequests.UpdateMergeRequest(g.site.Path, int64(pull.Number), want, gitlab.WithContext(ctx))
	return err
}

// Checks reads a commit's statuses, which include its jobs under their own ids.
func (g gitLab) Checks(ctx context.Context, pull Pull) ([]ext.PullCheck, error) {
	latest := gitLabPages(ctx, g, g.api.Commits.GetCommitStatuses, pull.Commit, &gitlab.GetCommitStatusesOptions{ListOptions: gitLabPage})
	statuses, err := gather(latest, 0, func(status *gitlab.CommitStatus) (*gitlab.CommitStatus, bool) { return status, true })
	// A commit may have had several pipelines.
	newest := map[string]int64{}
	for _, status := range statuses {
		newest[status.Name] = max(newest[status.Name], status.ID)
	}
	var checks []ext.PullCheck
	for _, status := range statuses {
		check := ext.PullCheck{Name: status.Name, State: stateOf(status.Status), Text: status.Description, URL: status.TargetURL, Job: status.ID}
		if status.AllowFailure && check.State == ext.CheckFailed {
			check.State = ext.CheckSkipped
		}
		if status.ID == newest[status.Name] {
			checks = append(checks, check)
		}
	}
	return checks, err
}

func (g gitLab) Log(ctx context.Context, check ext.PullCheck) (string, error) {
	trace, _, err := g.api.Jobs.GetTraceFile(g.site.Path, check.Job, gitlab.WithContext(ctx))
	if err != nil {
		return "", unlessMissing(err)
	}
	log, err := io.ReadAll(trace)
	return string(log), err
}

func (g gitLab) Remarks(ctx context.Context, number int) ([]ext.Remark, error) {
	options := &gitlab.ListMergeRequestNotesOptions{ListOptions: gitLabPage, Sort: new("asc")}
	return g.remarksOf(ctx, gitLabPages(ctx, g, g.api.Notes.ListMergeRequestNotes, int64(number), options))
}
