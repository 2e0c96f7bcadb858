package permit

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/store"
)

// History is the log of decisions. A timer goroutine writes them in batches, so that a rule's decision waits for no disk.
type History struct {
	Store *store.Store
	Log   *zap.Logger

	// flushing keeps batches in order, and is taken before mu.
	flushing sync.Mutex
	mu       sync.Mutex
	waiting  []ext.Decision
}

var decisions = store.Table[ext.Decision]("decision")

const (
	flushAfter    = 100 * time.Millisecond
	keptDecisions = 10_000
	usualLimit    = 200
)

// Add records a decision.
func (h *History) Add(decision ext.Decision) {
	decision.Time = time.Now().UnixMilli()
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.waiting = append(h.waiting, decision); len(h.waiting) == 1 {
		time.AfterFunc(flushAfter, h.Flush)
	}
}

// Flush writes what waits.
func (h *History) Flush() {
	h.flushing.Lock()
	defer h.flushing.Unlock()
	h.mu.Lock()
	batch := h.waiting
	h.waiting = nil
	h.mu.Unlock()
	if len(batch) == 0 {
		return
	}
	err := h.Store.Update(context.Background(), "decision", func(tx *store.Tx) error {
		for _, decision := range batch {
			id, err := tx.NextID("D")
			if err != nil {
				return err
			}
			number, _ := strconv.Atoi(id[1:])
			if err := cmp.Or(decisions.Put(tx, id, decision), decisions.Delete(tx, "D"+strconv.Itoa(number-keptDecisions))); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		h.Log.Error("cannot store decisions", zap.Error(err))
	}
}

// List returns the latest decisions, oldest first.
func (h *History) List(stretch ext.DecisionRange) ([]ext.Decision, error) {
	if stretch.Limit < 0 {
		return nil, ext.Errorf(ext.Invalid, "the limit must not be negative")
	}
	h.Flush()
	all, err := decisions.All(h.Store)
	all = slices.DeleteFunc(all, func(d ext.Decision) bool {
		return stretch.Session != "" && !strings.EqualFold(d.Session, stretch.Session)
	})
	return all[max(0, len(all)-cmp.Or(stretch.Limit, usualLimit)):], err
}
