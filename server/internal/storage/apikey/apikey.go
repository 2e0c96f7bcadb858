// Package apikey supplies an agent's API key from the system keychain or from a variable that the user has named.
// Settings say only which of the two; the key itself goes nowhere but into the agent's environment.
package apikey

import (
	"errors"
	"strings"

	"github.com/zalando/go-keyring"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/proc"
	"lanehand/server/secret"
)

// Keychain is the source that stands for the system keychain. Any other is "$" and a variable's name.
const Keychain = "keychain"

const service = "lanehand"

// Supply returns env with the agent's key in the variable that the agent reads. With no source, env is as it was.
// Either way, the secrets in it are hidden from then on.
func Supply(env proc.Env, profile agents.Profile, source string) (proc.Env, error) {
	secret.LearnEnvironment(env)
	if source == "" {
		secret.Learn(env.Get(profile.Key.Variable))
		return env, nil
	}
	if err := Check(profile); err != nil {
		return nil, err
	}
	key, why := env.Get(strings.TrimPrefix(source, "$")), source+" is not set here"
	if source == Keychain {
		var err error
		if key, err = keyring.Get(service, profile.ID); err != nil {
			why = "the system keychain did not give it (" + err.Error() + ")"
		}
	}
	if key == "" {
		return nil, ext.Errorf(ext.NeedsSetup, "%s has no API key: %s. Run `lanehand setup --agent %s` to give one or to sign in.", profile.Name, why, profile.ID)
	}
	secret.Learn(key)
	return env.With(profile.Key.Variable + "=" + key), nil
}

// Check refuses an agent that we cannot hand a key to.
func Check(profile agents.Profile) error {
	if profile.Key.Variable == "" {
		return ext.Errorf(ext.Invalid, "%s takes no API key from Lanehand; sign in its own way, or set the variable that it reads", profile.Name)
	}
	return nil
}

// Store puts an agent's key into the system keychain.
func Store(agent, key string) error {
	if err := keyring.Set(service, agent, key); err != nil {
		return ext.Errorf(ext.Failed, "the system keychain did not take the key: %v. Keep it in a variable, and name that with `lanehand setup --agent %s --key-variable NAME`.", err, agent)
	}
	return nil
}

// Forget takes an agent's key out of the system keychain.
func Forget(agent string) error {
	if err := keyring.Delete(service, agent); err != nil && !errors.Is(err, keyring.ErrNotFound) {
		return ext.Errorf(ext.Failed, "the system keychain did not remove the key: %v. Delete its entry %q there yourself.", err, service)
	}
	return nil
}

// OfForge returns the keychain's token for a forge, or "".
func OfForge(host string) string {
	token, _ := keyring.Get(service, forgeEntry(host))
	return token
}

// StoreForForge puts a forge's token into the keychain, or takes it out for "".
func StoreForForge(host, token string) error {
	if token == "" {
		return Forget(forgeEntry(host))
	}
	return keyring.Set(service, forgeEntry(host), token)
}

func forgeEntry(host string) string { return "forge:" + host }
