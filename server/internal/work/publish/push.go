package publish

import (
	"context"
	"fmt"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/forge"
)

// Publish pushes a branch, and opens or updates its pull request. Doing it again completes whatever has failed.
func (p *Publisher) Publish(ctx context.Context, request ext.Publication) (done ext.Published, err error) {
	h, branch, err := p.toward(ctx, request.PullRef)
	if err != nil {
		return done, err
	}
	release, err := p.branches.Take(ctx, branch)
	if err != nil {
		return done, err
	}
	defer release()
	n, err := p.plan(ctx, h, branch, request)
	if err != nil {
		return done, fmt.Errorf("nothing was pushed: %w", forge.Explain(err))
	}
	if request.Version != "" && request.Version != n.Version {
		return done, ext.Errorf(ext.Conflict, "nothing was pushed: %s has changed since you looked; publish again to see what it has now", branch)
	}
	done = ext.Published{Branch: branch, Commit: n.tip, Text: fmt.Sprintf("%s on %s was at %.7s already.", branch, h.remote.Name, n.tip)}
	if n.tip != n.theirs {
		if err := p.push(ctx, n); err != nil {
			return ext.Published{}, err
		}
		done.Text = fmt.Sprintf("Pushed %.7s to %s on %s.", n.tip, branch, h.remote.Name)
	}
	if n.to == nil {
		return done, nil
	}
	pull, verb, err := n.propose(ctx)
	if err != nil {
		return ext.Published{}, fmt.Errorf("%s But the pull request could not be written: %w. Publishing again will write it", done.Text, forge.Explain(err))
	}
	done.URL, done.Text = pull.URL, fmt.Sprintf("%s %s #%d: %s", done.Text, verb, pull.Number, pull.URL)
	defer p.nudge()
	return done, p.save(ctx, p.record(branch).adopt(*n.to, pull))
}

func (p *Publisher) push(ctx context.Context, n *plan) error {
	replacing := map[bool]string{true: n.theirs}[n.replaces]
	if err := n.repo.Push(ctx, n.remote, n.Branch, n.tip, replacing); err != nil {
		return fmt.Errorf("%w\nYour commits are still on %s here", err, n.Branch)
	}
	r := p.record(n.Branch)
	r.Pushed, r.Before, r.PushedAt, r.tried = n.tip, n.theirs, time.Now().Truncate(time.Second).UTC(), time.Time{}
	if r.isOpen() {
		r.Pull.Commit, r.Pull.Checks = n.tip, nil
	}
	return p.save(ctx, r)
}

func (n *plan) propose(ctx context.Context) (pull forge.Pull, verb string, err error) {
	pull = n.existing
	pull.Title, pull.Body, pull.Base, pull.Branch = n.Title, n.Body, n.base, n.Branch
	if pull.Number == 0 {
		pull.Draft = n.request.Draft
		pull, err = n.to.Open(ctx, pull)
		return pull, "Opened", err
	}
	if pull == n.existing {
		return pull, "Nothing changed in", nil
	}
	return pull, "Updated", n.to.Edit(ctx, pull)
}

// lag is how long a forge may go on showing the commit from before a push.
const lag = time.Minute

// adopt takes in what the forge says of a pull request itself. Checks stay only while they are for its commit.
func (r record) adopt(from connection, pull forge.Pull) record {
	if r.Pull.URL != pull.URL {
		r.Pull, r.Seen = ext.Pull{Branch: r.Branch, Number: pull.Number, URL: pull.URL, Asked: time.Now().UnixMilli()}, nil
	}
	if pull.Commit == r.Before && time.Since(r.PushedAt) < lag {
		pull.Commit = r.Pushed
	}
	if pull.Commit != r.Pull.Commit {
		r.Pull.Commit, r.Pull.Checks = pull.Commit, nil
	}
	if pull.State != r.Pull.State {
		r.Pull.Ended = map[bool]int64{false: time.Now().UnixMilli()}[pull.State == ext.PullOpen]
	}
	r.Repository, r.Pull.Title, r.Pull.State = from.repository(), pull.Title, pull.State
	return r
}
