// Package dap is a client's end of the Debug Adapter Protocol. It decodes only what its caller asks for, so that an
// adapter's own messages do no harm.
package dap

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"sync"

	godap "github.com/google/go-dap"
	"github.com/tidwall/gjson"
)

// ErrClosed is the result of a request to an adapter that has gone.
var ErrClosed = errors.New("the debugger has ended")

// Conn is a connection to an adapter. One goroutine reads from it until the transport ends.
type Conn struct {
	out  io.WriteCloser
	done chan struct{}

	mu      sync.Mutex
	seq     int64
	pending map[int64]chan gjson.Result
}

// Handler gets the adapter's events, and its requests, in order. It must not wait for a request of its own.
// It returns whether it has done what a request asks.
type Handler func(name string, body gjson.Result) bool

// New starts to read from an adapter.
func New(in io.Reader, out io.WriteCloser, handle Handler) *Conn {
	c := &Conn{out: out, done: make(chan struct{}), pending: map[int64]chan gjson.Result{}}
	go c.read(bufio.NewReader(in), handle)
	return c
}

func (c *Conn) read(in *bufio.Reader, handle Handler) {
	defer close(c.done)
	for {
		raw, err := godap.ReadBaseMessage(in)
		if err != nil {
			return
		}
		switch message := gjson.ParseBytes(raw); message.Get("type").Str {
		case "event":
			handle(message.Get("event").Str, message.Get("body"))
		case "request":
			command := message.Get("command").Str
			done := handle(command, message.Get("arguments"))
			_ = c.send(map[string]any{"type": "response", "request_seq": message.Get("seq").Int(), "command": command, "success": done}, nil)
		case "response":
			c.mu.Lock()
			reply := c.pending[message.Get("request_seq").Int()]
			delete(c.pending, message.Get("request_seq").Int())
			c.mu.Unlock()
			if reply != nil {
				reply <- message
			}
		}
	}
}

func (c *Conn) send(message map[string]any, reply chan gjson.Result) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.seq++
	if message["seq"] = c.seq; reply != nil {
		c.pending[c.seq] = reply
	}
	raw, err := json.Marshal(message)
	if err == nil && godap.WriteBaseMessage(c.out, raw) != nil {
		err = ErrClosed
	}
	return err
}

// Call makes a request, and returns the body of its reply.
func (c *Conn) Call(ctx context.Context, command string, arguments any) (gjson.Result, error) {
	return c.Begin(command, arguments)(ctx)
}

// Begin sends a request, ahead of all later ones, and returns a function that waits for the body of its reply.
func (c *Conn) Begin(command string, arguments any) func(context.Context) (gjson.Result, error) {
	reply := make(chan gjson.Result, 1)
	err := c.send(map[string]any{"type": "request", "command": command, "arguments": arguments}, reply)
	return func(ctx context.Context) (gjson.Result, error) {
		if err != nil {
			return gjson.Result{}, err
		}
		return c.await(ctx, command, reply)
	}
}

func (c *Conn) await(ctx context.Context, command string, reply chan gjson.Result) (gjson.Result, error) {
	var message gjson.Result
	select {
	case message = <-reply:
	case <-ctx.Done():
		return message, context.Cause(ctx)
	case <-c.done:
		if len(reply) == 0 {
			return message, ErrClosed
		}
		message = <-reply
	}
	if !message.Get("success").Bool() {
		return message, errors.New(strings.TrimSpace(cmp.Or(message.Get("body.error.format").Str, message.Get("message").Str, command+" failed")))
	}
	return message.Get("body"), nil
}

// Done is closed when the adapter has gone.
func (c *Conn) Done() <-chan struct{} { return c.done }

// Close closes our end.
func (c *Conn) Close() { _ = c.out.Close() }
