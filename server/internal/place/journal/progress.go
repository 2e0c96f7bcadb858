package journal

import (
	"crypto/rand"
	"sync"
	"time"

	ext "lanehand/protocol-ext"
)

// Progress tells clients how far a landing or an undo has come. One that ends quickly tells nothing.
// A nil Progress does nothing.
type Progress struct {
	events ext.Publisher
	// mu guards the rest, from the work's goroutine and the timer's.
	mu        sync.Mutex
	now, told ext.StepProgress
	timer     *time.Timer
}

const (
	quietAtFirst = 300 * time.Millisecond
	tellEvery    = 100 * time.Millisecond
)

// NewProgress begins a piece of work. The caller calls End.
func NewProgress(events ext.Publisher, title string) *Progress {
	p := &Progress{events: events, now: ext.StepProgress{Key: rand.Text(), Title: title, Doing: "reading the change"}}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer = time.AfterFunc(quietAtFirst, p.tick)
	return p
}

// Stage says what the work does now.
func (p *Progress) Stage(doing string) { p.Count(doing, 0, 0) }

// Count is Stage for one that goes through files.
func (p *Progress) Count(doing string, done, total int) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.now.Doing, p.now.Done, p.now.Total = doing, done, total
}

// End says that the work is over, if clients have heard of it.
func (p *Progress) End() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer.Stop()
	p.now.Ended = true
	if p.told.Key != "" {
		ext.StepProgressed.Publish(p.events, p.now)
	}
}

func (p *Progress) tick() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.now.Ended {
		return
	}
	if p.now != p.told {
		p.told = p.now
		ext.StepProgressed.Publish(p.events, p.now)
	}
	p.timer.Reset(tellEvery)
}
