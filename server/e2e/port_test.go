package e2e

import (
	"net/http"
	"strings"
	"testing"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
)

func TestToolsPortAnswersOnlyItsSessions(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "on\nrun printenv "+ext.TokenVariable+" > ../token\n", nil)
	address := harness.Call(t, p.Attach(), ext.DaemonStatus, ext.None{}).Tools
	p.Run("lanehand", "run", "--mode", "auto", "go")
	token := strings.TrimSpace(p.Read("../token"))
	for name, c := range map[string]struct {
		token, origin, host string
		padding, want       int
	}{
		"a session":        {token: token, want: http.StatusOK},
		"over 4 MiB":       {token: token, padding: 4 << 20, want: http.StatusRequestEntityTooLarge},
		"no token":         {want: http.StatusUnauthorized},
		"a made-up token":  {token: "made-up", want: http.StatusUnauthorized},
		"a page's request": {token: token, origin: "https://example.com", want: http.StatusForbidden},
		"another host":     {token: token, host: "example.com", want: http.StatusForbidden},
	} {
		const hello = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, address, strings.NewReader(hello+strings.Repeat(" ", c.padding)))
		harness.Must(t, err)
		request.Host, request.Header = c.host, http.Header{
			"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
			"Authorization": {"Bearer " + c.token}, "Origin": {c.origin},
		}
		response, err := new(http.Transport).RoundTrip(request)
		harness.Must(t, err)
		if response.Body.Close(); response.StatusCode != c.want {
			t.Errorf("%s got %s", name, response.Status)
		}
	}
	if log := p.Read(".git/lanehand/daemon.log"); strings.Contains(log, token) {
		t.Error("the token is in the log")
	}
}
