//go:build !linux

package proc

// SocketHolders is known only on Linux.
func SocketHolders(string) map[uint64]int { return nil }
