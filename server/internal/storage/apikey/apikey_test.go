package apikey_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/zalando/go-keyring"

	"lanehand/agents"
	"lanehand/server/internal/storage/apikey"
	"lanehand/server/proc"
)

// The keychain is the library's stand-in, since a test must not touch the developer's own.
func TestKeychain(t *testing.T) {
	keyring.MockInit()
	claude, _ := agents.Lookup("claude")
	if err := apikey.Store("claude", "stored"); err != nil {
		t.Fatal(err)
	}
	if env, err := apikey.Supply(proc.Env{"ANTHROPIC_API_KEY=inherited"}, claude, apikey.Keychain); env.Get("ANTHROPIC_API_KEY") != "stored" {
		t.Errorf("got %v, %v", env, err)
	}
	if err := errors.Join(apikey.Forget("claude"), apikey.Forget("claude")); err != nil {
		t.Fatal(err)
	}
	if _, err := apikey.Supply(proc.Env{"keychain=no key"}, claude, apikey.Keychain); err == nil || !strings.Contains(err.Error(), "lanehand setup") {
		t.Errorf("a forgotten key gives %v", err)
	}
}

func TestNoKeychain(t *testing.T) {
	keyring.MockInitWithError(errors.New("no secret service"))
	if err := apikey.Store("claude", "secret-key"); err == nil || !strings.Contains(err.Error(), "--key-variable") || strings.Contains(err.Error(), "secret-key") {
		t.Errorf("got %v", err)
	}
}
