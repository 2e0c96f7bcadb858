//go:build e2e && linux

package e2e

import (
	"archive/tar"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"lanehand/server/e2e/harness"
)

// world stands for all that lies outside a sandbox. Its proxy is set as the user's own, so that ours dials nothing else.
type world struct {
	// proxy answers for every host, registry is an npm registry, and service and socket are the user's own programs.
	proxy, registry, service *httptest.Server
	socket                   string

	mu    sync.Mutex
	asked []string
}

const (
	madeUpToken = "made-up-registry-token"
	privateHost = "npm.corp.test"
)

func newWorld(t harness.T, work string) *world {
	w := &world{socket: filepath.Join(work, "s")}
	w.proxy, w.registry = httptest.NewServer(http.HandlerFunc(w.relay)), httptest.NewServer(http.HandlerFunc(servePackage))
	greet := http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) { fmt.Fprintln(out, "the user's service") })
	w.service = httptest.NewServer(greet)
	listener, err := net.Listen("unix", w.socket)
	harness.Must(t, err)
	onSocket := &httptest.Server{Listener: listener, Config: &http.Server{Handler: greet}}
	onSocket.Start()
	for _, server := range []*httptest.Server{w.proxy, w.registry, w.service, onSocket} {
		t.Cleanup(server.Close)
	}
	return w
}

func (w *world) variables() []string {
	return []string{
		"HTTP_PROXY=" + w.proxy.URL, "HTTPS_PROXY=" + w.proxy.URL, "REGISTRY=" + w.registry.URL, "SOCKET=" + w.socket,
		"SERVICE_PORT=" + strings.TrimPrefix(w.service.URL, "http://127.0.0.1:"),
	}
}

// hosts lists those that have got past Lanehand's proxy.
func (w *world) hosts() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(w.asked)))
}

func (w *world) relay(out http.ResponseWriter, r *http.Request) {
	w.mu.Lock()
	w.asked = append(w.asked, r.URL.Hostname())
	w.mu.Unlock()
	switch {
	case r.Method == http.MethodConnect:
		http.Error(out, "There is no TLS here.", http.StatusNotFound)
	case r.Host == privateHost && r.Header.Get("Authorization") != "Bearer "+madeUpToken:
		out.WriteHeader(http.StatusUnauthorized)
	case r.Host == privateHost:
		servePackage(out, r)
	default:
		fmt.Fprintln(out, "reached", r.Host)
	}
}

// servePackage has one version of the package "greeting".
func servePackage(out http.ResponseWriter, r *http.Request) {
	if !strings.HasSuffix(r.URL.Path, ".tgz") {
		out.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(out, `{"name": "greeting", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0":
			{"name": "greeting", "version": "1.0.0", "dist": {"tarball": "http://%s/greeting/-/greeting-1.0.0.tgz"}}}}`, r.Host)
		return
	}
	zipped := gzip.NewWriter(out)
	defer zipped.Close()
	archive := tar.NewWriter(zipped)
	defer archive.Close()
	for name, text := range map[string]string{"package.json": `{"name": "greeting", "version": "1.0.0"}`, "index.js": `module.exports = "hello";`} {
		_ = archive.WriteHeader(&tar.Header{Name: "package/" + name, Mode: 0o644, Size: int64(len(text))})
		_, _ = io.WriteString(archive, text)
	}
}
