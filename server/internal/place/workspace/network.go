package workspace

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/net/http/httpproxy"

	"lanehand/server/gateway"
	"lanehand/server/internal/rules/policy"
	"lanehand/server/proc"
	"lanehand/server/proc/sandbox"
)

// Each checkout has a network of its own. The ways out of it are doors, which are proxies, and forwarded ports.

// Gatekeeper decides who may be reached from a sandbox.
type Gatekeeper interface {
	// Admit may wait for the user.
	Admit(context.Context, Visit) gateway.Verdict
	// Granted lists the rules that the user's answers have made for a checkout.
	Granted(root string) []string
}

// Visit is a wish to connect.
type Visit struct {
	// Space is that of the last command to be given the door, or for a port the network.
	Space   Workspace
	Address string
	// Model has the addresses of the agents' own models, if it comes from an agent.
	Model []string
}

// network is what we have opened in a checkout's. Its listeners each have a goroutine, which ends when they are closed.
type network struct {
	// inside is nil where commands share the machine's loopback.
	inside     *sandbox.Network
	generation int
	// mu guards the rest.
	mu    sync.Mutex
	doors map[string]*door
	ports map[int][]net.Listener
	last  Workspace
}

// door is the proxy of one agent, or the one that all other commands share.
type door struct {
	net.Listener
	space Workspace
}

// HasOwnNetwork reports whether commands have the checkout's network in place of the machine's.
func (w Workspace) HasOwnNetwork() bool {
	_, inUse := w.bubblewrap()
	return inUse && !slices.Contains(w.Settings.Sandbox.Network, policy.AllHosts)
}

func (w Workspace) network() *network {
	generation := w.NetworkVersion()
	w.host.mu.Lock()
	defer w.host.mu.Unlock()
	if w.host.networks == nil {
		w.host.networks = map[string]*network{}
	}
	n := w.host.networks[w.Root]
	if n == nil || n.generation != generation {
		n = &network{generation: generation, doors: map[string]*door{}, ports: map[int][]net.Listener{}}
		if box, _ := w.bubblewrap(); generation != 0 {
			n.inside = new(box.Network(w.Root))
		}
		w.host.networks[w.Root] = n
	}
	return n
}

func (w Workspace) granted() []string {
	if w.host.Gate == nil {
		return w.Settings.Sandbox.Network
	}
	return slices.Concat(w.Settings.Sandbox.Network, w.host.Gate.Granted(w.Root))
}

// connect gives a command the checkout's network, and returns its environment with the way out.
func (w Workspace) connect(layout *sandbox.Layout, env proc.Env) (proc.Env, error) {
	registries, granted := w.Registries(), w.granted()
	standIns, err := w.writeStandIns(registries, granted)
	env = env.Without("npm_config_userconfig").With(standIns...)
	if _, direct := w.bubblewrap(); err != nil || direct && !w.HasOwnNetwork() {
		return env.With(w.usersProxy()...), err
	}
	n := w.network()
	address, err := n.open(w)
	if err != nil {
		return nil, err
	}
	if layout.ProxyPort = address.Port; n.inside != nil {
		layout.Network = w.Root
		n.forward(w, slices.Concat(granted, registries.Addresses))
	}
	return throughProxy(env, address.String()), nil
}

var proxyVariables = []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"}

// usersProxy returns its variables, which are withheld as secrets if they hold a password.
func (w Workspace) usersProxy() (entries []string) {
	for _, name := range proxyVariables {
		if value := w.Env.Get(name); value != "" {
			entries = append(entries, name+"="+value)
		}
	}
	return entries
}

func throughProxy(env proc.Env, address string) proc.Env {
	const direct = "localhost,127.0.0.1,::1"
	host, port, _ := net.SplitHostPort(address)
	env = env.With("NO_PROXY="+direct, "no_proxy="+direct, "npm_config_noproxy="+direct, "NODE_USE_ENV_PROXY=1")
	for _, name := range append(slices.Clip(proxyVariables), "npm_config_proxy", "npm_config_https_proxy", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY") {
		env = env.With(name + "=http://" + address)
	}
	// The JVM reads none of those.
	java := fmt.Sprintf("-Dhttp.proxyHost=%s -Dhttp.proxyPort=%s -Dhttps.proxyHost=%[1]s -Dhttps.proxyPort=%[2]s", host, port)
	for _, name := range []string{"GRADLE_OPTS", "SBT_OPTS", "MAVEN_OPTS"} {
		env = env.With(name + "=" + strings.TrimSpace(env.Get(name)+" "+java+" -Daether.connector.http.useSystemProperties=true"))
	}
	return env
}

// open returns the address of a workspace's door.
func (n *network) open(w Workspace) (*net.TCPAddr, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.last = w
	d := n.doors[w.Guest.door()]
	if d == nil {
		listen := func(address string) (net.Listener, error) { return net.Listen("tcp", address) }
		if n.inside != nil {
			listen = n.inside.Listen
		}
		listener, err := listen("127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		d = &door{Listener: listener}
		n.doors[w.Guest.door()] = d
		go n.proxy(d).Serve(listener)
	}
	d.space = w
	return d.Addr().(*net.TCPAddr), nil
}

func (n *network) proxy(d *door) gateway.Proxy {
	space := func() Workspace {
		n.mu.Lock()
		defer n.mu.Unlock()
		return d.space
	}
	return gateway.Proxy{
		Decide: func(ctx context.Context, host, port string) gateway.Verdict {
			w := space()
			return w.admit(ctx, Visit{Space: w, Address: policy.Address(host, port), Model: w.Guest.model()})
		},
		Upstream: func(target *url.URL) (*url.URL, error) {
			get := func(name string) string { return cmp.Or(space().Env.Get(name), space().Env.Get(strings.ToLower(name))) }
			config := httpproxy.Config{NoProxy: get("NO_PROXY")}
			config.HTTPProxy, config.HTTPSProxy = cmp.Or(get("HTTP_PROXY"), get("ALL_PROXY")), cmp.Or(get("HTTPS_PROXY"), get("ALL_PROXY"))
			return config.ProxyFunc()(target)
		},
	}
}

func (w Workspace) admit(ctx context.Context, visit Visit) gateway.Verdict {
	if w.host.Gate == nil || !policy.IsHost(visit.Address) {
		return gateway.Verdict{Why: "Lanehand's sandbox does not let this through."}
	}
	return w.host.Gate.Admit(ctx, visit)
}

func (h *Host) closeDoor(name string) {
	h.mu.Lock()
	networks := slices.Collect(maps.Values(h.networks))
	h.mu.Unlock()
	for _, n := range networks {
		n.mu.Lock()
		if d := n.doors[name]; d != nil {
			_ = d.Close()
			delete(n.doors, name)
		}
		n.mu.Unlock()
	}
}

// Dial connects to a port that one of the workspace's commands listens on.
func (w Workspace) Dial(port int) (net.Conn, error) {
	if !w.HasOwnNetwork() {
		return net.Dial("tcp", "127.0.0.1:"+strconv.Itoa(port))
	}
	box, _ := w.bubblewrap()
	return box.Network(w.Root).Dial(port)
}

// NetworkVersion differs whenever a command that is running no longer has the network that a new one would get.
func (w Workspace) NetworkVersion() int {
	if !w.HasOwnNetwork() {
		return 0
	}
	box, _ := w.bubblewrap()
	return box.Generation()
}
