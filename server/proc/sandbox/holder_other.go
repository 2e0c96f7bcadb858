//go:build !linux

package sandbox

import (
	"errors"
	"net"
	"os"
)

func startHolder(string) (*holder, error) { return nil, errors.ErrUnsupported }

func send(*net.UnixConn, any, *os.File) error { return errors.ErrUnsupported }

func receive(*net.UnixConn, any) (*os.File, error) { return nil, errors.ErrUnsupported }

// Ports is not known here.
func Ports() (map[int]uint64, error) { return nil, errors.ErrUnsupported }
