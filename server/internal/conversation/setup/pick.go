package setup

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/settings"
)

// Pick makes an agent the user's default. Nothing is written unless its program is there.
func (m Machine) Pick(ctx context.Context, pick ext.AgentPick) (ext.AgentSetup, error) {
	command, err := m.Vet(pick)
	switch {
	case err != nil:
	case command == nil:
		err = m.isInstalled(pick.Agent)
	case pick.Trial:
		err = m.starts(ctx, pick.Agent, command)
	}
	if err == nil && command != nil {
		err = m.set("agents."+pick.Agent+".command", command...)
	}
	if err == nil && !pick.Trial {
		err = m.set("agent", pick.Agent)
	}
	if err != nil {
		return ext.AgentSetup{}, err
	}
	return m.describe(pick.Agent)
}

// Vet returns the command to store for a pick, which is nil if it gives none.
func (m Machine) Vet(pick ext.AgentPick) ([]string, error) {
	typed, err := settings.SplitCommand(pick.Line)
	if err = cmp.Or(settings.CheckName(pick.Agent, "an agent"), err); err != nil {
		return nil, err
	}
	command := slices.Concat(pick.Command, typed)
	if pick.Path != "" {
		known, _ := agents.Lookup(pick.Agent)
		command = append([]string{pick.Path}, known.Arguments()...)
	}
	if len(command) == 0 {
		return nil, nil
	}
	profile, _ := agents.Resolve(pick.Agent, command)
	found, err := profile.Find(m.Env, m.Dir)
	if err != nil {
		return nil, ext.Errorf(ext.NotFound, "%s is not a program that can be run; check the path", command[0])
	}
	// The user's settings hold in every project, where a relative path would name another file.
	if filepath.Base(command[0]) != command[0] {
		command[0] = found[0]
	}
	return command, nil
}

func (m Machine) isInstalled(name string) error {
	described, err := m.describe(name)
	if described.Problem != "" {
		return ext.Errorf(ext.NeedsSetup, "%s", described.Problem)
	}
	return err
}

// starts sees that a command runs an agent that answers.
func (m Machine) starts(ctx context.Context, name string, command []string) error {
	profile, _ := agents.Resolve(name, command)
	running, err := m.start(ctx, agent{Profile: profile}, m.Env)
	if failure, ok := errors.AsType[*agents.Error](err); ok {
		failure.Next = "Check the command and its arguments. Nothing was changed."
	}
	if err == nil {
		running.Close()
	}
	return err
}
