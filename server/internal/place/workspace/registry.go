package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bgentry/go-netrc/netrc"

	"lanehand/agents"
	"lanehand/server/internal/rules/policy"
	"lanehand/server/proc"
	"lanehand/server/realpath"
)

// The files that say where the user's packages come from also hold their sign-ins, and are hidden. Commands get copies
// that have only the sign-ins for hosts which the user has allowed.

var registryVariables = []string{
	"npm_config_*registry", "NPM_CONFIG_*REGISTRY", "YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER", "COREPACK_NPM_REGISTRY", "BUN_CONFIG_REGISTRY",
	"PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "UV_INDEX", "UV_*INDEX_URL", "UV_DEFAULT_INDEX", "GOPROXY", "CARGO_REGISTRIES_*_INDEX",
}

var (
	registryLine = regexp.MustCompile(`(?im)^\s*\S*(registry|index|index-url|GOPROXY)\s*=.*$`)
	// npmSignIn is a line of .npmrc for one registry, and oldSignIn one for whichever is the default.
	npmSignIn = regexp.MustCompile(`(?m)^\s*//([^/:\s]+)(:\d+)?\S*:(_authToken|_auth|_password|username)\s*=.*$`)
	oldSignIn = regexp.MustCompile(`(?m)^\s*(_authToken|_auth|_password|key)\s*=.*$`)
	urlSignIn = regexp.MustCompile(`(\w+://)[^\s/@,"']+@([^\s/,"']+)`)
)

func withoutSignIns(text string) string { return urlSignIn.ReplaceAllString(text, "$1$2") }

// Registries are the sources of packages that the user has set up, outside any repository.
type Registries struct {
	// Addresses has them all, and signIns those that need one, by host.
	Addresses []string
	signIns   map[string]signIn
	npm, pip  string
}

// signIn is lines for .npmrc and for .netrc.
type signIn struct{ npm, netrc string }

// HasSignIn reports whether reaching an address would also hand over the user's sign-in for it.
func (r Registries) HasSignIn(address string) bool {
	return slices.Contains(r.Addresses, address) && r.signIns[hostOf(address)] != signIn{}
}

func hostOf(address string) string { return address[:strings.LastIndex(address, ":")] }

func (w Workspace) userFile(variable, usual string) (path, text string) {
	path = cmp.Or(w.Env.Get(variable), agents.Expand(usual, w.Env))
	data, _ := os.ReadFile(path) // most users have none
	return path, string(data)
}

// Registries reads the user's settings for npm, pip, uv, Go and Cargo.
func (w Workspace) Registries() Registries {
	r := Registries{signIns: map[string]signIn{}}
	_, r.npm = w.userFile("NPM_CONFIG_USERCONFIG", "~/.npmrc")
	_, pip := w.userFile("PIP_CONFIG_FILE", "$XDG_CONFIG_HOME/pip/pip.conf")
	_, oldPip := w.userFile("", "~/.pip/pip.conf")
	_, golang := w.userFile("GOENV", "$XDG_CONFIG_HOME/go/env")
	_, cargo := w.userFile("", "~/.cargo/config.toml")
	r.pip = cmp.Or(pip, oldPip)
	sources := registryLine.FindAllString(strings.Join([]string{r.npm, r.pip, golang, cargo}, "\n"), -1)
	for _, entry := range w.Env.With() {
		if name, value, _ := strings.Cut(entry, "="); proc.NameMatches(registryVariables, name) {
			sources = append(sources, value)
		}
	}
	for _, line := range npmSignIn.FindAllStringSubmatch(r.npm, -1) {
		host := hostOf(policy.Address(line[1], ""))
		r.signIns[host] = signIn{npm: r.signIns[host].npm + os.Expand(line[0], w.Env.Get) + "\n"}
		// A project's own .npmrc may be what leads there.
		sources = append(sources, "https://"+line[1]+line[2], "http://"+line[1]+line[2])
	}
	r.Addresses = policy.AddressesIn(strings.Join(sources, "\n"))
	r.findPasswords(w, sources)
	// The sign-in for a public registry is one that can publish, and installing needs none.
	for _, public := range policy.Registries {
		delete(r.signIns, public)
	}
	return r
}

func (r *Registries) findPasswords(w Workspace, sources []string) {
	add := func(host, login, password string) {
		key := hostOf(policy.Address(host, ""))
		r.signIns[key] = signIn{r.signIns[key].npm, fmt.Sprintf("machine %s login %s password %s\n", host, login, cmp.Or(password, `""`))}
	}
	_, text := w.userFile("NETRC", "~/.netrc")
	if machines, err := netrc.Parse(strings.NewReader(text)); err == nil {
		for _, address := range r.Addresses {
			if found := machines.FindMachine(hostOf(address)); found != nil && !found.IsDefault() {
				add(found.Name, found.Login, found.Password)
			}
		}
	}
	for _, source := range urlSignIn.FindAllString(strings.Join(sources, "\n"), -1) {
		if address, err := url.Parse(source); err == nil {
			password, _ := address.User.Password()
			add(address.Hostname(), address.User.Username(), password)
		}
	}
}

// writeStandIns puts the copies into the checkout's temporary folder, and returns the variables that name them.
func (w Workspace) writeStandIns(r Registries, granted []string) (variables []string, err error) {
	npm := withoutSignIns(oldSignIn.ReplaceAllString(npmSignIn.ReplaceAllString(r.npm, ""), "")) + "\n"
	passwords, given := "", map[string]bool{}
	for _, address := range r.Addresses {
		if _, allowed := policy.MatchHost(granted, address); allowed && !given[hostOf(address)] {
			given[hostOf(address)] = true
			npm, passwords = npm+r.signIns[hostOf(address)].npm, passwords+r.signIns[hostOf(address)].netrc
		}
	}
	for _, standIn := range []struct {
		variable, usual, text string
		needed                bool
	}{
		{"NPM_CONFIG_USERCONFIG", "~/.npmrc", npm, r.npm != ""},
		{"PIP_CONFIG_FILE", "$XDG_CONFIG_HOME/pip/pip.conf", withoutSignIns(r.pip), r.pip != ""},
		{"NETRC", "~/.netrc", passwords, len(r.signIns) > 0},
	} {
		path, _ := w.userFile(standIn.variable, standIn.usual)
		if name := "lanehand-" + filepath.Base(standIn.usual); standIn.needed && !slices.Contains(w.readable(), realpath.Of(path)) {
			err = errors.Join(err, replaceIn(w.temp(), name, standIn.text))
			variables = append(variables, standIn.variable+"="+w.TempDir()+"/"+name)
		}
	}
	return variables, err
}
