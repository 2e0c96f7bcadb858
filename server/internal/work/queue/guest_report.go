package queue

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/remote"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
)

const (
	// settleAfter lets a burst of events end.
	settleAfter = 10 * time.Millisecond
	// watchLasts is the longest that a request waits for news.
	watchLasts = 20 * time.Second
	// recentEntries is how far back a running conversation is searched for entries that have changed.
	recentEntries = 64
)

// Stir wakes those who watch an errand. It is called for every event.
func (h *Host) Stir() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.stirred != nil {
		close(h.stirred)
		h.stirred = nil
	}
}

func (h *Host) nextStir() <-chan struct{} {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.stirred == nil {
		h.stirred = make(chan struct{})
	}
	return h.stirred
}

func (h *Host) watch(ctx context.Context, w watching) (report, error) {
	h.heardFrom(w.Patience)
	limit := time.After(min(watchLasts, time.Duration(w.Patience)/4))
	for {
		stirred := h.nextStir()
		_, changed := h.m.Board.Watch()
		now, err := h.report(w)
		if err != nil || now.Digest != w.Seen || len(now.Session.Entries) > 0 {
			return now, err
		}
		select {
		case <-stirred:
		case <-changed:
		case <-limit:
			return now, nil
		case <-ctx.Done():
			return now, context.Cause(ctx)
		}
		time.Sleep(settleAfter)
	}
}

// report reads the task first, so that the conversation is whole if the task is at rest.
func (h *Host) report(w watching) (now report, err error) {
	t, err := h.taskOf(w.Errand)
	if err != nil {
		return now, err
	}
	l := h.m.look()
	now = report{Task: *t, Doing: l.doing[t.ID], Conversation: h.conversationOf(t)}
	back := recentEntries
	if t.AtRest() {
		back += len(w.Versions)
		now.Tests, _ = h.m.Evidence.Get(t.Run.Evidence)
		now.Paused = l.board.Queue(t.Queue).Paused
		for _, draft := range filedBy(l.board, t.ID) {
			now.Filed = append(now.Filed, draft.Prompt)
		}
	} else {
		now.Questions = h.m.Questions.Blocking(t.ID)
	}
	if s, missing := h.m.Sessions.Get(t.Run.Session); missing == nil {
		if w.Conversation != now.Conversation {
			w.Versions = nil
		}
		if now.Session, err = s.Reflect(w.Versions, back); err != nil {
			return now, err
		}
	}
	state := now
	state.Session.Entries = nil
	encoded, err := ext.Marshal(state)
	now.Digest = remote.Digest(string(encoded))
	return now, err
}

// conversationOf returns a key that no other conversation has, on any worker, or "" for a task that has none yet.
func (h *Host) conversationOf(t *task.Task) string {
	s, err := h.m.Sessions.Get(t.Run.Session)
	if err != nil {
		return ""
	}
	instance, _ := h.instance()
	return fmt.Sprint(instance, "/", s.ID(), "/", s.View().Epoch)
}

// tell takes the messages that are new, unless the task is at rest. They then stay with the sender.
func (h *Host) tell(ctx context.Context, told telling) (joined ext.Accepted, err error) {
	t, err := h.taskOf(told.Errand)
	if err != nil {
		return joined, err
	}
	err = h.m.amend(ctx, "task/message", t.ID, func(t *task.Task) {
		guest := *t.Guest
		for guest.Errand == told.Errand && !t.AtRest() && guest.Heard < len(told.Messages) {
			t.Tell(told.Messages[guest.Heard])
			guest.Heard++
		}
		t.Guest = &guest
	})
	if err != nil || told.Steer == "" {
		return joined, err
	}
	return h.m.steer(ctx, t.ID, told.Steer), nil
}

func (h *Host) pack(ctx context.Context, commits [2]string) ([]byte, error) {
	var pack bytes.Buffer
	err := h.m.repo(ctx).Pack(ctx, commits[1:], git.Stock{Commits: commits[:1]}, &pack)
	return pack.Bytes(), err
}

func (h *Host) object(ctx context.Context, id string) ([]byte, error) {
	store, err := h.m.repo(ctx).LargeStore(ctx)
	if err != nil {
		return nil, err
	}
	if !store.Has(id) {
		return nil, ext.Errorf(ext.NotFound, "it has no such object")
	}
	file, err := store.Open(id)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}
