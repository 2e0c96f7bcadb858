// Package wire is JSON-RPC over lines, as ACP uses it. Nothing is queued, so a slow receiver slows the sender.
package wire

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"

	"github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
)

// Conn is one end of a connection. Serve reads on its caller's goroutine; one more, begun by New, writes until
// Serve returns.
type Conn struct {
	out    chan []byte
	closed chan struct{}

	mu      sync.Mutex
	lastID  int64
	pending map[int64]chan Reply
}

// Message is a request or, with no ID, a notification.
type Message struct {
	ID     json.RawMessage
	Method string
	Params gjson.Result
}

// Reply answers a request. Err is an *acp.RequestError or ErrClosed.
type Reply struct {
	Result gjson.Result
	Err    error
}

// ErrClosed reports that the other end is gone.
var ErrClosed = errors.New("the connection is closed")

type envelope struct {
	Version string            `json:"jsonrpc"`
	ID      any               `json:"id,omitempty"`
	Method  string            `json:"method,omitempty"`
	Params  any               `json:"params,omitempty"`
	Result  any               `json:"result,omitempty"`
	Error   *acp.RequestError `json:"error,omitempty"`
}

// New returns a connection that writes to w. The caller runs Serve.
func New(w io.Writer) *Conn {
	c := &Conn{out: make(chan []byte), closed: make(chan struct{}), pending: map[int64]chan Reply{}}
	go func() {
		for {
			select {
			case line := <-c.out:
				// A failed write means that the peer is gone, which Serve finds out with more to tell.
				_, _ = w.Write(line)
			case <-c.closed:
				return
			}
		}
	}()
	return c
}

// Request sends a request. The channel delivers one reply, after every message that came before it was handled.
func (c *Conn) Request(ctx context.Context, method string, params any) <-chan Reply {
	reply := make(chan Reply, 1)
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	c.pending[id] = reply
	c.mu.Unlock()
	if err := c.send(ctx, envelope{ID: id, Method: method, Params: params}); err != nil {
		c.settle(id, Reply{Err: err})
	}
	return reply
}

// Call sends a request and waits for its reply.
func (c *Conn) Call(ctx context.Context, method string, params any) (gjson.Result, error) {
	select {
	case reply := <-c.Request(ctx, method, params):
		return reply.Result, reply.Err
	case <-ctx.Done():
		return gjson.Result{}, context.Cause(ctx)
	}
}

// Notify sends a notification.
func (c *Conn) Notify(ctx context.Context, method string, params any) error {
	return c.send(ctx, envelope{Method: method, Params: params})
}

// Answer replies to a request with a result.
func (c *Conn) Answer(to Message, result any) {
	_ = c.send(context.Background(), envelope{ID: to.ID, Result: result})
}

// Refuse replies to a request with an error.
func (c *Conn) Refuse(to Message, err *acp.RequestError) {
	_ = c.send(context.Background(), envelope{ID: to.ID, Error: err})
}

func (c *Conn) send(ctx context.Context, e envelope) error {
	e.Version = "2.0"
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	select {
	case <-c.closed:
		return ErrClosed
	default:
	}
	select {
	case c.out <- append(line, '\n'):
		return nil
	case <-c.closed:
		return ErrClosed
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Flush waits until all that was sent has been written.
func (c *Conn) Flush() {
	select {
	case c.out <- nil:
	case <-c.closed:
	}
}

func (c *Conn) settle(id int64, reply Reply) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if waiting, ok := c.pending[id]; ok {
		delete(c.pending, id)
		waiting <- reply
	}
}
