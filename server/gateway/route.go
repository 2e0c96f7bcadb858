package gateway

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"testing/iotest"
	"time"

	"golang.org/x/net/proxy"
)

// route is how one request leaves.
type route struct {
	upstream *url.URL
	// anywhere lets it reach this machine too.
	anywhere bool
}

type routeKey struct{}

func routeOf(ctx context.Context) route {
	way, _ := ctx.Value(routeKey{}).(route)
	return way
}

var errOwnAddress = errors.New("the name leads to this machine or its link; list it with its port under [sandbox] network to allow that")

// dial checks the very address that it connects to, so that a name cannot change its answer in between.
func (r route) dial(ctx context.Context, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: 30 * time.Second, Control: func(_, resolved string, _ syscall.RawConn) error {
		if target, err := netip.ParseAddrPort(resolved); !r.anywhere && (err != nil || isOwn(target.Addr().Unmap())) {
			return errOwnAddress
		}
		return nil
	}}
	return dialer.DialContext(ctx, "tcp", address)
}

// cloudMetadata are the addresses, beyond the link-local ones, at which a cloud hands out a machine's credentials.
var cloudMetadata = []string{"fd00:ec2::254", "100.100.100.200"}

func isOwn(address netip.Addr) bool {
	if !address.IsGlobalUnicast() || slices.Contains(cloudMetadata, address.String()) {
		return true
	}
	own, _ := net.InterfaceAddrs()
	return slices.ContainsFunc(own, func(given net.Addr) bool {
		prefix, err := netip.ParsePrefix(given.String())
		return err == nil && prefix.Addr() == address
	})
}

// tunnel connects to an address, through the user's proxy if there is one.
func (r route) tunnel(ctx context.Context, address string) (net.Conn, error) {
	if r.upstream == nil {
		return r.dial(ctx, address)
	}
	if strings.HasPrefix(r.upstream.Scheme, "socks5") {
		socks, err := proxy.FromURL(r.upstream, nil)
		if err != nil {
			return nil, err
		}
		return socks.(proxy.ContextDialer).DialContext(ctx, "tcp", address)
	}
	secure := r.upstream.Scheme == "https"
	conn, err := r.dial(ctx, net.JoinHostPort(r.upstream.Hostname(), cmp.Or(r.upstream.Port(), map[bool]string{true: "443", false: "80"}[secure])))
	if err != nil {
		return nil, err
	}
	if secure {
		conn = tls.Client(conn, &tls.Config{ServerName: r.upstream.Hostname()})
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if err := connect(conn, address, r.upstream.User); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

func connect(conn net.Conn, address string, user *url.Userinfo) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	// Byte by byte, so that nothing of the far end's is read with the answer.
	response, err := http.ReadResponse(bufio.NewReader(iotest.OneByteReader(conn)), request) //nolint:bodyclose // its body is the tunnel
	if err == nil && response.StatusCode != http.StatusOK {
		return fmt.Errorf("your proxy answered %s", response.Status)
	}
	return err
}
