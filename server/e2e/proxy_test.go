package e2e

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
)

// remoteTools has a tool that answers, and one that reports its call on hung and never does.
func remoteTools(t *testing.T, hung chan<- struct{}) http.Handler {
	server := sdk.NewServer(&sdk.Implementation{Name: "remote"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: "say.hello"}, func(_ context.Context, call *sdk.CallToolRequest, _ struct{}) (*sdk.CallToolResult, any, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "hello from afar, " + call.Extra.Header.Get("Authorization")}}}, nil, nil
	})
	sdk.AddTool(server, &sdk.Tool{Name: "hang"}, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
		hung <- struct{}{}
		<-t.Context().Done()
		return nil, nil, nil
	})
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: true})
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

func groupOf(t *testing.T, box ext.Toolbox, id string) ext.ToolGroup {
	t.Helper()
	at := slices.IndexFunc(box.Groups, func(g ext.ToolGroup) bool { return g.ID == id })
	if at < 0 {
		t.Fatalf("there is no group %s in %+v", id, box)
	}
	return box.Groups[at]
}

func TestAHangingServerStallsOnlyItsOwnCalls(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "on do-hang\n mcp a_hang\non do-greet\n mcp b_say_hello\n mcp vcs_status\n", nil)
	hung := make(chan struct{}, 1)
	tools := remoteTools(t, hung)
	guarded := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Key") != "made-up" {
			http.Error(w, "no key", http.StatusBadRequest)
			return
		}
		tools.ServeHTTP(w, r)
	}))
	p.Env = p.Env.With("REMOTE_KEY=made-up")
	p.AddSettings(`
[permissions]
tools = ["a_*", "b_*"]
[mcp]
a = { url = %q }
b = { url = %q, headers = { X-Key = "$REMOTE_KEY" } }
silent = { command = ["sleep", "1000"] }
absent = { command = ["no-such-server"] }
broken = { command = ["sh", "-c", "echo bad licence >&2; exit 3"] }
keyless = { command = ["true"], env = { KEY = "$NOT_SET" } }
`, serve(t, tools), guarded)
	api := p.Connect(ext.ClientScript)

	// A worktree of its own, since a turn that may write holds its checkout.
	p.Run("git", "worktree", "add", "-q", "../other")
	stuck := harness.Call(t, api, ext.SessionNew, ext.NewSession{Dir: "../other"})
	turn := harness.Call(t, api, ext.SessionPrompt, ext.Prompt{Session: stuck.ID, Text: "do-hang"})
	harness.Until(t, "the call", func() bool { return len(hung) > 0 })
	if out := p.Run("lanehand", "run", "--without", "silent", "do-greet"); !strings.Contains(out, "hello from afar") {
		t.Errorf("the other server's call gave:\n%s", out)
	}
	box := harness.Call(t, api, ext.ToolList, ext.ToolsRef{Session: stuck.ID})
	for id, want := range map[string]string{
		"a": "connected", "silent": "connecting", "absent": "missing program not found", "broken": "missing sh exited with status 3: bad licence",
		"keyless": "missing KEY needs the variable NOT_SET",
	} {
		harness.Until(t, id+" to be "+want, func() bool {
			g := groupOf(t, box, id)
			box = harness.Call(t, api, ext.ToolList, ext.ToolsRef{Session: stuck.ID})
			return strings.HasPrefix(string(g.Status)+" "+g.Detail, want)
		})
	}
	harness.Call(t, api, ext.SessionCancel, ext.SessionRef{Session: stuck.ID})
	if result := harness.Call(t, api, ext.SessionWait, turn); result.Outcome != ext.TurnCancelled {
		t.Errorf("the stuck turn ended as %+v", result)
	}
}

// authority is an OAuth server whose tokens are so short-lived that each use renews them, and each refresh token works once.
type authority struct {
	mu        sync.Mutex
	challenge string
	issued    int
	// secret, if set, is that of a client that was made beforehand.
	secret string
}

