package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	ext "lanehand/protocol-ext"
	"lanehand/server/secret"
)

// signInLimit is how long the port that the browser comes back to stays open.
const signInLimit = 30 * time.Minute

// SignIn starts an OAuth sign-in and returns the page for the user's browser. The server reconnects when that is done.
func (s *Server) SignIn(ctx context.Context) (string, error) {
	flow, abandon := context.WithTimeout(context.Background(), signInLimit)
	s.mu.Lock()
	if s.abandonSignIn != nil {
		s.abandonSignIn()
	}
	spec := s.spec
	s.abandonSignIn = abandon
	s.mu.Unlock()

	page, ended := make(chan string, 1), make(chan error, 1)
	go func() {
		defer abandon()
		ended <- spec.signIn(flow, page, s.Reconnect)
	}()
	select {
	case address := <-page:
		return address, nil
	case err := <-ended:
		return "", ext.Errorf(ext.Conflict, "cannot sign in to %s: %v", spec.Name, cmp.Or(err, errors.New("it asks for no sign-in")))
	case <-ctx.Done():
		abandon()
		return "", context.Cause(ctx)
	}
}

// SignOut forgets the server's tokens.
func (s *Server) SignOut() error {
	s.mu.Lock()
	tokens := s.spec.vault()
	s.mu.Unlock()
	defer s.Reconnect()
	return tokens.forget()
}

// browser is the loopback port that the user's browser is sent back to.
type browser struct {
	net.Listener
	page chan<- string
	// verdict tells the waiting page how the sign-in ended.
	verdict chan error
	server  *http.Server
}

// signIn connects once with a handler that may ask the user, and calls signedIn when there are tokens.
func (s Spec) signIn(ctx context.Context, page chan<- string, signedIn func()) error {
	if s.URL == "" {
		return errors.New("it is a command, which takes its credentials from `env` in its settings")
	}
	redirect, err := url.Parse(s.RedirectURL)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", cmp.Or(redirect.Host, "127.0.0.1:0"))
	if err != nil {
		return err
	}
	defer listener.Close()
	b := &browser{Listener: listener, page: page, verdict: make(chan error, 1)}
	config, err := s.oauth(cmp.Or(s.RedirectURL, "http://"+listener.Addr().String()+"/callback"))
	if err != nil {
		return err
	}
	config.AuthorizationCodeFetcher = b.fetchCode
	stored := false
	config.NewTokenSource = func(_ context.Context, client *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
		err := s.vault().store(credentials{*client, token})
		stored = err == nil
		return s.vault(), err
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return err
	}
	transport, err := s.overHTTP(handler)
	if err != nil {
		return err
	}
	// The older handshake is a single request, so a refusal in the browser is not followed by a second try.
	session, err := sdk.NewClient(identity, nil).Connect(ctx, transport, &sdk.ClientSessionOptions{ProtocolVersion: "2025-11-25"})
	if err == nil {
		// Some servers ask only for this.
		_, err = session.ListTools(ctx, nil)
		_ = session.Close()
	}
	if stored {
		err = nil
		signedIn()
	}
	if b.verdict <- err; b.server != nil {
		_ = b.server.Shutdown(ctx)
	}
	return err
}

func (s Spec) oauth(redirect string) (*auth.AuthorizationCodeHandlerConfig, error) {
	config := &auth.AuthorizationCodeHandlerConfig{RedirectURL: redirect, RequestRefreshToken: true, AcceptUnadvertisedIss: true}
	if s.ClientID != "" {
		config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: s.ClientID}
		expanded, err := s.expand(map[string]string{"client_secret": s.ClientSecret})
		if given := expanded["client_secret"]; given != "" {
			secret.Learn(given)
			config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: given}
		}
		return config, err
	}
	config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
		ClientName: "Lanehand", RedirectURIs: []string{redirect}, TokenEndpointAuthMethod: "none",
		GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
	}}
	return config, nil
}

func (b *browser) fetchCode(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	address, err := url.Parse(args.URL)
	if err != nil || b.server != nil {
		return nil, cmp.Or(err, errors.New("it did not accept the sign-in"))
	}
	replies := make(chan url.Values)
	b.server = &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if r.URL.Query().Get("state") != address.Query().Get("state") {
			http.Error(w, "This is not the sign-in that Lanehand is waiting for.", http.StatusBadRequest)
			return
		}
		select {
		case replies <- r.URL.Query():
		case <-r.Context().Done():
			return
		}
		if err := <-b.verdict; err != nil {
			http.Error(w, "The sign-in failed: "+err.Error(), http.StatusBadGateway)
			return
		}
		fmt.Fprintln(w, "Lanehand is signed in. You can close this page.")
	})}
	go func() { _ = b.server.Serve(b) }()
	b.page <- args.URL
	select {
	case reply := <-replies:
		if refusal := reply.Get("error"); refusal != "" {
			return nil, errors.New(cmp.Or(reply.Get("error_description"), refusal))
		}
		return &auth.AuthorizationResult{Code: reply.Get("code"), State: reply.Get("state"), Iss: reply.Get("iss")}, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
