package proc

import (
	"errors"
	"io"
	"math"
	"os"
	"sync"

	"lanehand/server/atomicfile"
)

// held is our own binary, kept open so that an upgrade cannot take it away.
var held struct {
	sync.Mutex
	file  *os.File
	path  string
	spare string
}

// HoldSelf lets Self outlast the replacement or removal of our binary, by way of a copy at spare.
func HoldSelf(spare string) (err error) {
	held.Lock()
	defer held.Unlock()
	if held.path, err = os.Executable(); err != nil {
		return err
	}
	held.spare = spare
	_ = os.Remove(spare)
	held.file, err = os.Open(held.path)
	return err
}

// Self returns the path of a program that is the same version as we are.
func Self() (string, error) {
	held.Lock()
	defer held.Unlock()
	if held.file == nil {
		return os.Executable()
	}
	ours, err := held.file.Stat()
	if there, _ := os.Stat(held.path); held.path == held.spare && there != nil || err == nil && os.SameFile(ours, there) {
		return held.path, nil
	}
	program, unreadable := io.ReadAll(io.NewSectionReader(held.file, 0, math.MaxInt64))
	if err = errors.Join(err, unreadable); err == nil {
		err = atomicfile.Write(held.spare, program, 0o700)
	}
	if err == nil {
		held.path = held.spare
	}
	return held.path, err
}
