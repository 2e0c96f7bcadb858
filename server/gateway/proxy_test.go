package gateway

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
)

func serve(t *testing.T, verdict Verdict, upstream *url.URL) *url.URL {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go Proxy{
		Decide:   func(context.Context, string, string) Verdict { return verdict },
		Upstream: func(*url.URL) (*url.URL, error) { return upstream, nil },
	}.Serve(listener)
	return &url.URL{Scheme: "http", Host: listener.Addr().String()}
}

// fetch returns the answer, or the error.
func fetch(server *httptest.Server, proxy *url.URL) string {
	transport := server.Client().Transport.(*http.Transport).Clone()
	transport.Proxy, transport.DisableKeepAlives = http.ProxyURL(proxy), true
	response, err := (&http.Client{Transport: transport}).Get(server.URL)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func TestOnlyWhatIsAllowedIsDialled(t *testing.T) {
	var served atomic.Int32
	greet := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello ", served.Add(1)) })
	for _, server := range []*httptest.Server{httptest.NewServer(greet), httptest.NewTLSServer(greet)} {
		t.Cleanup(server.Close)
		served.Store(0)
		users := serve(t, Verdict{Allowed: true, Named: true}, nil)
		for _, c := range []struct {
			proxy *url.URL
			want  string
		}{
			{serve(t, Verdict{Why: "No,\r\nInjected: header"}, nil), "No, Injected: header"},
			{serve(t, Verdict{Allowed: true}, nil), "leads to this machine"},
			{users, "hello 1"},
			{serve(t, Verdict{Allowed: true}, users), "hello 2"},
		} {
			if got := fetch(server, c.proxy); !strings.Contains(got, c.want) {
				t.Errorf("%s: got %q, want %q", server.URL, got, c.want)
			}
		}
	}
}

func TestAddressesOfTheMachineAndItsLinkAreKnown(t *testing.T) {
	for address, want := range map[string]bool{
		"127.0.0.2": true, "::1": true, "0.0.0.0": true, "169.254.169.254": true, "fe80::1": true, "fd00:ec2::254": true, "203.0.113.7": false,
	} {
		if isOwn(netip.MustParseAddr(address)) != want {
			t.Errorf("%s: want %v", address, want)
		}
	}
}
