package ext

import "context"

// Caller is who makes a request. The daemon establishes it; a request cannot state it.
type Caller struct {
	Role Role
	// Session is the session whose token or shell made the call, if any.
	Session string
	// Dir is the folder that the call is about.
	Dir string
	// Env is the environment for the work that the call starts.
	Env []string
	// Client is what the caller connected as.
	Client ClientKind
}

// Actor names the caller in the operation log.
func (c Caller) Actor() string {
	if c.Session != "" {
		return c.Session
	}
	return string(c.Role)
}

// Role decides which methods a caller reaches.
type Role string

const (
	// RoleUser is the person, in an editor or a terminal.
	RoleUser Role = "user"
	// RoleAgent is an agent, through its token, its shell or `lanehand mcp`.
	RoleAgent Role = "agent"
	// RoleManager is the Manager's agent. It reaches what any agent does, and its own methods.
	RoleManager Role = "manager"
	// RoleDaemon is the daemon acting on its own, as when it recovers from a crash. It calls no methods.
	RoleDaemon Role = "daemon"
)

type callerKey struct{}

// WithCaller returns a context for work done on behalf of c.
func WithCaller(ctx context.Context, c Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, c)
}

// CallerOf returns the caller that ctx works for.
func CallerOf(ctx context.Context) Caller {
	if c, ok := ctx.Value(callerKey{}).(Caller); ok {
		return c
	}
	return Caller{Role: RoleDaemon}
}
