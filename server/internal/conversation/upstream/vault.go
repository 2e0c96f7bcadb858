package upstream

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/oauth2"

	"lanehand/server/atomicfile"
	"lanehand/server/internal/storage/userdir"
	"lanehand/server/secret"
)

var errUnauthorized = errors.New("it needs the user to sign in")

// vault is the file that holds one server's tokens. It renews them, and never opens a browser.
type vault string

// credentials are all that renewing a token needs.
type credentials struct {
	Client oauth2.Config `json:"client"`
	Token  *oauth2.Token `json:"token"`
}

// vault goes by address, so that another server of the same name never gets the tokens.
func (s Spec) vault() vault {
	return vault(filepath.Join(userdir.Secrets(s.Inherited), fmt.Sprintf("mcp-%.16x.json", sha256.Sum256([]byte(s.URL)))))
}

func (v vault) holds() bool {
	_, err := os.Stat(string(v))
	return err == nil
}

// lease is a vault as one connection uses it. Its end waits for a renewal and allows no further one, since a daemon
// that exits in the middle of one loses the only refresh token that works.
type lease struct {
	vault
	mu    sync.Mutex
	last  *oauth2.Token
	ended bool
}

func (l *lease) TokenSource(context.Context) (oauth2.TokenSource, error) { return l, nil }

func (l *lease) Token() (_ *oauth2.Token, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.ended {
		l.last, err = l.vault.Token()
	}
	return l.last, err
}

func (l *lease) end() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ended = true
	return nil
}

func (v vault) Authorize(_ context.Context, _ *http.Request, response *http.Response) error {
	_ = response.Body.Close()
	return errUnauthorized
}

const renewLimit = 30 * time.Second

// Token is nil before a sign-in. It locks the file, since a refresh token may work only once and every daemon shares it.
func (v vault) Token() (token *oauth2.Token, err error) {
	if !v.holds() {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), renewLimit)
	defer cancel()
	lock := flock.New(string(v) + ".lock")
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, err
	}
	defer lock.Close()
	var stored credentials
	if text, err := os.ReadFile(string(v)); err != nil || json.Unmarshal(text, &stored) != nil || stored.Token == nil {
		return nil, errUnauthorized
	}
	if stored.learn(); stored.Token.Valid() {
		return stored.Token, nil
	}
	if stored.Token.RefreshToken == "" {
		return nil, errUnauthorized
	}
	stored.Token, err = stored.Client.TokenSource(ctx, stored.Token).Token()
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.Response.StatusCode < http.StatusInternalServerError {
		return nil, errUnauthorized
	}
	if err != nil {
		return nil, fmt.Errorf("cannot renew the sign-in: %w", err)
	}
	return stored.Token, v.store(stored)
}

func (v vault) store(c credentials) error {
	c.learn()
	text, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return atomicfile.Write(string(v), text, 0o600)
}

func (c credentials) learn() {
	secret.Learn(c.Client.ClientSecret)
	secret.Learn(c.Token.AccessToken)
	secret.Learn(c.Token.RefreshToken)
}

func (v vault) forget() error {
	if err := os.Remove(string(v)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
