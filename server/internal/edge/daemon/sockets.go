package daemon

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"
)

// sockets keeps a daemon listening. It is used with the daemon's lock file held, which is what makes it safe to remove
// a socket left by a crash.
type sockets struct {
	stateDir string
	log      *zap.Logger
	serve    func(net.Conn)

	// mu guards the rest.
	mu        sync.Mutex
	listeners []net.Listener
	closed    bool
}

// listen makes both sockets, unless they are there. A logout removes them, as may a cleaner of temporary files.
func (s *sockets) listen() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || len(s.listeners) > 0 && !slices.ContainsFunc(s.listeners, removed) {
		return nil
	}
	s.drop()
	defer func() {
		if err != nil {
			s.drop()
		}
	}()
	address := filepath.Join(SocketDir(), fmt.Sprintf("%.8x.sock", sha256.Sum256([]byte(s.stateDir))))
	for _, path := range withAgentSocket(address) {
		listener, err := listenPrivately(path)
		if err != nil {
			return err
		}
		s.listeners = append(s.listeners, listener)
		go s.accept(listener)
	}
	return errors.Join(os.Chmod(address, 0o600), note(s.stateDir, addressFile, address))
}

func (s *sockets) mend() {
	if err := s.listen(); err != nil {
		s.log.Warn("cannot listen again", zap.Error(err))
		time.Sleep(probeEvery) // or a waiting client's nudges would fill the log
	}
}

func (s *sockets) accept(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			s.log.Warn("cannot accept a client", zap.Error(err))
			time.Sleep(100 * time.Millisecond)
			continue
		}
		s.mend() // the other socket may be gone, and a command in a sandbox cannot nudge
		go s.serve(conn)
	}
}

func (s *sockets) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.drop()
}

func (s *sockets) drop() {
	for _, listener := range s.listeners {
		_ = listener.Close()
	}
	s.listeners = nil
}

func listenPrivately(path string) (net.Listener, error) {
	if err := os.Mkdir(filepath.Dir(path), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	if err := checkPrivate(filepath.Dir(path)); err != nil {
		return nil, err
	}
	_ = os.Remove(path)
	return net.Listen("unix", path)
}

func removed(listener net.Listener) bool {
	_, err := os.Lstat(listener.Addr().String())
	return err != nil
}
