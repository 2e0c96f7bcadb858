package workspace

import (
	"context"
	"errors"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"lanehand/server/gateway"
	"lanehand/server/internal/rules/policy"
	"lanehand/server/proc"
	"lanehand/server/proc/sandbox"
)

// servicePorts are those of the databases, queues and local models that tests usually need. Ports of development servers
// are not among them, since a command could not listen on one that we hold.
var servicePorts = []int{1025, 1234, 1433, 1521, 3306, 4222, 4566, 5432, 5433, 5672, 6379, 7687, 8123, 9042, 9092, 9200, 11211, 11434, 26257, 27017}

// forward listens, in the network, on the ports of the machine that commands may reach or ask for.
func (n *network) forward(w Workspace, rules []string) {
	if n.inside == nil {
		return
	}
	listening, _ := sandbox.Ports() // without them, only what is granted is forwarded
	offered := slices.Concat(servicePorts, policy.LocalPorts(servicesIn(w.Env)))
	n.mu.Lock()
	defer n.mu.Unlock()
	offered = append(offered, policy.LocalPorts(n.models())...)
	wanted := slices.DeleteFunc(offered, func(port int) bool { return listening[port] == 0 })
	wanted = slices.Concat(wanted, policy.LocalPorts(rules), []int{w.host.ToolsPort})
	for port, listeners := range n.ports {
		if !slices.Contains(wanted, port) {
			for _, listener := range listeners {
				_ = listener.Close()
			}
			delete(n.ports, port)
		}
	}
	for _, port := range wanted {
		if port != 0 && n.ports[port] == nil {
			n.ports[port] = n.listen(port)
		}
	}
}

// servicesIn returns the addresses that variables give for services. A web address may be that of the project's own server.
func servicesIn(env proc.Env) (addresses []string) {
	for _, entry := range env.With() {
		name, value, _ := strings.Cut(entry, "=")
		if name == "PGPORT" || name == "MYSQL_TCP_PORT" {
			addresses = append(addresses, "localhost:"+value)
		} else if !strings.HasPrefix(value, "http") {
			addresses = append(addresses, policy.AddressesIn(value)...)
		}
	}
	return addresses
}

// models lists the addresses that the network's agents need. The caller holds the lock.
func (n *network) models() (addresses []string) {
	for _, d := range n.doors {
		addresses = append(addresses, d.space.Guest.model()...)
	}
	return addresses
}

// listen passes over a port that a command has taken for a server of its own.
func (n *network) listen(port int) (listeners []net.Listener) {
	for _, loopback := range []string{"127.0.0.1", "::1"} {
		listener, err := n.inside.Listen(net.JoinHostPort(loopback, strconv.Itoa(port)))
		if err != nil {
			break
		}
		listeners = append(listeners, listener)
		go gateway.Forward(listener, func() (net.Conn, error) { return n.leave(port) })
	}
	return listeners
}

func (n *network) leave(port int) (net.Conn, error) {
	n.mu.Lock()
	visit := Visit{Space: n.last, Address: policy.Address("localhost", strconv.Itoa(port)), Model: n.models()}
	n.mu.Unlock()
	// A port does not say whose command it is that connects.
	visit.Space.Guest = nil
	if w := visit.Space; port != w.host.ToolsPort && !w.admit(context.Background(), visit).Allowed {
		return nil, errors.ErrUnsupported
	}
	return net.Dial("tcp", visit.Address)
}

// firstEphemeral is the lowest port that the system picks for a program that names none, as a test's own server does.
const firstEphemeral = 32768

// Servers returns the ports on which the commands of the workspace's agent listen, each with its process.
func (w Workspace) Servers() map[int]int {
	n := w.network()
	if n.inside == nil {
		return nil
	}
	ports, _ := n.inside.Ports() // there are none if the network is gone
	n.mu.Lock()
	d := n.doors[w.Guest.door()]
	maps.DeleteFunc(ports, func(port int, _ uint64) bool { return d == nil || port >= firstEphemeral || n.ports[port] != nil })
	n.mu.Unlock()
	servers := map[int]int{}
	if len(ports) == 0 {
		return servers
	}
	holders := proc.SocketHolders("HTTPS_PROXY=http://" + d.Addr().String())
	for port, socket := range ports {
		if pid := holders[socket]; pid != 0 {
			servers[port] = pid
		}
	}
	return servers
}

// Publish gives a command's server a port on the machine's loopback. That is never the same port, so that it neither
// takes one that the user needs nor passes for a service of theirs.
func (w Workspace) Publish(port int) (net.Listener, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err == nil {
		go gateway.Forward(listener, func() (net.Conn, error) { return w.Dial(port) })
	}
	return listener, err
}
