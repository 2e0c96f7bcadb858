package harness

import (
	"path/filepath"

	"lanehand/agents/agenttest/model"
)

// StartModel has a real agent talk to the scripted model, which follows the project's script.
func (p *Project) StartModel(agent string) *model.Server {
	server, err := model.Start(filepath.Join(p.Work, "agent.script"), p.Dir)
	Must(p.T, err)
	p.T.Cleanup(server.Close)
	setup, err := model.Configure(agent, p.Env.Get("HOME"), server.URL)
	Must(p.T, err)
	p.Env = setup.Apply(p.Env)
	return server
}
