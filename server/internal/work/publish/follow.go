package publish

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/forge"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/rules/pull"
)

const (
	// vigil is how long after a push the daemon stays up for checks that are pending.
	vigil = 2 * time.Hour
	// longestRemark is in bytes.
	longestRemark = 16 << 10
)

// Busy reports whether checks are awaited.
func (p *Publisher) Busy() bool {
	return slices.ContainsFunc(p.all(), func(r record) bool {
		return r.isOpen() && time.Since(r.PushedAt) < vigil && len(pull.Named(r.Pull.Checks, ext.CheckPending)) > 0
	})
}

func (p *Publisher) nudge() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// follow sleeps while no pull request is open.
func (p *Publisher) follow(ctx context.Context) {
	for {
		var due <-chan time.Time
		if every := p.CatchUp(ctx); every > 0 {
			due = time.After(every)
		}
		select {
		case <-due:
		case <-p.wake:
		case <-ctx.Done():
			return
		}
	}
}

// CatchUp asks about each open pull request that is due, and follows it up if the settings say so.
// It returns how often that is to be done, or 0 if none is open.
func (p *Publisher) CatchUp(ctx context.Context) (every time.Duration) {
	open := slices.DeleteFunc(p.all(), func(r record) bool { return !r.isOpen() })
	if len(open) == 0 {
		return 0
	}
	ctx = ext.WithCaller(ctx, p.onBehalf())
	h, err := p.checkout(ctx)
	if err != nil {
		return time.Minute
	}
	every, _ = time.ParseDuration(h.settings.Poll)
	for _, r := range open {
		if time.Since(r.tried) < every {
			continue
		}
		if err := p.withNews(ctx, h, r.Branch, every, p.followUpUnasked); err != nil && ctx.Err() == nil {
			p.Tasks.Log.Warn("cannot follow the pull request of "+r.Branch, zap.Error(err))
		}
	}
	return every
}

// onBehalf is the daemon, in the surroundings of whoever last reached the forge.
func (p *Publisher) onBehalf() ext.Caller {
	caller := p.Tasks.User()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.user.Dir != "" {
		caller = p.user
	}
	caller.Role, caller.Dir = ext.RoleDaemon, p.Tasks.Spaces.Place.Root
	return caller
}

// news is a record that has just been brought up to date, and the ways to where it came from.
type news struct {
	record
	here
	from connection
}

// withNews asks the forge about a branch, unless that was done within a time, and calls then under the branch's lock.
func (p *Publisher) withNews(ctx context.Context, h here, branch string, within time.Duration, then func(context.Context, news) error) error {
	release, err := p.branches.Take(ctx, branch)
	if err != nil {
		return err
	}
	defer release()
	now := news{record: p.record(branch), here: h}
	if time.Since(now.tried) < within {
		return nil
	}
	err = forge.Explain(p.ask(ctx, &now))
	if err != nil && (ctx.Err() != nil || now.Pull.Number == 0) {
		return err
	}
	now.tried, now.problem = time.Now(), err
	if err := errors.Join(err, p.save(ctx, now.record)); err != nil {
		return err
	}
	return forge.Explain(then(ctx, now))
}

// ask changes the record only if it has heard everything.
func (p *Publisher) ask(ctx context.Context, now *news) (err error) {
	if now.remote, err = now.repo.RemoteFor(ctx, now.settings.Remote, now.Branch); err != nil {
		return err
	}
	if now.from, err = p.connect(ctx, now.here); err != nil {
		return err
	}
	found, err := now.find(ctx)
	if err != nil {
		return err
	}
	r := now.adopt(now.from, found)
	if found.Commit = r.Pull.Commit; r.isOpen() {
		if r.Pull.Checks, err = now.from.Checks(ctx, found); err != nil {
			return err
		}
		if r.Pull.Remarks, err = now.from.Remarks(ctx, found.Number); err != nil {
			return err
		}
		r.Pull.Remarks = fitToKeep(r.Pull.Remarks)
	}
	r.Pull.Asked = time.Now().UnixMilli()
	now.record = r
	return nil
}

// find prefers the pull request that we know, unless that has ended and another is open.
func (n news) find(ctx context.Context) (found forge.Pull, err error) {
	known := n.Pull.Number > 0 && n.Repository == n.from.repository()
	if !known || !n.isOpen() {
		if found, err = n.from.Find(ctx, n.Branch); err != nil || found.Number > 0 {
			return found, err
		}
	}
	if !known {
		return found, ext.Errorf(ext.NotFound, "%s has no pull request at %s; `lanehand publish` opens one", n.Branch, n.from.repository())
	}
	return n.from.Pull(ctx, n.Pull.Number)
}

// fitToKeep drops the words of those who have no write access, so that they can reach no prompt.
func fitToKeep(remarks []ext.Remark) []ext.Remark {
	for i, remark := range remarks {
		remarks[i].Text = ""
		if remark.Writer {
			remarks[i].Text = pull.Visible(prompt.Clip(remark.Text, longestRemark))
		}
	}
	return remarks
}
