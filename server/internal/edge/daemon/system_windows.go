package daemon

import (
	"net"
	"time"
)

// checkPrivate has nothing to do: the temporary folder is the user's own, and ours inherits its access list.
func checkPrivate(string) error { return nil }

func peerPID(net.Conn) int { return 0 }

const silenceRemedy = "End it with `taskkill /F /PID %d`"

// Windows has no signal to nudge with, so there the daemon looks at its sockets unasked.
func nudge(int) {}

func onNudge(look func()) {
	for range time.Tick(probeEvery) {
		look()
	}
}
