package app

import (
	"context"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/conversation/toolbox"
	"lanehand/server/internal/conversation/upstream"
)

// gated has the methods that an agent may also call from its shell, each with the tool whose rules it follows there.
var gated = map[string]string{
	ext.DebugStart.Name: "debug_start", ext.DebugBreak.Name: "debug_break", ext.DebugStep.Name: "debug_step", ext.DebugEval.Name: "debug_eval",
	ext.CodeDiagnostics.Name: "code_diagnostics", ext.CodeSymbol.Name: "code_symbol", ext.CodeOutline.Name: "code_outline",
	ext.TestRun.Name: "test_run", ext.TestList.Name: "test_list", ext.TestCoverage.Name: "test_coverage", ext.TestCoverageSummary.Name: "test_coverage",
	ext.VcsStatus.Name: "vcs_status", ext.VcsDiff.Name: "vcs_diff", ext.VcsCommit.Name: "vcs_commit", ext.ReviewStart.Name: "review_start",
}

func (a *App) routeTools() {
	ext.Handle(a.router, ext.ToolList, func(ctx context.Context, ref ext.ToolsRef) (ext.Toolbox, error) {
		if selection, _, err := a.selection(ctx, ref.Session); err == nil && ref.Wait {
			a.tools.Settle(ctx, selection)
		}
		return a.picker(ctx, ref.Session)
	})
	ext.Handle(a.router, ext.ToolEnable, a.pickTool(ext.GroupEnable))
	ext.Handle(a.router, ext.ToolDisable, a.pickTool(ext.GroupDisable))
	ext.Handle(a.router, ext.ToolReconnect, a.changeServer(func(server *upstream.Server) error {
		server.Reconnect()
		return nil
	}))
	ext.Handle(a.router, ext.ToolSignOut, a.changeServer((*upstream.Server).SignOut))
	ext.Handle(a.router, ext.ToolSignIn, func(ctx context.Context, ref ext.ToolRef) (page ext.SignInPage, err error) {
		server, err := a.toolServer(ctx, ref)
		if err == nil {
			page.URL, err = server.SignIn(ctx)
		}
		return page, err
	})
	ext.Handle(a.router, ext.ToolsOffered, func(ctx context.Context, _ ext.None) ([]ext.OfferedTool, error) {
		selection, mode, err := a.selection(ctx, ext.CallerOf(ctx).Session)
		if err != nil {
			return nil, err
		}
		return a.sessions.Offer(ctx, selection, mode), nil
	})
	ext.Handle(a.router, ext.ToolUse, func(ctx context.Context, call ext.ToolArguments) (ext.ToolResult, error) {
		s, err := a.sessions.Get(ext.CallerOf(ctx).Session)
		if err != nil {
			return ext.ToolResult{}, ext.Errorf(ext.Forbidden, "only the agent of a session can use its tools")
		}
		return s.UseTool(ctx, call)
	})
}

// gateMethods comes after all routes are set.
func (a *App) gateMethods() {
	for method, tool := range gated {
		handler := a.router[method]
		a.router[method] = func(ctx context.Context, params []byte) (any, error) {
			params, err := a.sessions.Gate(ctx, tool, params)
			if err != nil {
				return nil, err
			}
			return handler(ctx, params)
		}
	}
}

// selection is a session's view of the tools, or for "" that of a new one.
func (a *App) selection(ctx context.Context, id string) (toolbox.Selection, ext.Mode, error) {
	if id == "" {
		loaded, err := a.settings(ctx)
		return toolbox.Selection{Settings: loaded, Env: ext.CallerOf(ctx).Env}, session.DefaultMode, err
	}
	s, err := a.sessions.Get(id)
	if err != nil {
		return toolbox.Selection{}, "", err
	}
	selection, err := s.Selection()
	return selection, s.Mode(), err
}

func (a *App) picker(ctx context.Context, id string) (ext.Toolbox, error) {
	selection, mode, err := a.selection(ctx, id)
	if err != nil {
		return ext.Toolbox{}, err
	}
	box := ext.Toolbox{Session: id, Groups: a.tools.Picker(selection)}
	for _, notice := range selection.Settings.Notices() {
		box.Note = notice.Text
	}
	if mode == ext.ModeChat {
		box.Note = "In chat mode the agent gets no tools."
	}
	return box, nil
}

func (a *App) pickTool(action ext.GroupAction) func(context.Context, ext.ToolRef) (ext.Toolbox, error) {
	return func(ctx context.Context, ref ext.ToolRef) (ext.Toolbox, error) {
		s, err := a.sessions.Get(ref.Session)
		if err == nil {
			err = s.PickTool(ctx, ref.ID, action)
		}
		if err != nil {
			return ext.Toolbox{}, err
		}
		a.toolsChanged()
		return a.picker(ctx, ref.Session)
	}
}

func (a *App) changeServer(change func(*upstream.Server) error) func(context.Context, ext.ToolRef) (ext.Toolbox, error) {
	return func(ctx context.Context, ref ext.ToolRef) (ext.Toolbox, error) {
		server, err := a.toolServer(ctx, ref)
		if err == nil {
			err = change(server)
		}
		if err != nil {
			return ext.Toolbox{}, err
		}
		a.toolsChanged()
		server.Await(ctx, upstream.StartLimit)
		return a.picker(ctx, ref.Session)
	}
}

func (a *App) toolServer(ctx context.Context, ref ext.ToolRef) (*upstream.Server, error) {
	selection, _, err := a.selection(ctx, ref.Session)
	if err != nil {
		return nil, err
	}
	return a.tools.Server(selection, ref.ID)
}

func (a *App) toolsChanged() { ext.ToolsChanged.Publish(a.Clients, ext.None{}) }
