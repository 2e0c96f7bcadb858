// Package gateway carries connections across the edge of a sandbox's network: as an HTTP proxy, and from port to port.
package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"time"
)

// Verdict says whether a connection may be made.
type Verdict struct {
	Allowed bool
	// Named is true if the user has named the very host, which may then be this machine.
	Named bool
	// Why is told to whoever is refused.
	Why string
}

// Proxy lets through what Decide allows.
type Proxy struct {
	// Decide may wait for the user. Its context ends if the client gives up.
	Decide func(ctx context.Context, host, port string) Verdict
	// Upstream returns the user's own proxy for a URL, if they have one.
	Upstream func(*url.URL) (*url.URL, error)
}

// Serve ends when the listener is closed.
func (p Proxy) Serve(listener net.Listener) {
	transport := &http.Transport{
		Proxy:       func(r *http.Request) (*url.URL, error) { return routeOf(r.Context()).upstream, nil },
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) { return routeOf(ctx).dial(ctx, address) },
		// The client's own headers say how the body is encoded.
		DisableCompression: true, IdleConnTimeout: time.Minute, MaxIdleConnsPerHost: 16, ReadBufferSize: 256 << 10,
	}
	defer transport.CloseIdleConnections()
	plain := &httputil.ReverseProxy{
		Rewrite: func(*httputil.ProxyRequest) {}, Transport: transport, FlushInterval: -1, BufferPool: &buffers{}, ErrorLog: quiet,
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) { fail(w, r.Host, err) },
	}
	server := &http.Server{ReadHeaderTimeout: time.Minute, ErrorLog: quiet, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		way, allowed := p.route(w, r)
		if allowed && r.Method == http.MethodConnect {
			tunnel(w, r, way)
		} else if allowed {
			plain.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), routeKey{}, way)))
		}
	})}
	_ = server.Serve(listener) // that it is closed
	_ = server.Close()
}

// quiet drops the library's notes on clients that hang up.
var quiet = log.New(io.Discard, "", 0)

// route answers a request that is not to go through.
func (p Proxy) route(w http.ResponseWriter, r *http.Request) (way route, allowed bool) {
	target := url.URL{Scheme: cmp.Or(r.URL.Scheme, "https"), Host: r.URL.Host}
	if target.Hostname() == "" {
		http.Error(w, "This is the proxy of Lanehand's sandbox.", http.StatusBadRequest)
		return way, false
	}
	verdict := p.Decide(r.Context(), target.Hostname(), cmp.Or(target.Port(), map[string]string{"http": "80"}[target.Scheme], "443"))
	if !verdict.Allowed {
		refuse(w, verdict.Why)
		return way, false
	}
	upstream, err := p.Upstream(&target)
	if err != nil {
		fail(w, target.Host, err)
	}
	return route{upstream: upstream, anywhere: verdict.Named || upstream != nil}, err == nil
}

// refuse puts the reason into the status line too, since that is all that most clients show of a refused tunnel.
func refuse(w http.ResponseWriter, why string) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer conn.Close()
	why = strings.Join(strings.Fields(why), " ")
	fmt.Fprintf(conn, "HTTP/1.1 403 %s\r\nContent-Type: text/plain\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%[1]s\n", why, len(why)+1)
}

func fail(w http.ResponseWriter, host string, err error) {
	if errors.Is(err, errOwnAddress) {
		refuse(w, fmt.Sprintf("Lanehand's sandbox refused %s: %v.", host, errOwnAddress))
		return
	}
	http.Error(w, fmt.Sprintf("Lanehand's proxy cannot reach %s: %v", host, err), http.StatusBadGateway)
}

func tunnel(w http.ResponseWriter, r *http.Request, way route) {
	far, err := way.tunnel(r.Context(), r.URL.Host)
	if err != nil {
		fail(w, r.URL.Host, err)
		return
	}
	defer far.Close()
	near, early, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer near.Close()
	_, err1 := io.WriteString(near, "HTTP/1.1 200 Connection established\r\n\r\n")
	_, err2 := io.CopyN(far, early, int64(early.Reader.Buffered()))
	if err1 == nil && err2 == nil {
		join(near, far)
	}
}

// buffers are larger than the library's own, which would cost a download half of its speed.
type buffers struct{ pool sync.Pool }

func (b *buffers) Get() []byte {
	if kept, ok := b.pool.Get().(*[]byte); ok {
		return *kept
	}
	return make([]byte, 256<<10)
}

func (b *buffers) Put(buffer []byte) { b.pool.Put(&buffer) }
