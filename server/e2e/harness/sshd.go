package harness

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"lanehand/server/proc"
)

// SSHD is a real sshd on loopback, whose user has a scratch home. It runs only under .ci/offline.
type SSHD struct {
	// Home is its user's. The project's ssh knows it as "far", and as "stranger" without its host key.
	Home string
	// Log has a line for each connection.
	Log string
}

// StartSSHD starts one whose sessions have an environment, and gives the project an ssh that reaches it.
// within is a command that sshd is started by, or is empty.
func (p *Project) StartSSHD(env proc.Env, within ...string) SSHD {
	p.T.Helper()
	dir, programs := filepath.Join(p.Work, "ssh"), filepath.Join(os.Getenv("LANEHAND_TOOLS"), "openssh", "bin")
	server := SSHD{Home: env.Get("HOME"), Log: filepath.Join(dir, "log")}
	address := FreeAddress(p.T)
	_, port, _ := net.SplitHostPort(address)
	write := func(name, format string, args ...any) { p.Write("../ssh/"+name, fmt.Sprintf(format, args...)) }

	write("passwd", "worker:x:%d:%d::%s:/bin/sh\n", os.Getuid(), os.Getgid(), server.Home)
	for _, key := range []string{"host", "id"} {
		p.Run(withPasswd(dir, programs+"/ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(dir, key))...)
	}
	write("known", "far %s", p.Read("../ssh/host.pub"))
	write("sshd_config", "ListenAddress %s\nHostKey %[2]s/host\nAuthorizedKeysFile %[2]s/id.pub\nStrictModes no\nPidFile none\n"+
		"PerSourcePenalties no\nMaxStartups 100\nLogLevel VERBOSE\nSetEnv \"%[3]s\"\n", address, dir, strings.Join(env, `" "`))
	write("config", "Host far\nHostKeyAlias far\nHost *\nHostName 127.0.0.1\nPort %s\nIdentityFile %[2]s/id\n"+
		"UserKnownHostsFile %[2]s/known\n", port, dir)
	write("bin/ssh", "#!/bin/sh\nexec %s \"$@\"\n", strings.Join(withPasswd(dir, programs+"/ssh", "-F", dir+"/config"), " "))
	Must(p.T, os.Chmod(filepath.Join(dir, "bin", "ssh"), 0o755))
	p.Env = p.Env.With("PATH=" + filepath.Join(dir, "bin") + ":" + p.Env.Get("PATH"))

	argv := append(within, programs+"/sshd", "-D", "-E", server.Log, "-f", dir+"/sshd_config")
	sshd, err := proc.Start(p.Cmd(withPasswd(dir, argv...)...))
	Must(p.T, err)
	p.T.Cleanup(func() {
		StopDaemons(p.Work)
		sshd.Stop()
	})
	Until(p.T, "sshd", func() bool {
		log, _ := os.ReadFile(server.Log)
		return strings.Contains(string(log), "Server listening")
	})
	return server
}

// withPasswd gives a command the only user that it knows.
func withPasswd(dir string, argv ...string) []string {
	return append([]string{"bwrap", "--dev-bind", "/", "/", "--ro-bind", dir + "/passwd", "/etc/passwd"}, argv...)
}
