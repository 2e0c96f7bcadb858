// Package forge speaks to GitHub, GitLab, and Gitea or Forgejo, through one interface. It can merge nothing.
package forge

import (
	"context"
	"iter"
	"net/http"
	"path"
	"strings"

	ext "lanehand/protocol-ext"
)

// Forge is one repository on a forge. Every list is whole, however many pages it has, but for Issues.
type Forge interface {
	// Issues returns the open ones, newest first, up to MaxIssues.
	Issues(ctx context.Context) ([]ext.Issue, error)
	Issue(ctx context.Context, number int) (Issue, error)
	// Find returns the open pull request from a branch of this very repository. Its number is 0 if there is none.
	Find(ctx context.Context, branch string) (Pull, error)
	Pull(ctx context.Context, number int) (Pull, error)
	Open(ctx context.Context, pull Pull) (Pull, error)
	// Edit sets a pull request's title, text and base.
	Edit(ctx context.Context, pull Pull) error
	// Checks returns the latest result of each check of a pull request's commit.
	Checks(ctx context.Context, pull Pull) ([]ext.PullCheck, error)
	// Log returns a check's output, or "" if the forge has none.
	Log(ctx context.Context, check ext.PullCheck) (string, error)
	Remarks(ctx context.Context, number int) ([]ext.Remark, error)
}

// MaxIssues bounds a list that is for picking from.
const MaxIssues = 1000

// Issue is one with its texts.
type Issue struct {
	ext.Issue
	Body    string
	Remarks []ext.Remark
}

// Pull is a pull request, or GitLab's merge request.
type Pull struct {
	Number               int
	URL, Title, Body     string
	Branch, Base, Commit string
	State                ext.PullState
	// Draft is for opening one.
	Draft bool
}

// Kind is a forge's make.
type Kind string

// The kinds, as the settings name them. Forgejo speaks Gitea's API.
const (
	GitHub Kind = "github"
	GitLab Kind = "gitlab"
	Gitea  Kind = "gitea"
)

// Name is for people.
func (k Kind) Name() string {
	return map[Kind]string{GitHub: "GitHub", GitLab: "GitLab", Gitea: "Gitea"}[k]
}

// Connect returns the repository at a site, reached through a link.
func Connect(site Site, link *Link) (Forge, error) {
	client := &http.Client{Transport: link, Timeout: patience}
	owner, name := path.Split(site.Path)
	at := repository{owner: strings.TrimSuffix(owner, "/"), name: name, client: client, site: site}
	switch site.Kind {
	case GitHub:
		return newGitHub(at)
	case GitLab:
		return newGitLab(at)
	default:
		return gitea{at}, nil
	}
}

// repository is what each kind starts from.
type repository struct {
	site        Site
	owner, name string
	client      *http.Client
}

const pageSize = 100

// gather converts what a paged list yields, and keeps up to limit of those that convert wants. A limit of 0 is none.
func gather[T, R any](items iter.Seq2[T, error], limit int, convert func(T) (R, bool)) (all []R, err error) {
	for item, err := range items {
		if err != nil {
			return nil, err
		}
		if converted, wanted := convert(item); wanted {
			all = append(all, converted)
		}
		if len(all) == limit && limit > 0 {
			break
		}
	}
	return all, nil
}

// markWriters asks once about each author. One whom the forge will not tell about is no writer.
func markWriters(remarks []ext.Remark, canWrite func(author string) (bool, error)) ([]ext.Remark, error) {
	writers := map[string]bool{"": false}
	for _, remark := range remarks {
		if remark.Writer {
			writers[remark.Author] = true
		}
	}
	for i, remark := range remarks {
		if _, known := writers[remark.Author]; !known {
			writer, err := canWrite(remark.Author)
			if err != nil && !isRefusal(err, http.StatusNotFound, http.StatusForbidden) {
				return nil, err
			}
			writers[remark.Author] = writer && err == nil
		}
		remarks[i].Writer = writers[remark.Author]
	}
	return remarks, nil
}

// stateOf reads the words that the forges have for how a check has gone. One that we do not know has not passed.
func stateOf(word string) ext.CheckState {
	switch word {
	case "success":
		return ext.CheckPassed
	case "failure", "failed", "error", "timed_out", "startup_failure":
		return ext.CheckFailed
	case "skipped", "neutral", "cancelled", "canceled", "stale", "manual", "warning":
		return ext.CheckSkipped
	default:
		return ext.CheckPending
	}
}

func pullState(open, merged bool) ext.PullState {
	switch {
	case merged:
		return ext.PullMerged
	case open:
		return ext.PullOpen
	default:
		return ext.PullClosed
	}
}

func notAnIssue(number int) error {
	return ext.Errorf(ext.Invalid, "#%d is a pull request, not an issue", number)
}
