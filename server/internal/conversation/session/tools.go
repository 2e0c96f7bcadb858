package session

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/toolbox"
	"lanehand/server/internal/rules/policy"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/storage/settings"
)

// Selection is the session's view of the toolbox.
func (s *Session) Selection() (toolbox.Selection, error) {
	loaded, err := settings.Load(s.Scope())
	return s.selection(loaded), err
}

func (s *Session) selection(loaded settings.Loaded) toolbox.Selection {
	s.mu.Lock()
	defer s.mu.Unlock()
	return toolbox.Selection{Settings: loaded, Env: s.caller.Env, Picks: s.record.Tools, Manager: s.record.Manager}
}

// PickTool switches a group or a tool on or off. A call is refused at once, and the agent's list follows with the next turn.
func (s *Session) PickTool(ctx context.Context, id string, action ext.GroupAction) error {
	selection, err := s.Selection()
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	selection.Picks = s.record.Tools
	picks, err := s.m.Tools.Pick(selection, id, action)
	if err != nil {
		return err
	}
	return s.save(ctx, "tool/"+string(action), func(r *record) { r.Tools = picks })
}

// Offer lists the tools that an agent gets.
func (m *Manager) Offer(ctx context.Context, selection toolbox.Selection, mode ext.Mode) (offered []ext.OfferedTool) {
	if mode == ext.ModeChat {
		return nil
	}
	for _, tool := range m.Tools.Offer(ctx, selection) {
		offered = append(offered, tool.OfferedTool)
	}
	return offered
}

func (s *Session) findTool(ctx context.Context, name string) (toolbox.Tool, error) {
	if s.Mode() == ext.ModeChat {
		return toolbox.Tool{}, ext.Errorf(ext.Forbidden, "this conversation is in chat mode, which has no tools")
	}
	selection, err := s.Selection()
	if err != nil {
		return toolbox.Tool{}, err
	}
	return s.m.Tools.Find(ctx, selection, name)
}

func (s *Session) useTool(ctx context.Context, call ext.ToolArguments) (ext.ToolResult, error) {
	tool, err := s.findTool(ctx, call.Name)
	if err != nil {
		return ext.ToolResult{}, err
	}
	input := cmp.Or(call.Input, "{}")
	if err := tool.Check(input); err != nil {
		return ext.ToolResult{}, err
	}
	ctx, done := s.withinTurn(ctx)
	defer done()
	edited, err := s.admit(ctx, toolRequest(tool, input))
	if err != nil {
		return ext.ToolResult{}, err
	}
	space, err := s.Workspace()
	if err != nil {
		return ext.ToolResult{}, err
	}
	if tool.Kind == policy.Commit {
		defer s.followTool()
	}
	result, err := tool.Run(context.WithValue(ctx, admitted{}, true), toolbox.Call{Input: cmp.Or(edited, input), Space: space})
	if err != nil {
		return ext.ToolResult{}, err
	}
	encoded, err := json.Marshal(result)
	used := ext.ToolResult{MCP: string(encoded)}
	if edited != "" {
		used.Note = prompt.Render("edited", edited) + "\n\n"
	}
	return used, err
}

// admitted marks the context of a tool that has been allowed, whose calls of the API need no second approval.
type admitted struct{}

// Gate holds an API method to the rules of the tool that it stands for, when an agent calls it from its shell.
// It returns the parameters to use. The user's calls, and those of agents started elsewhere, pass.
func (m *Manager) Gate(ctx context.Context, name string, params []byte) ([]byte, error) {
	id := ext.CallerOf(ctx).Session
	if id == "" || ctx.Value(admitted{}) != nil {
		return params, nil
	}
	s, err := m.Get(id)
	if err != nil {
		return nil, err
	}
	tool, err := s.findTool(ctx, name)
	if err != nil {
		return nil, err
	}
	ctx, done := s.withinTurn(ctx)
	defer done()
	r := toolRequest(tool, string(params))
	// The method checks its own parameters, which are not the tool's.
	r.check = func(string) error { return nil }
	edited, err := s.admit(ctx, r)
	return []byte(cmp.Or(edited, string(params))), err
}

