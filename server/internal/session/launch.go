package session

import (
	"fmt"
	"os"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/settings"
)

// serverName is what agents call our MCP server.
const serverName = "lanehand"

// launch is how to start an agent for a session as it is now.
type launch struct {
	agents.Launch
	root string
	// key differs whenever a process that was started from one launch cannot serve the other.
	key string
}

// launch reads the settings afresh, so that a change applies from the next turn.
func (s *Session) launch() (launch, error) {
	scope := s.Scope()
	loaded, err := settings.Load(scope)
	if err != nil {
		return launch{}, err
	}
	profile, err := profileOf(s.View().Agent, loaded, scope)
	if err == nil {
		// Found here, since a relative path in the settings starts from the project, not from the session's folder.
		profile.Command, err = profile.Find(scope.Env, loaded.ProjectDir)
	}
	if err != nil {
		return launch{}, setupError(err, loaded)
	}
	return launch{
		Launch: agents.Launch{Profile: profile, Dir: scope.Dir, Env: scope.Env},
		root:   scope.Root,
		key:    fmt.Sprintf("%q", []any{profile.ID, profile.Command, scope.Dir}),
	}, nil
}

// servers are the MCP servers that the holder of a token gets.
func (m *Manager) servers(token string) []agents.MCPServer {
	self, _ := os.Executable()
	return []agents.MCPServer{{
		Name: serverName, URL: m.ToolsURL, Token: token,
		Command: []string{self, "mcp"}, Env: []string{ext.TokenVariable + "=" + token},
	}}
}
