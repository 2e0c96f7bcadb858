package mcp

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync"

	"github.com/tidwall/gjson"
)

// calls are those under way over HTTP. The SDK serves each request on its own, so it would not connect a cancellation,
// or a client that hangs up, with the call that it is meant for.
type calls struct{ byID sync.Map }

// maxRequest is the SDK's own limit, past which it refuses a request.
const maxRequest = 4 << 20

// follow returns a context that ends when the client no longer wants an answer to the request.
func (c *calls) follow(r *http.Request) (wanted context.Context, done func()) {
	body, _ := io.ReadAll(io.LimitReader(r.Body, maxRequest+1)) // the SDK meets the same error
	r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(body), r.Body))
	wanted, cancel := context.WithCancel(r.Context())
	message := gjson.GetManyBytes(body, "method", "id", "params.requestId")
	key := func(id gjson.Result) [2]string { return [2]string{r.Header.Get("Authorization"), id.Raw} }
	switch message[0].Str {
	case "notifications/cancelled":
		if call, open := c.byID.Load(key(message[2])); open {
			(*call.(*context.CancelFunc))()
		}
	case "tools/call":
		c.byID.Store(key(message[1]), &cancel)
	}
	return wanted, func() {
		c.byID.CompareAndDelete(key(message[1]), &cancel)
		cancel()
	}
}
