package session

import (
	"context"
	"slices"
	"time"

	"go.uber.org/zap"
)

// spare is an agent started ahead of need, so that the next new session in its checkout begins at once.
type spare struct {
	launch launch
	cancel context.CancelFunc
	expiry *time.Timer
	// link is set, or left nil by a failure, before ready closes.
	ready chan struct{}
	link  *link
}

// keepSpare sees to it that the checkout has one spare, made for this launch.
func (m *Manager) keepSpare(l launch) {
	m.mu.Lock()
	defer m.mu.Unlock()
	old := m.spares[l.root]
	if old != nil && old.serves(l) {
		old.expiry.Reset(m.IdleRelease)
		return
	}
	if old != nil {
		go old.close()
	}
	ctx, cancel := context.WithCancel(m.ctx)
	next := &spare{launch: l, cancel: cancel, ready: make(chan struct{})}
	next.expiry = time.AfterFunc(m.IdleRelease, func() {
		if m.claim(l.root, func(s *spare) bool { return s == next }) != nil {
			next.close()
		}
	})
	m.spares[l.root] = next
	go func() {
		defer close(next.ready)
		var err error
		if next.link, err = m.open(ctx, l, conversation{}, nil); err != nil && ctx.Err() == nil {
			m.Log.Warn("cannot start a spare agent", zap.String("agent", l.Profile.ID))
		}
	}()
}

// takeSpare gives the spare to a session, waiting if it is still starting. It is nil if there is none that fits.
func (m *Manager) takeSpare(ctx context.Context, l launch, owner *Session) *link {
	s := m.claim(l.root, func(s *spare) bool { return s.serves(l) })
	if s == nil {
		return nil
	}
	defer s.cancel()
	defer context.AfterFunc(ctx, s.cancel)()
	if <-s.ready; s.link == nil || !s.link.alive() {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	s.link.credential.session = owner
	return s.link
}

// claim takes a checkout's spare off the shelf, if it is wanted.
func (m *Manager) claim(root string, wanted func(*spare) bool) *spare {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := m.spares[root]
	if s == nil || !wanted(s) {
		return nil
	}
	delete(m.spares, root)
	s.expiry.Stop()
	return s
}

func (m *Manager) dropSpares() {
	m.mu.Lock()
	spares := m.spares
	m.spares = map[string]*spare{}
	m.mu.Unlock()
	for _, s := range spares {
		s.close()
	}
}

func (s *spare) serves(l launch) bool {
	return s.launch.key == l.key && s.launch.tools == l.tools && slices.Equal(s.launch.Env, l.Env)
}

func (s *spare) close() {
	s.cancel()
	if <-s.ready; s.link != nil {
		s.link.Close()
	}
}
