package wire

import (
	"bytes"
	"sync"

	ext "lanehand/protocol-ext"
)

// Inbox passes events from a connection's reader to a goroutine that may itself call that connection.
type Inbox struct {
	mu     sync.Mutex
	events []Event
	ready  chan struct{}
}

// Event is a notification that has not been decoded.
type Event struct {
	Name    string
	Payload []byte
}

// NewInbox returns an empty inbox.
func NewInbox() *Inbox { return &Inbox{ready: make(chan struct{}, 1)} }

// Add keeps a copy of an event. It never blocks.
func (in *Inbox) Add(name string, payload []byte) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.events = append(in.events, Event{name, bytes.Clone(payload)})
	select {
	case in.ready <- struct{}{}:
	default:
	}
}

// Ready delivers when there may be something to take.
func (in *Inbox) Ready() <-chan struct{} { return in.ready }

// Take empties the inbox.
func (in *Inbox) Take() (events []Event) {
	in.mu.Lock()
	defer in.mu.Unlock()
	events, in.events = in.events, nil
	return events
}

// As decodes an event if it is of this kind.
func As[P any](event Event, kind ext.Event[P]) (payload P, ok bool) {
	ok = event.Name == kind.Name && ext.Unmarshal(event.Payload, &payload) == nil
	return payload, ok
}
