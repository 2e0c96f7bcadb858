package wire

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
)

// MaxLine is the size of the largest message.
const MaxLine = 256 << 20

// ErrTooLong reports a message over MaxLine.
var ErrTooLong = fmt.Errorf("one message is larger than %d MiB", MaxLine>>20)

// Serve hands each request and notification to handle, in order, until r ends. Open calls then fail with ErrClosed.
// A handler must not send from this goroutine: a peer that is blocked writing to us is not reading.
func (c *Conn) Serve(r io.Reader, handle func(Message)) error {
	defer c.close()
	lines := bufio.NewReaderSize(r, 64<<10)
	for {
		line, err := readLine(lines)
		// Agents print banners and warnings between their messages.
		if json.Valid(line) {
			c.dispatch(gjson.ParseBytes(line), handle)
		}
		if err != nil {
			return err
		}
	}
}

// readLine is ReadBytes with a limit. A Scanner would search a long line from its start after every read.
func readLine(r *bufio.Reader) ([]byte, error) {
	var parts [][]byte
	for size := 0; ; {
		part, err := r.ReadSlice('\n')
		if size += len(part); size > MaxLine {
			return nil, ErrTooLong
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.Join(append(parts, part), nil), err
		}
		parts = append(parts, bytes.Clone(part))
	}
}

func (c *Conn) dispatch(message gjson.Result, handle func(Message)) {
	var id, method, params, result, failure gjson.Result
	for key, value := range message.ForEach {
		switch key.Str {
		case "id":
			id = value
		case "method":
			method = value
		case "params":
			params = value
		case "result":
			result = value
		case "error":
			failure = value
		}
	}
	switch {
	case method.Str != "" && id.Type == gjson.Null:
		handle(Message{Method: method.Str, Params: params})
	case method.Str != "":
		handle(Message{ID: json.RawMessage(id.Raw), Method: method.Str, Params: params})
	case failure.IsObject():
		c.settle(id.Int(), Reply{Err: &acp.RequestError{
			Code: int(failure.Get("code").Int()), Message: failure.Get("message").Str, Data: json.RawMessage(failure.Get("data").Raw),
		}})
	case result.Exists():
		c.settle(id.Int(), Reply{Result: result})
	}
}

func (c *Conn) close() {
	close(c.closed)
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, waiting := range c.pending {
		delete(c.pending, id)
		waiting <- Reply{Err: ErrClosed}
	}
}
