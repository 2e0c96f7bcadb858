package setup

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/apikey"
	"lanehand/server/internal/storage/userdir"
	"lanehand/server/proc"
)

// Check starts an agent and opens a session. What is wrong with the agent is in the result, not an error.
func (m Machine) Check(ctx context.Context, name string) (ext.Readiness, error) {
	a, err := m.agent(name)
	if err != nil {
		return ext.Readiness{}, err
	}
	ready := ext.Readiness{Agent: a.ID}
	// Without its key it still starts, to tell the other ways to sign in.
	env, keyless := apikey.Supply(m.Env, a.Profile, a.keySource())
	if keyless != nil {
		env = m.Env
	}
	running, err := m.start(ctx, a, env)
	if err == nil {
		defer running.Close()
		ready.Version = running.Version()
		for _, method := range running.AuthMethods() {
			ready.Methods = append(ready.Methods, ext.Choice(method.Choice))
		}
		err = keyless
	}
	if err == nil {
		err = running.NewSession(ctx, nil)
	}
	if err == nil {
		err = running.CheckSignedIn(ctx)
	}
	if ready.Ready = err == nil; err != nil {
		ready.Problem, ready.SignedOut = err.Error(), keyless != nil || errors.Is(err, agents.ErrSignedOut)
	}
	return ready, context.Cause(ctx)
}

// SignIn has the agent sign in, or returns the command that does it in a terminal.
func (m Machine) SignIn(ctx context.Context, want ext.SignIn) (ext.SignInStep, error) {
	a, err := m.agent(want.Agent)
	if err != nil {
		return ext.SignInStep{}, err
	}
	running, err := m.start(ctx, a, m.Env)
	if err != nil {
		return ext.SignInStep{}, err
	}
	defer running.Close()
	var offered []string
	for _, method := range running.AuthMethods() {
		if offered = append(offered, method.ID); method.ID != want.Method {
			continue
		}
		if method.Argv == nil {
			err = running.Authenticate(ctx, method.ID)
		}
		// A key that cannot be had would go on blocking every start.
		if _, keyless := apikey.Supply(m.Env, a.Profile, a.keySource()); err == nil && keyless != nil {
			err = m.set("agents." + a.ID + ".key_from")
		}
		return ext.SignInStep{Argv: method.Argv, Env: method.Env}, err
	}
	return ext.SignInStep{}, ext.Errorf(ext.Invalid, "%s has no way to sign in called %q; it offers [%s]", a.Name, want.Method, strings.Join(offered, ", "))
}

// start runs the agent in an empty folder: there is no sandbox here, and agents run a project's hooks when they start.
func (m Machine) start(ctx context.Context, a agent, env proc.Env) (_ *agents.Agent, err error) {
	if a.Command, err = a.Find(m.Env, a.loaded.ProjectDir); err != nil {
		return nil, err
	}
	dir := filepath.Join(userdir.Data(m.Env), "check")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return agents.Start(ctx, agents.Launch{Profile: a.Profile, Dir: dir, Env: env})
}
