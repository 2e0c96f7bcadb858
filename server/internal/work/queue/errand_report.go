package queue

import (
	"errors"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/place/remote"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/store"
	"lanehand/server/internal/work/change"
)

// take stores what is new in a report. Nothing in one is trusted further than an agent's word.
func (e *errand) take(link *remote.Link, now report) error {
	if now.Task.Guest == nil {
		return e.refuse("has sent a report on no task")
	}
	if err := e.mirror(now); err != nil {
		return err
	}
	if err := e.receive(link, now.Task); err != nil {
		return err
	}
	e.relay(now.Questions)
	if now.Digest != e.seen {
		e.say(strings.TrimSpace(now.Doing + " on " + e.target.Name))
	}
	return nil
}

func (e *errand) mirror(now report) (err error) {
	if now.Conversation == "" {
		return nil
	}
	if of := e.original(now.Conversation); e.session == nil || e.session.Original() != of {
		if err := e.joinMirror(of); err != nil {
			return err
		}
	}
	// The entries that the mirror has already are not published again.
	now.Session.Entries = slices.DeleteFunc(now.Session.Entries, func(entry store.Entry) bool {
		at := entry.Shown.Index - 1
		return at >= 0 && at < len(e.versions) && e.versions[at] == entry.Shown.Version
	})
	e.versions, err = e.session.Mirror(e.ctx, now.Session, e.versions)
	if ext.CodeOf(err) == ext.Invalid {
		return e.refuse("cannot be followed: %w", err)
	}
	return err
}

func (e *errand) joinMirror(of session.Original) error {
	defer e.m.holdRun(e.id)()
	s, err := e.m.Sessions.MirrorFor(e.ctx, e.task(), of, session.RegimenOf(e.origin.Settings))
	if err != nil {
		return err
	}
	versions, err := s.Versions()
	if err != nil {
		return err
	}
	if err := e.m.amend(e.ctx, "task/session", e.id, func(t *task.Task) { t.Run.Session = s.ID() }); err != nil {
		return err
	}
	if e.session != nil {
		e.session.Unwatch()
	}
	e.session, e.versions = s, versions
	return nil
}

// receive stores the work that the worker has sealed. Only its tree is taken, into a commit of ours on our own base.
func (e *errand) receive(link *remote.Link, far task.Task) (err error) {
	t, repo := e.task(), e.m.repo(e.ctx)
	known := far.Run.Head == t.Run.Errand.Received || t.Run.Errand.Received == "" && far.Run.Head == t.Run.Head
	if known && far.Result.Usage == t.Result.Usage && (!far.AtRest() || e.work.Head != "") {
		return nil
	}
	work := change.Work{Base: t.Run.Base, Head: t.Run.Head}
	if !known {
		if work.Head, err = e.fetch(link, t, far.Run.Head); err != nil {
			return err
		}
	}
	if work.Files, err = repo.Lines(e.ctx, work.Base, work.Head); err != nil {
		return err
	}
	e.work = work
	return e.m.amend(e.ctx, "task/seal", e.id, func(t *task.Task) {
		errand := *t.Run.Errand
		errand.Received = far.Run.Head
		t.Run.Errand = &errand
		e.describe(t)
		t.Result.Summary, t.Result.Usage = far.Result.Summary, far.Result.Usage
	})
}

func (e *errand) fetch(link *remote.Link, t *task.Task, commit string) (head string, err error) {
	repo, base := e.m.repo(e.ctx), t.Run.Base
	if commit == base {
		return base, nil
	}
	if !git.IsID(commit) {
		return "", e.refuse("has named no commit as its work")
	}
	pack, err := farWork.Call(e.ctx, link, [2]string{base, commit})
	if err != nil {
		return "", err
	}
	if err := repo.Unpack(e.ctx, pack); errors.Is(err, git.ErrMalformed) {
		return "", e.refuse("has sent work that git refuses: %w", err)
	} else if err != nil {
		return "", err
	}
	changed, err := repo.Diff(e.ctx, base, commit)
	if err != nil {
		return "", e.refuse("has sent work that cannot be read: %w", err)
	}
	for path, entry := range changed.New {
		if entry.Mode == git.Submodule {
			return "", e.refuse("has moved the submodule %s, which no task may do", ext.PathText(path))
		}
	}
	trees, err := repo.Trees(e.ctx, commit)
	if err != nil {
		return "", err
	}
	if head, err = repo.Note(e.ctx, trees[0], base, t.ID+": "+t.Title()); err != nil {
		return "", err
	}
	return head, repo.Pin(e.ctx, map[string]string{t.Pin(): head})
}
