package agents

import (
	"context"
	"slices"

	"github.com/coder/acp-go-sdk"
)

// Key says how an agent takes an API key.
type Key struct {
	// Variable is where it looks for one.
	Variable string
	// Method is the sign-in method that makes it look, if it needs one.
	Method string
}

// AuthMethod is one of the agent's own ways to sign in.
type AuthMethod struct {
	Choice
	// Argv, if set, is run in the user's terminal with the NAME=value entries of Env added, in place of Authenticate.
	Argv, Env []string
}

// AuthMethods lists the agent's ways to sign in.
func (a *Agent) AuthMethods() (methods []AuthMethod) {
	argv, err := a.profile.Find(a.launch.Env, a.launch.Dir)
	if err != nil {
		return nil
	}
	offered := a.hello.Get("authMethods")
	for i, choice := range readChoices(offered, "id") {
		method, item := AuthMethod{Choice: choice}, offered.Array()[i]
		args, inTerminal := a.profile.SignIn[choice.ID]
		if item.Get("type").Str == "terminal" {
			method.Argv = slices.Clone(argv)
			for _, arg := range item.Get("args").Array() {
				method.Argv = append(method.Argv, arg.Str)
			}
			for name, value := range item.Get("env").ForEach {
				method.Env = append(method.Env, name.Str+"="+value.Str)
			}
		} else if inTerminal {
			method.Argv = slices.Concat(argv[:1], args)
		}
		methods = append(methods, method)
	}
	return methods
}

// Authenticate has the agent sign in by one of AuthMethods. It may open a browser, and waits as long as the user takes.
func (a *Agent) Authenticate(ctx context.Context, methodID string) error {
	_, err := a.conn.Call(ctx, acp.AgentMethodAuthenticate, acp.AuthenticateRequest{MethodId: acp.AuthMethodId(methodID)})
	return a.explain(err)
}

// CheckSignedIn asks an agent that would otherwise tell only at the first prompt. The error is ErrSignedOut.
func (a *Agent) CheckSignedIn(ctx context.Context) error {
	if !a.hello.Get("agentCapabilities.auth.status").IsObject() {
		return nil
	}
	status, err := a.call(ctx, acp.AgentMethodAuthStatus, struct{}{})
	if status.Get("state").Str == string(acp.UnstableAuthStateUnauthenticated) {
		return a.profile.failure(ErrSignedOut, "is not signed in")
	}
	return err
}
