// Package wire is a JSON-RPC connection on which one bad message fails only itself. The language server and the daemon share it.
package wire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"go.lsp.dev/jsonrpc2"
	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
)

const cancelMethod = "$/cancelRequest"

// Message is a request or a notification. Params is valid until the handler returns or calls Release.
type Message struct {
	Method string
	Params []byte
	IsCall bool

	release func()
}

// Release lets the next message be read while this one is still handled, and makes Params the handler's own.
// Until then handlers run one at a time, in order, and must not wait for the peer.
func (m *Message) Release() {
	m.Params = append([]byte(nil), m.Params...)
	m.release()
}

// Handler answers a message. Its context ends when the peer cancels the request or goes away.
type Handler func(ctx context.Context, m *Message) (any, error)

// Conn is one end of a connection. It implements ext.Client.
type Conn struct {
	rpc    jsonrpc2.Conn
	frames *tolerant
	stream io.Closer
	log    *zap.Logger
	ctx    context.Context
	end    context.CancelCauseFunc
	// running has the cancel function of each request being handled, by its id as text.
	running sync.Map
}

// ErrClosed is the result of a call on a connection that has ended.
var ErrClosed = errors.New("the connection has closed")

// New prepares a connection with LSP's header framing. Nothing is read before Serve.
func New(transport io.ReadWriteCloser, log *zap.Logger) *Conn {
	c := &Conn{stream: transport, log: log}
	c.ctx, c.end = context.WithCancelCause(context.Background())
	c.frames = &tolerant{Stream: jsonrpc2.NewHeaderStream(transport), end: c.end}
	c.rpc = jsonrpc2.NewConn(c.frames, jsonrpc2.WithCodec(codec{}))
	return c
}

// Serve starts the goroutine that reads messages. It stops when the transport ends.
func (c *Conn) Serve(handler Handler) {
	c.rpc.Go(context.Background(), func(reading context.Context, request *jsonrpc2.Request) (any, error) {
		m := &Message{
			Method: strings.Clone(request.Method()), Params: request.Params(), IsCall: request.IsCall(),
			release: func() { jsonrpc2.Async(reading) },
		}
		if !m.IsCall {
			c.notified(handler, m)
			return nil, nil
		}
		ctx, cancel := context.WithCancel(c.ctx)
		defer cancel()
		id := fmt.Sprint(request.ID())
		c.running.Store(id, cancel)
		defer c.running.Delete(id)

		result, err := c.guard(ctx, handler, m)
		if err == nil {
			return result, nil
		}
		if ctx.Err() != nil {
			err = ext.Errorf(ext.Cancelled, "the request was cancelled")
		}
		return nil, jsonrpc2.NewError(jsonrpc2.Code(ext.CodeOf(err)), ext.TextOf(err))
	})
}

func (c *Conn) notified(handler Handler, m *Message) {
	if m.Method == cancelMethod {
		if cancel, ok := c.running.Load(gjson.GetBytes(m.Params, "id").String()); ok {
			cancel.(context.CancelFunc)()
		}
	} else if _, err := c.guard(c.ctx, handler, m); err != nil {
		c.log.Warn("notification failed", zap.String("method", m.Method), zap.Error(err))
	}
}

func (c *Conn) guard(ctx context.Context, handler Handler, m *Message) (result any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			c.log.Error("panic", zap.String("method", m.Method), zap.Any("cause", cause), zap.Stack("stack"))
			err = fmt.Errorf("%s hit a bug in Lanehand (%v); the log has the details", m.Method, cause)
		}
	}()
	return handler(ctx, m)
}

// Call sends a request and waits. Cancelling ctx cancels it at the peer too.
func (c *Conn) Call(ctx context.Context, method string, params, result any) error {
	id, err := c.rpc.Call(ctx, method, params, result)
	if failure, ok := errors.AsType[*jsonrpc2.Error](err); ok {
		return &ext.Error{Code: ext.ErrorCode(failure.Code), Message: failure.Message}
	}
	if number, ok := id.Number(); ok && err != nil && ctx.Err() != nil {
		_ = c.Notify(cancelMethod, map[string]int64{"id": number})
	}
	if err != nil && ctx.Err() == nil && c.ctx.Err() != nil {
		return ErrClosed
	}
	return err
}

// Notify sends a notification.
func (c *Conn) Notify(method string, params any) error { return c.rpc.Notify(c.ctx, method, params) }

// AwaitWrites returns once the peer has taken the message that is being written, if any is.
func (c *Conn) AwaitWrites() {
	c.frames.writing.Lock()
	defer c.frames.writing.Unlock()
}

// Context ends with the connection. Its cause is io.EOF after a clean end.
func (c *Conn) Context() context.Context { return c.ctx }

// Close ends the connection without waiting for handlers.
func (c *Conn) Close() error {
	c.end(io.EOF)
	return c.stream.Close()
}

// Drain waits for the replies that are being written, and then closes.
func (c *Conn) Drain() error { return c.rpc.Close() }

// Raw is JSON that is already encoded, or not yet decoded.
type Raw = jsonrpc2.RawMessage

type codec struct{}

func (codec) Marshal(value any) ([]byte, error) {
	if raw, ok := value.(Raw); ok {
		return jsonrpc2.DefaultCodec.Marshal(raw)
	}
	return ext.Marshal(value)
}

func (codec) Unmarshal(data []byte, value any) error {
	if _, ok := value.(*Raw); ok {
		return jsonrpc2.DefaultCodec.Unmarshal(data, value)
	}
	return ext.Unmarshal(data, value)
}

// WithMember returns a JSON object with one more member, whose value is already encoded.
func WithMember(object []byte, name string, value []byte) Raw {
	out := fmt.Appendf(make([]byte, 0, len(object)+len(name)+len(value)+5), `{"%s":%s`, name, value)
	if len(object) <= len("{}") {
		return append(out, '}')
	}
	return append(append(out, ','), object[1:]...)
}
