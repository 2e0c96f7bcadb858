package wire

import (
	"context"
	"sync"

	"github.com/tidwall/gjson"
	"go.lsp.dev/jsonrpc2"
)

// tolerant answers a frame that is no JSON-RPC message and reads on, where the library would close the connection.
type tolerant struct {
	jsonrpc2.Stream
	end     context.CancelCauseFunc
	writing sync.Mutex
}

type frameReader interface {
	ReadFrame(ctx context.Context) ([]byte, int64, error)
}

func (t *tolerant) Read(ctx context.Context) (jsonrpc2.Message, int64, error) {
	for {
		frame, size, err := t.Stream.(frameReader).ReadFrame(ctx)
		if err != nil {
			t.end(err)
			return nil, size, err
		}
		message, err := jsonrpc2.DecodeMessage(frame)
		if err == nil {
			return message, size, nil
		}
		_, _ = t.Write(ctx, jsonrpc2.NewResponse(idOf(frame), nil, err))
	}
}

func (t *tolerant) Write(ctx context.Context, message jsonrpc2.Message) (int64, error) {
	t.writing.Lock()
	defer t.writing.Unlock()
	size, err := t.Stream.Write(context.WithoutCancel(ctx), message)
	if err != nil {
		t.end(err)
	}
	return size, err
}

// idOf salvages the id of a broken request, so that its sender stops waiting.
func idOf(frame []byte) jsonrpc2.ID {
	switch id := gjson.GetBytes(frame, "id"); id.Type {
	case gjson.Number:
		return jsonrpc2.NewNumberID(id.Int())
	case gjson.String:
		return jsonrpc2.NewStringID(id.Str)
	default:
		return jsonrpc2.ID{}
	}
}
