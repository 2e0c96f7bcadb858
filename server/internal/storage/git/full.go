package git

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"lanehand/server/proc"
)

// explain tries a write of our own after one of git's has failed, since git often does not say that the disk is full.
func (r Repo) explain(err error) error {
	if exit, ok := errors.AsType[*proc.ExitError](err); !ok || !strings.Contains(exit.Stderr, "writ") {
		return err
	}
	probe, failed := os.CreateTemp(r.StateDir(), "probe")
	if failed == nil {
		_, failed = probe.Write(make([]byte, 1<<20))
		_, _ = probe.Close(), os.Remove(probe.Name())
	}
	if errors.Is(failed, syscall.ENOSPC) {
		return fmt.Errorf("the disk is full; free some space, and try again (%w)", err)
	}
	return err
}
