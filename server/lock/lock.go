// Package lock has locks that are known by a name, and that a caller can stop waiting for.
package lock

import (
	"context"
	"sync"
)

// Set holds one lock for each name. The zero value is ready to use.
type Set struct{ tokens sync.Map }

// Take waits for the named lock. If it has to wait, it first calls each of waiting.
func (s *Set) Take(ctx context.Context, name string, waiting ...func()) (release func(), err error) {
	token := s.token(name)
	release = sync.OnceFunc(func() { <-token })
	select {
	case token <- struct{}{}:
		return release, nil
	default:
	}
	for _, tell := range waiting {
		tell()
	}
	select {
	case token <- struct{}{}:
		return release, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Held reports whether someone has the named lock.
func (s *Set) Held(name string) bool { return len(s.token(name)) > 0 }

func (s *Set) token(name string) chan struct{} {
	token, _ := s.tokens.LoadOrStore(name, make(chan struct{}, 1))
	return token.(chan struct{})
}
