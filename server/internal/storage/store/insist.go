package store

import (
	"context"
	"errors"
)

// Insist is Update for what has happened already. If the disk refuses it now, it is written ahead of whatever comes next.
func (s *Store) Insist(ctx context.Context, name string, work func(*Tx) error) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.owed = append(s.owed, func() error { return s.update(ctx, name, work) })
	if err := s.settle(); !errors.Is(err, errUnwritable) {
		return err
	}
	return nil
}

// settle writes what is owed. The caller holds writing.
func (s *Store) settle() (err error) {
	for len(s.owed) > 0 && err == nil {
		if err = s.owed[0](); !errors.Is(err, errUnwritable) {
			s.owed = s.owed[1:]
		}
	}
	s.owing.Store(len(s.owed) > 0)
	return err
}

// CatchUp writes what Insist could not.
func (s *Store) CatchUp() error {
	if !s.owing.Load() {
		return nil
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.settle()
}
