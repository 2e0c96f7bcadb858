package daemon

import (
	"context"
	"sync"
)

// Redialer is an ext.Client for a process that outlives daemons: it connects when needed, and again after a loss.
// A call that was cut off fails, since it may have taken effect.
type Redialer struct {
	Launcher Launcher
	Visit    Visit
	// Connected, if set, hears of each new connection. It must not block.
	Connected func(*Connection)

	mu     sync.Mutex
	conn   *Connection
	closed bool
}

// Call implements ext.Client.
func (r *Redialer) Call(ctx context.Context, method string, params, result any) error {
	conn, err := r.Connection(ctx)
	if err != nil {
		return err
	}
	return conn.Call(ctx, method, params, result)
}

// Connection returns the live connection, making one if need be.
func (r *Redialer) Connection(ctx context.Context) (*Connection, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil, context.Canceled
	}
	if r.conn != nil && r.conn.Context().Err() == nil {
		return r.conn, nil
	}
	conn, err := r.Launcher.Connect(ctx, r.Visit)
	if err != nil {
		return nil, err
	}
	if r.conn = conn; r.Connected != nil {
		r.Connected(conn)
	}
	return conn, nil
}

// Close ends the connection for good.
func (r *Redialer) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed = true; r.conn != nil {
		_ = r.conn.Close()
	}
}
