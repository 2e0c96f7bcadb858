package sandbox

import (
	"net"
	"strconv"
)

// Network is the inside of one that commands share, as seen from outside.
type Network struct {
	sandbox *Bubblewrap
	name    string
}

// Network returns the one that Layout.Network names.
func (b *Bubblewrap) Network(name string) Network { return Network{b, name} }

func (n Network) ask(do, address string) (reply, error) {
	h, err := n.sandbox.held()
	if err != nil {
		return reply{}, err
	}
	return h.ask(request{Do: do, Network: n.name, Address: address})
}

// Listen takes the connections that commands make to an IP address and port.
func (n Network) Listen(address string) (net.Listener, error) {
	answer, err := n.ask(doListen, address)
	if err != nil {
		return nil, err
	}
	defer answer.file.Close()
	return net.FileListener(answer.file)
}

// Dial connects to a command's server, on either of the loopback addresses.
func (n Network) Dial(port int) (net.Conn, error) {
	answer, err := n.ask(doDial, net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		answer, err = n.ask(doDial, net.JoinHostPort("::1", strconv.Itoa(port)))
	}
	if err != nil {
		return nil, err
	}
	defer answer.file.Close()
	return net.FileConn(answer.file)
}

// Ports gives each port that something listens on there the inode of its socket.
func (n Network) Ports() (map[int]uint64, error) {
	answer, err := n.ask(doPorts, "")
	return answer.Ports, err
}
