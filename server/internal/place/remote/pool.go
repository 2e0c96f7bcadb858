// Package remote keeps the links to workers. A link is one process of the user's, such as ssh, that runs `lanehand worker`
// over there and carries our requests to the daemon that it starts. The far end makes no requests.
package remote

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/atomicfile"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/settings"
	"lanehand/server/internal/storage/userdir"
	"lanehand/server/proc"
)

// Pool has the stations of one repository.
type Pool struct {
	Place   git.Place
	Version string
	Events  ext.Publisher
	Log     *zap.Logger

	// mu guards stations, which are by their id, and the fields of each that say so.
	mu       sync.Mutex
	stations map[string]*Station
}

// Target says where a queue runs.
type Target struct {
	Name, Queue string
	settings.Worker
	// Format is the repository's hash function, and Caller the environment for the user's ssh or kubectl.
	Format string
	Caller proc.Env
}

// Hold returns a target's station, which keeps its link until Release.
func (p *Pool) Hold(target Target) (*Station, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	id, err := p.idOf(target)
	if err != nil {
		return nil, err
	}
	if p.stations == nil {
		p.stations = map[string]*Station{}
	}
	if p.stations[id] == nil {
		p.stations[id] = &Station{pool: p, id: id, dialing: make(chan struct{}, 1), state: ext.WorkerIdle}
	}
	s := p.stations[id]
	s.target = target
	s.holders++
	return s, nil
}

// Live returns the link to a target if that is up, or else nil.
func (p *Pool) Live(target Target) *Link {
	p.mu.Lock()
	id, _ := p.idOf(target)
	s := p.stations[id]
	p.mu.Unlock()
	if s == nil {
		return nil
	}
	return s.Live()
}

// idOf names a station's folder or Job. No other machine or repository that uses the worker has the same.
func (p *Pool) idOf(target Target) (string, error) {
	machine, err := Identity(filepath.Join(userdir.Data(target.Caller), "machine"))
	if target.Kubernetes == nil {
		target.Queue = ""
	}
	return Digest(fmt.Sprintf("%q %q %q %q", machine, p.Place.CommonDir, target.Name, target.Queue)), err
}

// Identity returns the random name in a file, which it makes if need be.
func Identity(file string) (string, error) {
	name, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		name = []byte(rand.Text())
		err = atomicfile.Write(file, name, 0o600)
	}
	return string(name), err
}

// byGravity has the states from the best to the worst.
var byGravity = []ext.WorkerState{ext.WorkerIdle, ext.WorkerConnected, ext.WorkerConnecting, ext.WorkerUnreachable}

// Describe returns the state of a worker: the worst of its stations'.
func (p *Pool) Describe(name string) ext.Worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	view := ext.Worker{ID: name, State: ext.WorkerIdle}
	for _, s := range p.stations {
		if s.target.Name == name && slices.Index(byGravity, s.state) > slices.Index(byGravity, view.State) {
			view.State, view.Detail = s.state, s.detail
		}
	}
	return view
}

// Dismiss deletes a queue's Job, unless that is in use. Other workers have nothing to delete.
func (p *Pool) Dismiss(ctx context.Context, target Target) error {
	if target.Kubernetes == nil {
		return nil
	}
	s, err := p.Hold(target)
	if err != nil {
		return err
	}
	defer s.Release()
	s.dialing <- struct{}{}
	defer func() { <-s.dialing }()
	if !s.hangUp(1) {
		return nil
	}
	return job{Target: target, id: s.id}.remove(ctx)
}

// Close ends every link. What runs on the workers goes on.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.stations {
		if s.link != nil {
			s.link.Close()
		}
	}
}
