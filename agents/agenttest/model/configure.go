package model

import (
	_ "embed"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"lanehand/server/proc"
)

// Agents lists the real agents that .ci/tools/agents installs.
var Agents = []string{"claude", "codex", "copilot", "goose", "opencode", "gemini", "qwen"}

// Setup is what points a real agent at the scripted model.
type Setup struct {
	// Env holds NAME=value entries, HOME among them.
	Env []string
	// Path goes in front of PATH, and makes the agent's program findable.
	Path string
}

// Apply returns env with the setup in it.
func (s Setup) Apply(env proc.Env) proc.Env {
	return env.With(s.Env...).With("PATH=" + s.Path + string(os.PathListSeparator) + env.Get("PATH"))
}

// Configure writes an agent's configuration into the scratch folder home, for the model at url.
// It refuses unless only loopback is reachable, as under .ci/offline.
func Configure(agentID, home, url string) (Setup, error) {
	agent, err := lookup(agentID)
	if err != nil {
		return Setup{}, err
	}
	setup, err := agent.install(home)
	if err != nil {
		return Setup{}, err
	}
	data := struct{ URL string }{url + "/" + agentID}
	env, err := render(strings.Join(agent.Env, "\n"), data)
	setup.Env = append(setup.Env, strings.Split(env, "\n")...)
	for name, source := range agent.Files {
		text, failed := render(source, data)
		path := filepath.Join(home, name)
		err = errors.Join(err, failed, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600))
	}
	return setup, err
}

// SignedOut is Configure for an agent that is installed, and has neither a model nor a credential.
func SignedOut(agentID, home string) (Setup, error) {
	agent, err := lookup(agentID)
	if err != nil {
		return Setup{}, err
	}
	setup, err := agent.install(home)
	setup.Env = append(setup.Env, agent.SignedOut...)
	return setup, err
}

// install links only this agent's programs, so that a test finds no other.
func (a agent) install(home string) (Setup, error) {
	if err := requireOffline(); err != nil {
		return Setup{}, err
	}
	setup := Setup{Env: append([]string{"HOME=" + home, "NPM_CONFIG_PREFIX=" + home, "HOMEBREW_PREFIX=" + home}, a.Offline...), Path: filepath.Join(home, "agent-bin")}
	if err := os.MkdirAll(setup.Path, 0o700); err != nil {
		return Setup{}, err
	}
	for name, pattern := range a.Programs {
		found, _ := filepath.Glob(filepath.Join(os.Getenv("LANEHAND_TOOLS"), "agents", "node_modules", pattern))
		if len(found) == 0 {
			return Setup{}, fmt.Errorf("%s is not under $LANEHAND_TOOLS; run `.ci/install agents`", name)
		}
		if err := os.Symlink(found[0], filepath.Join(setup.Path, name)); err != nil && !errors.Is(err, os.ErrExist) {
			return Setup{}, err
		}
	}
	return setup, nil
}

func requireOffline() error {
	interfaces, err := net.Interfaces()
	for _, candidate := range interfaces {
		if candidate.Flags&net.FlagUp != 0 && candidate.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("real agents run only where loopback is the whole network, and %s is up; run this under .ci/offline", candidate.Name)
		}
	}
	return err
}

// agent is a table of agents.toml, which explains the keys.
type agent struct {
	Programs     map[string]string
	Offline, Env []string
	Files        map[string]string
	SignedOut    []string `toml:"signed_out"`
	Marker       string
	Search       string
	Steps        map[string]string
}

//go:embed agents.toml
var agentsFile []byte

func lookup(id string) (agent, error) {
	var all map[string]agent
	if err := toml.Unmarshal(agentsFile, &all); err != nil {
		return agent{}, err
	}
	found, ok := all[id]
	if !ok {
		return agent{}, fmt.Errorf("%q cannot run on the scripted model; choose one of %s", id, strings.Join(Agents, ", "))
	}
	return found, nil
}
