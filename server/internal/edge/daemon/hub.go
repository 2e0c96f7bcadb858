package daemon

import (
	"context"
	"strconv"
	"strings"
	"sync"

	ext "lanehand/protocol-ext"
	"lanehand/server/wire"
)

// Hub numbers events and queues them for each client that watches, so that a stalled client holds up nobody.
type Hub struct {
	mu       sync.Mutex
	seq      int64
	watchers map[*client]bool
}

// Publish implements ext.Publisher.
func (h *Hub) Publish(event string, payload any) {
	encoded, err := ext.Marshal(payload)
	if err != nil {
		panic(err) // only a payload type that JSON cannot hold
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.seq++
	numbered := wire.WithMember(encoded, "seq", strconv.AppendInt(nil, h.seq, 10))
	for c := range h.watchers {
		if !hears(c, event) {
			continue
		}
		if c.events.Full() {
			_ = c.conn.Close()
		} else {
			c.events.Add(wire.Event{Name: event, Payload: numbered})
		}
	}
}

// hears keeps conversations and questions from agents; they may follow a test run.
func hears(c *client, event string) bool {
	return c.caller.Role == ext.RoleUser || strings.HasPrefix(event, "lanehand/test")
}

// Seq is the number of the last event.
func (h *Hub) Seq() int64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.seq
}

// Attended reports whether a person is there to be asked, in an editor or at a terminal.
func (h *Hub) Attended() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	for c := range h.watchers {
		kind := c.caller.Client
		if c.caller.Role == ext.RoleUser && (kind == ext.ClientEditor || kind == ext.ClientTerminal) {
			return true
		}
	}
	return false
}

func (h *Hub) watch(c *client) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.watchers[c] = true
	context.AfterFunc(c.conn.Context(), func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.watchers, c)
	})
}
