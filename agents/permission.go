package agents

import (
	"cmp"
	"context"
	"slices"

	"github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"lanehand/agents/internal/wire"
)

// Permission is an agent's request to make a tool call. An empty Command or Paths means unknown, never harmless.
type Permission struct {
	ToolCall
	// Paths lists every file that the call names. They are absolute, but may still hold ".." and symlinks.
	Paths []string
}

// Decision answers one Permission, and nothing after it.
type Decision int

// The decisions.
const (
	Deny Decision = iota
	Allow
)

// askPermission runs on the reading goroutine, so that the request sees every update before it.
func (a *Agent) askPermission(m wire.Message) {
	var request Permission
	var handler Handler
	var t *turn
	a.deliver(func() []Event {
		if handler, t = a.handler, cmp.Or(a.turn, a.afterwards); t == nil {
			return nil
		}
		request = a.permissionFor(m.Params.Get("toolCall"))
		return []Event{request.ToolCall}
	})
	go func() {
		outcome := acp.NewRequestPermissionOutcomeCancelled()
		// Nothing is allowed before the first prompt, or after one that was cancelled.
		if t != nil {
			if option, ok := a.decide(t, handler, request, m.Params.Get("options")); ok {
				outcome = acp.NewRequestPermissionOutcomeSelected(acp.PermissionOptionId(option))
			}
		}
		a.conn.Answer(m, acp.RequestPermissionResponse{Outcome: outcome})
	}()
}

func (a *Agent) permissionFor(asked gjson.Result) Permission {
	merged := a.mergeCall(asked)
	// A title can be text of the model's choosing, so it never outweighs what the request says of itself.
	if kind := kinds[asked.Get("kind").Str]; a.profile.Tools.Name == "title" && (kind == KindEdit || kind == KindExecute) {
		merged.Name, merged.Server, merged.Tool = "", "", ""
		a.classify(merged, asked)
	}
	c := merged.ToolCall
	var paths []string
	for _, at := range c.Locations {
		paths = append(paths, at.Path)
	}
	for _, diff := range c.Diffs {
		paths = append(paths, diff.Path)
	}
	if c.Kind == KindRead || c.Kind == KindEdit {
		for _, key := range a.profile.Permissions.PathKeys {
			if path := gjson.GetBytes(c.Input, key).Str; path != "" {
				paths = append(paths, a.absolute(path))
			}
		}
	}
	slices.Sort(paths)
	return Permission{ToolCall: c, Paths: slices.Compact(paths)}
}

// decide returns the option to select, if the handler answers in time and the agent offers a safe one.
func (a *Agent) decide(t *turn, handler Handler, request Permission, options gjson.Result) (option string, ok bool) {
	ctx, cancel := context.WithCancel(t.ctx)
	defer cancel()
	decided := make(chan Decision, 1)
	switch {
	case request.Name != "" && request.Name == a.profile.Tools.Todo:
		decided <- Allow
	case handler == nil:
		decided <- Deny
	default:
		go func() { decided <- handler.Permit(ctx, request) }()
	}
	var decision Decision
	select {
	case decision = <-decided:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return "", false
	}
	if decision == Allow {
		if option, ok := pickOption(options, acp.PermissionOptionKindAllowOnce, a.profile.Permissions.Allow); ok {
			return option, true
		}
		a.deliver(func() []Event {
			return []Event{Notice(a.profile.Name + " offered no way to allow this once only, so it was denied: " + request.Title)}
		})
	}
	a.mu.Lock()
	t.denied = true
	a.mu.Unlock()
	return pickOption(options, acp.PermissionOptionKindRejectOnce, a.profile.Permissions.Deny)
}

// Permissions says how to read and answer one agent's permission requests.
type Permissions struct {
	// Allow and Deny list the ids of the plain once-only options, for requests that have several of a kind.
	Allow, Deny []string
	// PathKeys lists the arguments that name a file.
	PathKeys []string `toml:"path_keys"`
}

// pickOption never goes by position: among several options of a kind, one may also switch the agent's mode.
func pickOption(options gjson.Result, kind acp.PermissionOptionKind, plain []string) (string, bool) {
	var ids []string
	for _, option := range options.Array() {
		if option.Get("kind").Str == string(kind) {
			ids = append(ids, option.Get("optionId").Str)
		}
	}
	if len(ids) == 1 {
		return ids[0], true
	}
	for _, id := range plain {
		if slices.Contains(ids, id) {
			return id, true
		}
	}
	return "", false
}
