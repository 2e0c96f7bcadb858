package app

import (
	"context"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/conversation/setup"
	"lanehand/server/internal/work/rehearsal"
)

func (a *App) routeSetup() {
	onMachine(a, ext.SetupList, func(_ context.Context, m setup.Machine, _ ext.None) ([]ext.AgentSetup, error) { return m.List() })
	onMachine(a, ext.SetupPick, func(ctx context.Context, m setup.Machine, pick ext.AgentPick) (ext.AgentSetup, error) {
		return m.Pick(ctx, pick)
	})
	onMachine(a, ext.SetupVet, func(_ context.Context, m setup.Machine, pick ext.AgentPick) (ext.None, error) {
		_, err := m.Vet(pick)
		return ext.None{}, err
	})
	onMachine(a, ext.SetupKey, func(_ context.Context, m setup.Machine, key ext.APIKey) (ext.AgentSetup, error) { return m.SetKey(key) })
	onMachine(a, ext.SetupRegister, func(_ context.Context, m setup.Machine, ref ext.AgentRef) (ext.AgentSetup, error) {
		return m.Register(ref.Agent)
	})
	onMachine(a, ext.SetupSandbox, func(ctx context.Context, m setup.Machine, _ ext.None) (ext.Check, error) {
		return m.InstallSandbox(ctx)
	})
	onMachine(a, ext.SetupInstall, func(ctx context.Context, m setup.Machine, ref ext.AgentRef) (ext.AgentSetup, error) {
		return m.Install(ctx, ref.Agent)
	})
	onMachine(a, ext.SetupCheck, func(ctx context.Context, m setup.Machine, ref ext.AgentRef) (ext.Readiness, error) {
		return m.Check(ctx, ref.Agent)
	})
	onMachine(a, ext.SetupSignIn, func(ctx context.Context, m setup.Machine, want ext.SignIn) (ext.SignInStep, error) {
		return m.SignIn(ctx, want)
	})
	onMachine(a, ext.Doctor, func(ctx context.Context, m setup.Machine, ref ext.AgentRef) ([]ext.Check, error) {
		return m.Doctor(ctx, ref.Agent), nil
	})

	ext.Handle(a.router, ext.DoctorScratch, withoutParams(rehearsal.Stage))
	ext.Handle(a.router, ext.DoctorLive, func(ctx context.Context, ref ext.AgentRef) ([]ext.Check, error) {
		return rehearsal.Run(ctx, a.tasks, ref.Agent)
	})

	ext.Handle(a.router, ext.TerminalOpen, a.conductor.OpenTerminal)
	onSession(a, ext.TerminalHold, func(ctx context.Context, s *session.Session, _ ext.SessionRef) (ext.None, error) {
		return ext.None{}, a.conductor.HoldTerminal(ctx, s)
	})
	onSession(a, ext.TerminalClose, func(ctx context.Context, s *session.Session, _ ext.SessionRef) (ext.Session, error) {
		err := a.conductor.CloseTerminal(ctx, s)
		return s.View(), err
	})
}

// onMachine handles a method that is about the caller's machine.
func onMachine[P, R any](a *App, method ext.Method[P, R], handler func(context.Context, setup.Machine, P) (R, error)) {
	ext.Handle(a.router, method, func(ctx context.Context, params P) (result R, err error) {
		scope, err := a.scope(ctx)
		if err != nil {
			return result, err
		}
		return handler(ctx, setup.Machine{Scope: scope}, params)
	})
}
