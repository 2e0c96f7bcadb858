package daemon

import "net"

// checkPrivate has nothing to do: the temporary folder is the user's own, and ours inherits its access list.
func checkPrivate(string) error { return nil }

func peerPID(net.Conn) int { return 0 }
