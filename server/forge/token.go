package forge

import (
	"context"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"lanehand/server/proc"
	"lanehand/server/secret"
)

// Token opens a forge. From says where it was found.
type Token struct{ Value, From string }

// signIns has, for each kind, where its tokens are found.
var signIns = map[Kind]struct {
	// public are variables that are meant for the public service, or for the host in hostVariable. The others are for any host.
	public, others []string
	hostVariable   string
	// command prints the token for the host that is added to it, and login is how to get one.
	command []string
	login   string
}{
	GitHub: {
		public: []string{"GH_TOKEN", "GITHUB_TOKEN"}, others: []string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}, hostVariable: "GH_HOST",
		command: []string{"gh", "auth", "token", "--hostname"}, login: "run `gh auth login`, ",
	},
	GitLab: {
		public: []string{"GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN"}, hostVariable: "GITLAB_HOST",
		command: []string{"glab", "config", "get", "token", "--host"}, login: "run `glab auth login`, ",
	},
	Gitea: {others: []string{"GITEA_TOKEN", "FORGEJO_TOKEN"}},
}

// Helper returns the password that git has stored for an address.
type Helper func(ctx context.Context, address string) string

// FindToken looks in the environment, asks the keychain, then the forge's own program, and last git. It may find none.
func (s Site) FindToken(ctx context.Context, env proc.Env, keychain func(host string) string, git Helper) (token Token) {
	defer func() { secret.Learn(token.Value) }()
	how := signIns[s.Kind]
	for _, name := range s.variables(env) {
		if value := strings.TrimSpace(env.Get(name)); value != "" {
			return Token{value, "$" + name}
		}
	}
	if value := keychain(s.Host()); value != "" {
		return Token{value, "the keychain"}
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if how.command != nil {
		// The program would hand back a variable that is not meant for this host.
		out, err := proc.Output(ctx, proc.Cmd{Argv: append(slices.Clip(how.command), s.Host()), Env: env.Without(how.public...)})
		if value := strings.TrimSpace(string(out)); err == nil && value != "" {
			return Token{value, how.command[0]}
		}
	}
	return Token{git(ctx, s.URL+"/"+s.Path+".git"), "git's credential helper"}
}

// variables keeps a token for the public service from any host that merely looks like it.
func (s Site) variables(env proc.Env) []string {
	how, host := signIns[s.Kind], s.Host()
	if _, public := publicSites[host]; public && how.public != nil || strings.HasSuffix(host, ".ghe.com") {
		return how.public
	}
	named := strings.TrimSuffix(env.Get(how.hostVariable), "/")
	name := (&url.URL{Host: host}).Hostname()
	if s.Named || named == host || named == s.URL || name == "localhost" || net.ParseIP(name).IsLoopback() {
		return slices.Concat(how.others, how.public)
	}
	return how.others
}

// SignIn says how to give Lanehand a token.
func (s Site) SignIn() string {
	how := signIns[s.Kind]
	ways := how.login
	if names := s.variables(proc.Env{}); len(names) > 0 {
		ways += "set " + names[0] + ", "
	}
	return ways + "or store a token with `lanehand pr token`"
}
