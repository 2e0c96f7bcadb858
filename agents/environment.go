package agents

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lanehand/server/proc"
)

// withoutProxyForLoopback keeps the calls of our tools, and with them the session's token, from going to the user's proxy.
func withoutProxyForLoopback(env proc.Env) proc.Env {
	isSet := func(name string) bool { return env.Get(name) != "" || env.Get(strings.ToLower(name)) != "" }
	direct := cmp.Or(env.Get("no_proxy"), env.Get("NO_PROXY"))
	if direct == "*" || !slices.ContainsFunc([]string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"}, isSet) {
		return env
	}
	direct = strings.TrimPrefix(direct+",localhost,127.0.0.1,::1", ",")
	return env.With("NO_PROXY="+direct, "no_proxy="+direct)
}

// withNode serves a program that was found beside its Node.js, as under nvm, when neither is on PATH.
func withNode(env proc.Env, program string) proc.Env {
	_, offPath := env.LookPath("node", "")
	_, notBeside := env.LookPath(filepath.Join(filepath.Dir(program), "node"), "")
	if offPath == nil || notBeside != nil {
		return env
	}
	return env.With("PATH=" + env.Get("PATH") + string(os.PathListSeparator) + filepath.Dir(program))
}