func (a *authority) guard(tools http.Handler) http.Handler {
	reply := func(w http.ResponseWriter, status int, value map[string]any) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(value)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		self := "http://" + r.Host
		if r.URL.Path == "/mcp" && strings.HasPrefix(r.Header.Get("Authorization"), "Bearer access") {
			tools.ServeHTTP(w, r)
			return
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		switch r.URL.Path {
		case "/resource":
			reply(w, http.StatusOK, map[string]any{"resource": self + "/mcp", "authorization_servers": []string{self}})
		case "/.well-known/oauth-authorization-server":
			reply(w, http.StatusOK, map[string]any{
				"issuer": self, "authorization_endpoint": self + "/authorize", "token_endpoint": self + "/token",
				"registration_endpoint": self + "/register", "code_challenge_methods_supported": []string{"S256"},
			})
		case "/register":
			reply(w, http.StatusCreated, map[string]any{"client_id": "client", "token_endpoint_auth_method": "none"})
		case "/authorize":
			a.challenge = r.FormValue("code_challenge")
			http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=granted&state="+url.QueryEscape(r.FormValue("state")), http.StatusFound)
		case "/token":
			proof := sha256.Sum256([]byte(r.FormValue("code_verifier")))
			if _, given, _ := r.BasicAuth(); cmp.Or(given, r.FormValue("client_secret")) != a.secret {
				reply(w, http.StatusUnauthorized, map[string]any{"error": "invalid_client"})
				return
			}
			if base64.RawURLEncoding.EncodeToString(proof[:]) != a.challenge && r.FormValue("refresh_token") != fmt.Sprint("refresh", a.issued) {
				reply(w, http.StatusBadRequest, map[string]any{"error": "invalid_grant"})
				return
			}
			a.issued++
			reply(w, http.StatusOK, map[string]any{"access_token": "access-granted", "token_type": "Bearer", "expires_in": 1, "refresh_token": fmt.Sprint("refresh", a.issued)})
		default:
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer resource_metadata="%s/resource"`, self))
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
}

func TestSigningInToAServer(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "on\n mcp remote_say_hello\n", nil)
	p.AddSettings("[permissions]\ntools = ['remote_*']\n[mcp.remote]\nurl = %q\n", serve(t, new(authority).guard(remoteTools(t, nil)))+"/mcp")
	api, ref := p.Connect(ext.ClientScript), ext.ToolRef{ID: "remote"}
	expect := func(status ext.GroupStatus, action ext.GroupAction) {
		t.Helper()
		if g := groupOf(t, harness.Call(t, api, ext.ToolList, ext.ToolsRef{Wait: true}), ref.ID); g.Status != status || !slices.Contains(g.Actions, action) {
			t.Fatalf("got %+v, want %s with %s", g, status, action)
		}
	}
	expect(ext.GroupNeedsAuthorization, ext.GroupSignIn)

	response, err := http.Get(harness.Call(t, api, ext.ToolSignIn, ref).URL)
	harness.Must(t, err)
	defer response.Body.Close()
	if page, _ := io.ReadAll(response.Body); !strings.Contains(string(page), "is signed in") {
		t.Fatalf("the browser shows %q", page)
	}
	expect(ext.GroupConnected, ext.GroupSignOut)

	p.Run("lanehand", "daemon", "stop")
	if out := p.Run("lanehand", "run", "greet"); !strings.Contains(out, "hello from afar, Bearer [hidden]") {
		t.Errorf("after a restart, the call gave:\n%s", out)
	}
	api = p.Connect(ext.ClientScript)
	harness.Call(t, api, ext.ToolSignOut, ref)
	expect(ext.GroupNeedsAuthorization, ext.GroupSignIn)
}

func TestSigningInAsAClientWithASecretAndAFixedAddress(t *testing.T) {
	t.Parallel()
	spare, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(t, err)
	redirect := "http://" + spare.Addr().String() + "/fixed"
	p := harness.NewProject(t, "", nil)
	p.Env = p.Env.With("TRACKER_SECRET=made-up-secret")
	p.AddSettings("[mcp.remote]\nurl = %q\nclient_id = 'mine'\nclient_secret = '$TRACKER_SECRET'\nredirect_url = %q\n",
		serve(t, (&authority{secret: "made-up-secret"}).guard(remoteTools(t, nil)))+"/mcp", redirect)
	api := p.Connect(ext.ClientScript)
	harness.Must(t, spare.Close())
	response, err := http.Get(harness.Call(t, api, ext.ToolSignIn, ext.ToolRef{ID: "remote"}).URL)
	harness.Must(t, err)
	defer response.Body.Close()
	if page, _ := io.ReadAll(response.Body); !strings.Contains(string(page), "is signed in") || !strings.HasPrefix(response.Request.URL.String(), redirect) {
		t.Fatalf("the browser shows %q at %s", page, response.Request.URL)
	}
}
