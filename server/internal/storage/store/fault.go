package store

import (
	"errors"
	"fmt"
	"os"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

var (
	errUnwritable = errors.New("cannot write")
	errGarbled    = errors.New("it holds what Lanehand never wrote")
)

// explain words a failure of the file. What it returns no longer wraps the cause, so nothing is explained twice.
func (s *Store) explain(err error) error {
	var code int
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		code, err = failure.Code()&0xff, failure
	} else if errors.Is(err, errGarbled) {
		code, err = codes.SQLITE_CORRUPT, errGarbled
	}
	switch code {
	case codes.SQLITE_FULL:
		return fmt.Errorf("the disk is full, so Lanehand %w to %s. Free some space, and try again", errUnwritable, s.path)
	case codes.SQLITE_IOERR, codes.SQLITE_READONLY, codes.SQLITE_CANTOPEN, codes.SQLITE_PERM:
		return fmt.Errorf("%w to %s: %s. See that it is writable and that the disk is not full, and try again", errUnwritable, s.path, err.Error())
	case codes.SQLITE_CORRUPT, codes.SQLITE_NOTADB:
		return fmt.Errorf("the database %s is damaged: %s. Move it aside, and Lanehand starts afresh; your files stay as they are, "+
			"and the work of tasks stays under refs/lanehand/tasks/", s.path, err.Error())
	}
	return err
}

// Displaced looks whether the file is still where it was opened. The channel closes once it is not, and nothing is
// written after that: the paths in the records no longer hold, and the next daemon finds things as after a crash.
func (s *Store) Displaced() <-chan struct{} {
	if now, err := os.Stat(s.path); err != nil || !os.SameFile(s.file, now) {
		s.displace.Do(func() { close(s.displaced) })
	}
	return s.displaced
}
