package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"time"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/place/worktree"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/store"
	"lanehand/server/proc"
)

// benchSandbox starts commands under the whole policy of a user who has the usual secrets, and fetches through their proxy.
func benchSandbox(b *bench) {
	body := make([]byte, 1<<20)
	serve := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for i := 0; i < 1024 && r.URL.Path == "/large"; i++ {
			_, _ = w.Write(body)
		}
	})
	plain, secure := httptest.NewServer(serve), httptest.NewTLSServer(serve)
	defer plain.Close()
	defer secure.Close()
	p := harness.NewProject(b, "", map[string]string{"secrets/key": "", ".env": ""})
	p.AddSettings("[permissions]\ndeny = ['secrets/**', '.env']\n[sandbox]\nnetwork = [%q, %q]\n", plain.Listener.Addr(), secure.Listener.Addr())
	for _, name := range []string{".ssh/key", ".gnupg/key", ".aws/key", ".docker/key", ".config/gh/key", ".npmrc", ".bash_history", ".claude/key"} {
		p.Write("../home/"+name, "made up")
	}
	// Each entry of the home folder costs a mount.
	for i := range 40 {
		p.Write(fmt.Sprintf("../home/folder%d/file", i), "")
		p.Write(fmt.Sprintf("../home/file%d", i), "")
	}
	space := sandboxed(b, p)
	var env proc.Env
	started := measure(41, func() {
		cmd, err := space.Wrap(p.Cmd("true"))
		harness.Must(b, err)
		harness.Must(b, proc.Run(context.Background(), cmd))
		env = cmd.Env
	})
	b.under("start and end a command in the sandbox", started.median(), 40)

	door, err := url.Parse(env.Get("HTTPS_PROXY"))
	harness.Must(b, err)
	trusting := secure.Client().Transport.(*http.Transport).TLSClientConfig
	direct, proxied := client(trusting), client(trusting)
	proxied.Transport.(*http.Transport).Proxy = http.ProxyURL(door)
	proxied.Transport.(*http.Transport).DialContext = func(context.Context, string, string) (net.Conn, error) {
		return space.Dial(int(number(b, door.Port())))
	}
	for scheme, address := range map[string]string{"HTTP": plain.URL, "HTTPS": secure.URL} {
		small := func(c *http.Client) time.Duration { return measure(501, func() { fetch(b, c, address) }).median() }
		b.under("what the proxy adds to a request over "+scheme, small(proxied)-small(direct), 1)
		speed := 1024 * 1.048576 / measure(3, func() { fetch(b, proxied, address+"/large") }).median().Seconds()
		b.report("a download through it over "+scheme, fmt.Sprintf("%.0f MB/s", speed), "500 MB/s", speed >= 500)
	}
}

func sandboxed(b *bench, p *harness.Project) workspace.Workspace {
	place, err := git.Locate(context.Background(), p.Dir, p.Env)
	harness.Must(b, err)
	db, err := store.Open(filepath.Join(p.Work, "state.db"))
	harness.Must(b, err)
	host := &workspace.Host{Place: place, Worktrees: worktree.New(place), AgentSocketDir: func() string { return "" }}
	sessions, err := session.Open(session.Config{Store: db, Log: zap.NewNop(), Spaces: host})
	harness.Must(b, err)
	b.Cleanup(sessions.Close)
	host.Gate = sessions
	space, err := host.At(context.Background(), p.Dir, p.Env, workspace.Agent(ext.ModeAuto))
	harness.Must(b, err)
	_, err = space.FindSandbox()
	harness.Must(b, err)
	return space
}

func client(trusting *tls.Config) *http.Client {
	return &http.Client{Transport: &http.Transport{TLSClientConfig: trusting, ReadBufferSize: 256 << 10}}
}

func fetch(b *bench, c *http.Client, address string) {
	response, err := c.Get(address)
	harness.Must(b, err)
	defer response.Body.Close()
	if _, err := io.Copy(io.Discard, response.Body); err != nil || response.StatusCode != http.StatusOK {
		b.Fatalf("%s: %s, %v", address, response.Status, err)
	}
}
