// Package upstream keeps the connections to the user's own MCP servers.
package upstream

import (
	"reflect"
	"sync"

	"lanehand/server/internal/storage/settings"
	"lanehand/server/proc"
)

// Pool holds one Server for each name in each project folder.
type Pool struct {
	// Changed is called whenever a server's state or tools have changed.
	Changed func()

	mu      sync.Mutex
	servers map[[2]string]*Server
	closed  bool
}

// Spec says how to reach a server.
type Spec struct {
	Name string
	settings.MCPServer
	// Dir is where a command starts, and Inherited is the environment that it and the settings' variables come from.
	Dir       string
	Inherited proc.Env
}

// Server returns the server for a spec, without connecting. One whose settings have changed is replaced.
func (p *Pool) Server(spec Spec) *Server {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := [2]string{spec.Dir, spec.Name}
	old := p.servers[key]
	if old != nil && reflect.DeepEqual(old.spec.MCPServer, spec.MCPServer) {
		old.inherit(spec.Inherited)
		return old
	}
	if old != nil {
		go old.close()
	}
	if p.servers == nil {
		p.servers = map[[2]string]*Server{}
	}
	p.servers[key] = &Server{spec: spec, changed: p.Changed, closed: p.closed}
	return p.servers[key]
}

// Close ends every server that we started.
func (p *Pool) Close() {
	var closing sync.WaitGroup
	p.mu.Lock()
	p.closed = true
	for _, server := range p.servers {
		closing.Go(server.close)
	}
	p.mu.Unlock()
	closing.Wait()
}
