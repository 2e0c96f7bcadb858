//go:build !linux

package worktree

import "errors"

// notifier exists only on Linux.
type notifier struct{}

func newNotifier() (*notifier, error)                { return nil, errors.ErrUnsupported }
func (*notifier) add(string) (int, error)            { return 0, errors.ErrUnsupported }
func (*notifier) drain(func(int, string, bool)) bool { return false }
func (*notifier) close()                             {}
