package wire

import (
	"sync"

	ext "lanehand/protocol-ext"
)

// MaxBehind is how many bytes of events may wait for a client. Past that it loses them, and takes a new snapshot.
const MaxBehind = 64 << 20

// Inbox passes events from a goroutine that must not wait, such as a connection's reader, to one that may.
type Inbox struct {
	mu     sync.Mutex
	events []Event
	size   int
	ready  chan struct{}
}

// Event is a notification that has not been decoded.
type Event struct {
	Name    string
	Payload []byte
}

// Reset tells a client that it has missed events.
var Reset = Event{ext.Reset.Name, []byte(`{"seq":0}`)}

// NewInbox returns an empty inbox.
func NewInbox() *Inbox { return &Inbox{ready: make(chan struct{}, 1)} }

// Add keeps an event. It never blocks: if too much waits, ext.Reset takes the place of all that.
func (in *Inbox) Add(event Event) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.size > MaxBehind {
		in.events, in.size = []Event{Reset}, 0
	}
	in.events = append(in.events, event)
	in.size += len(event.Payload)
	select {
	case in.ready <- struct{}{}:
	default:
	}
}

// Full reports whether the next Add would lose events.
func (in *Inbox) Full() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.size > MaxBehind
}

// Ready delivers when there may be something to take.
func (in *Inbox) Ready() <-chan struct{} { return in.ready }

// Take empties the inbox.
func (in *Inbox) Take() (events []Event) {
	in.mu.Lock()
	defer in.mu.Unlock()
	events, in.events, in.size = in.events, nil, 0
	return events
}

// As decodes an event if it is of this kind.
func As[P any](event Event, kind ext.Event[P]) (payload P, ok bool) {
	ok = event.Name == kind.Name && ext.Unmarshal(event.Payload, &payload) == nil
	return payload, ok
}
