// Package publish takes work from a forge's issues to its pull requests. Nothing else pushes, and nothing at all merges.
package publish

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/forge"
	"lanehand/server/internal/storage/store"
	"lanehand/server/internal/work/queue"
	"lanehand/server/lock"
)

// Publisher publishes the branches of one repository, and follows their pull requests.
//
// Its one goroutine asks the forge about those that are open (follow.go). Close ends it.
type Publisher struct {
	Tasks *queue.Manager
	// branches has a lock for each, held while it is pushed and while its record is brought up to date.
	branches lock.Set
	wake     chan struct{}
	stop     context.CancelFunc
	work     sync.WaitGroup

	// mu guards the rest, and is never held across I/O.
	mu      sync.Mutex
	records map[string]record
	// sites are the forges found so far, and links the ways to them under each token.
	sites map[siteKey]forge.Site
	links map[linkKey]*forge.Link
	// user last asked for something of the forge, so their environment has the token. It is never stored.
	user ext.Caller
}

// record is what we know of a published branch.
type record struct {
	Branch string `json:"branch"`
	// Pushed is the commit that we last put there, at PushedAt, and Before the one that it had then.
	Pushed   string    `json:"pushed,omitzero"`
	Before   string    `json:"before,omitzero"`
	PushedAt time.Time `json:"pushedAt,omitzero"`
	// Pull is in Repository, which is an address. Its words and actions are derived when it is shown.
	Repository string   `json:"repository,omitzero"`
	Pull       ext.Pull `json:"pull,omitzero"`
	// Seen has the keys of the checks and comments that the user has waved through.
	Seen []string `json:"seen,omitzero"`
	// tried is when the forge was last asked, and problem what went wrong then.
	tried   time.Time
	problem error
}

func (r record) isOpen() bool { return r.Pull.State == ext.PullOpen }

var table = store.Table[record]("published")

// Open loads what has been published.
func Open(tasks *queue.Manager) (*Publisher, error) {
	stored, err := table.All(tasks.Store)
	if err != nil {
		return nil, err
	}
	p := &Publisher{
		Tasks: tasks, wake: make(chan struct{}, 1), stop: func() {},
		records: map[string]record{}, sites: map[siteKey]forge.Site{}, links: map[linkKey]*forge.Link{},
	}
	for _, r := range stored {
		p.records[r.Branch] = r
	}
	return p, nil
}

// Start begins to follow it.
func (p *Publisher) Start() {
	var ctx context.Context
	ctx, p.stop = context.WithCancel(context.Background())
	p.work.Go(func() { p.follow(ctx) })
}

// Close ends the goroutine.
func (p *Publisher) Close() {
	p.stop()
	p.work.Wait()
}

func (p *Publisher) record(branch string) record {
	p.mu.Lock()
	defer p.mu.Unlock()
	r := p.records[branch]
	r.Branch = branch
	return r
}

// all returns the records that have a pull request, oldest first.
func (p *Publisher) all() []record {
	p.mu.Lock()
	defer p.mu.Unlock()
	all := slices.SortedFunc(maps.Values(p.records), func(a, b record) int { return a.Pull.Number - b.Pull.Number })
	return slices.DeleteFunc(all, func(r record) bool { return r.Pull.Number == 0 })
}

// save needs the branch's lock. What it records has happened on the forge, so a full disk must not lose it.
func (p *Publisher) save(ctx context.Context, r record) error {
	old := p.record(r.Branch)
	p.mu.Lock()
	p.records[r.Branch] = r
	p.mu.Unlock()
	if (old.problem == nil) != (r.problem == nil) {
		ext.BoardChanged.Publish(p.Tasks.Events, ext.None{})
	}
	// An answer that brings no news is not worth a write.
	old.Pull.Asked, old.tried, old.problem = r.Pull.Asked, r.tried, r.problem
	if reflect.DeepEqual(old, r) {
		return nil
	}
	defer ext.BoardChanged.Publish(p.Tasks.Events, ext.None{})
	return p.Tasks.Store.Insist(context.WithoutCancel(ctx), "publish", func(tx *store.Tx) error { return table.Put(tx, r.Branch, r) })
}