// withinTurn returns a context that also ends with the running turn.
func (s *Session) withinTurn(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	unlink := func() bool { return false }
	s.duringTurn(func(t *Turn) { unlink = context.AfterFunc(t.ctx, cancel) })
	return ctx, func() {
		unlink()
		cancel()
	}
}

func toolRequest(tool toolbox.Tool, input string) request {
	var indented bytes.Buffer
	_ = json.Indent(&indented, []byte(input), "", "  ")
	card := ext.ToolCall{Name: tool.Name, Title: tool.Name, Kind: string(agents.KindMCP), Status: ext.ToolPending, Input: indented.String()}
	if arguments := canonical(input); arguments != "{}" {
		card.Title += " " + arguments
	}
	return request{action: policy.Action{Kind: tool.Kind, Tool: tool.Name}, card: card, check: tool.Check}
}

// admit returns the arguments if the user changed them, and an error worded for the agent if the call is denied.
func (s *Session) admit(ctx context.Context, r request) (edited string, err error) {
	ruled, found := s.takeAdvance(r)
	if !found {
		ruled = s.settleRequest(ctx, r)
	}
	s.duringTurn(func(t *Turn) {
		if id, shown := t.calls[r.card.Name]; shown {
			t.writer.Tool(id, ruled.mark)
			if ruled.allowed && ruled.edited != "" {
				t.edits[id] = ruled.edited
				t.writer.Tool(id, func(card *ext.ToolCall) { card.Input = ruled.edited })
			}
		}
	})
	if !ruled.allowed {
		return "", ext.Errorf(ext.Forbidden, "%s", prompt.Render("denied", []denial{ruled.denial(r.card.Name)}))
	}
	return ruled.edited, nil
}

// advance is a ruling on a call that has not arrived yet.
type advance struct {
	// call is the tool's name and arguments.
	call string
	ruling
}

// settleAhead rules while the agent waits for its own request for permission. Agents time a call out, but never that.
func (s *Session) settleAhead(ctx context.Context, tool toolbox.Tool, asked agents.Permission) {
	if tool.Check(string(asked.Input)) != nil {
		return
	}
	r := toolRequest(tool, string(asked.Input))
	ruled := s.settleRequest(ctx, r)
	s.duringTurn(func(t *Turn) { t.advances = append(t.advances, advance{r.card.Title, ruled}) })
}

func (s *Session) takeAdvance(r request) (ruled ruling, found bool) {
	s.asking.Lock()
	defer s.asking.Unlock()
	s.duringTurn(func(t *Turn) {
		if at := slices.IndexFunc(t.advances, func(a advance) bool { return a.call == r.card.Title }); at >= 0 {
			ruled, found = t.advances[at].ruling, true
			t.advances = slices.Delete(t.advances, at, at+1)
		}
	})
	return ruled, found
}

// LinkCall gives the card of the latest call of one of our tools a link to what it found.
func (s *Session) LinkCall(tool string, link ext.Link) {
	s.duringTurn(func(t *Turn) {
		if id, shown := t.calls[tool]; shown {
			t.writer.Tool(id, func(card *ext.ToolCall) { card.Links = []ext.Link{link} })
		}
	})
}

// Preapproved returns a context in which a check's own use of our tools asks nobody, except in manual mode.
func (s *Session) Preapproved(ctx context.Context) context.Context {
	if s.Mode() == ext.ModeManual {
		return ctx
	}
	return context.WithValue(ctx, admitted{}, true)
}

// AllowTests lets the testing regimen run its tests. It stands as a pre-approval, and in manual mode there are none.
func (s *Session) AllowTests(ctx context.Context) error {
	if s.Mode() != ext.ModeManual || s.View().State != ext.SessionRunning {
		return nil
	}
	if _, err := s.m.Gate(s.AsAgent(ctx), "test_run", []byte("{}")); err != nil {
		return ext.Errorf(ext.Forbidden, "the tests were not allowed to run")
	}
	return nil
}
