package gateway

import (
	"io"
	"net"
	"sync"
)

// Forward joins each connection to a listener with one that dial makes. It ends when the listener is closed.
func Forward(listener net.Listener, dial func() (net.Conn, error)) {
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer near.Close()
			if far, err := dial(); err == nil {
				defer far.Close()
				join(near, far)
			}
		}()
	}
}

// join copies both ways until both have ended. Between two TCP connections the bytes stay in the kernel.
func join(a, b net.Conn) {
	var both sync.WaitGroup
	both.Go(func() { pass(a, b) })
	pass(b, a)
	both.Wait()
}

func pass(to, from net.Conn) {
	_, err := io.Copy(to, from)
	if half, ok := to.(interface{ CloseWrite() error }); ok && err == nil {
		_ = half.CloseWrite()
	} else {
		_ = to.Close()
	}
}
