// Package setup gets an agent ready for one user: finding, installing, signing in, and checking all of that.
// It changes only the user's own files, never the project's.
package setup

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/storage/apikey"
	"lanehand/server/internal/storage/settings"
)

// Machine is the caller's view of this machine. Its methods read the settings afresh.
type Machine struct{ settings.Scope }

// agent is a profile together with what the settings say of it.
type agent struct {
	agents.Profile
	loaded    settings.Loaded
	isDefault bool
}

func (a agent) keySource() string { return a.loaded.Agents[a.ID].KeyFrom }

// agent resolves a name, or for "" the default.
func (m Machine) agent(name string) (agent, error) {
	loaded, err := settings.Load(m.Scope)
	if err != nil {
		return agent{}, err
	}
	usual, _ := session.ProfileOf("", loaded, m.Scope)
	profile, err := session.ProfileOf(name, loaded, m.Scope)
	if err != nil {
		return agent{}, ext.Errorf(ext.NeedsSetup, "%v", err)
	}
	return agent{Profile: profile, loaded: loaded, isDefault: profile.ID == usual.ID}, nil
}

// List describes the known agents and the user's own.
func (m Machine) List() (all []ext.AgentSetup, err error) {
	choices, err := session.Agents(m.Scope)
	for _, choice := range choices {
		described, err := m.describe(choice.ID)
		if err != nil {
			described = ext.AgentSetup{ID: choice.ID, Name: choice.Name, Support: string(agents.Unknown), Problem: err.Error()}
		}
		all = append(all, described)
	}
	return all, err
}

func (m Machine) describe(name string) (ext.AgentSetup, error) {
	a, err := m.agent(name)
	if err != nil {
		return ext.AgentSetup{}, err
	}
	described := ext.AgentSetup{
		ID: a.ID, Name: a.Name, Support: string(a.Support), Default: a.isDefault, Package: a.Package,
		Key: a.keySource(), Registered: a.Registered(m.Env, session.ServerName) != "",
	}
	if described.Command, err = a.Find(m.Env, a.loaded.ProjectDir); err != nil {
		described.Problem = err.Error()
	}
	_, noTerminal := a.FindTerminal(m.Env)
	for action, allowed := range map[ext.SetupAction]bool{
		ext.CanInstall:      err != nil && a.Package != "" && len(a.Command) == 0,
		ext.CanPick:         err == nil,
		ext.CanGiveKey:      a.Key.Variable != "",
		ext.CanRegister:     a.RegistryFile(m.Env) != "",
		ext.CanOpenTerminal: noTerminal == nil,
	} {
		if allowed {
			described.Actions = append(described.Actions, action)
		}
	}
	slices.Sort(described.Actions)
	return described, nil
}

func (m Machine) set(key string, value ...string) error {
	return settings.Set(m.Scope, ext.SettingChange{Scope: ext.ScopeUser, Key: key, Value: value})
}

// SetKey says where an agent's API key comes from, or forgets it.
func (m Machine) SetKey(given ext.APIKey) (ext.AgentSetup, error) {
	a, err := m.agent(given.Agent)
	if err == nil {
		err = apikey.Check(a.Profile)
	}
	if err != nil {
		return ext.AgentSetup{}, err
	}
	var source []string
	switch key, variable := strings.TrimSpace(given.Key), strings.TrimPrefix(given.Variable, "$"); {
	case key != "":
		source, err = []string{apikey.Keychain}, apikey.Store(a.ID, key)
	// This also keeps a key that was given in place of a name out of the settings, and out of the message.
	case variable != "" && m.Env.Get(variable) == "":
		err = ext.Errorf(ext.Invalid, "no variable of that name is set here; give the name of one that holds the key, such as %s", a.Key.Variable)
	case variable != "":
		source = []string{"$" + variable}
	}
	if err == nil {
		err = m.set("agents."+a.ID+".key_from", source...)
	}
	if err == nil && a.keySource() == apikey.Keychain && !slices.Contains(source, apikey.Keychain) {
		err = apikey.Forget(a.ID)
	}
	if err != nil {
		return ext.AgentSetup{}, err
	}
	return m.describe(a.ID)
}

// Register adds `lanehand mcp` to an agent's own configuration.
func (m Machine) Register(name string) (ext.AgentSetup, error) {
	a, err := m.agent(name)
	if err != nil {
		return ext.AgentSetup{}, err
	}
	// The one on PATH outlasts an upgrade, which the one inside an editor's extension does not.
	onPath, _ := m.Env.LookPath("lanehand", "")
	self, _ := os.Executable()
	if err := a.Register(m.Env, session.ServerName, []string{cmp.Or(onPath, self), "mcp"}); err != nil {
		return ext.AgentSetup{}, err
	}
	return m.describe(a.ID)
}
