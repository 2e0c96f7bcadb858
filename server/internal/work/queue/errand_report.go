package queue

import (
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/place/remote"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/store"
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
