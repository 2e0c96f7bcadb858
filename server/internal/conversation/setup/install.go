package setup

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/settings"
	"lanehand/server/internal/storage/userdir"
	"lanehand/server/proc"
	"lanehand/server/proc/sandbox"
)

// Install puts an agent's npm package into the user's data folder. One that fails leaves what was there.
func (m Machine) Install(ctx context.Context, name string) (ext.AgentSetup, error) {
	a, err := m.agent(name)
	if err != nil {
		return ext.AgentSetup{}, err
	}
	if a.Package == "" {
		return ext.AgentSetup{}, ext.Errorf(ext.Invalid, "Lanehand cannot install %s. %s", a.Name, a.Install)
	}
	if _, err := m.Env.LookPath("npm", ""); err != nil {
		return ext.AgentSetup{}, ext.Errorf(ext.NeedsSetup, "installing %s needs npm, which is not on PATH. %s", a.Name, getNode)
	}
	if node := m.checkNode(ctx, a.Name, a.Node); a.Node > 0 && node.Level != ext.LevelInfo {
		return ext.AgentSetup{}, ext.Errorf(ext.NeedsSetup, "%s. %s", node.Detail, node.Next)
	}
	if err := m.npmInstall(ctx, a.Package, a.InstallFolder(m.Env)); err != nil {
		return ext.AgentSetup{}, fmt.Errorf("cannot install %s: %w\nMend that and try again, or run `npm install --global %[1]s`", a.Package, err)
	}
	return m.describe(a.ID)
}

func (m Machine) npmInstall(ctx context.Context, pkg, target string) error {
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(target), ".installing-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	// Not in the project, whose .npmrc could name another registry.
	npm, err := proc.Start(proc.Cmd{Argv: []string{"npm", "install", "--prefix", ".", "--save-exact", "--no-audit", "--no-fund", pkg}, Dir: scratch, Env: m.Env})
	if err != nil {
		return err
	}
	if err := npm.Wait(ctx); err != nil {
		return err
	}
	if err := os.RemoveAll(target); err != nil {
		return err
	}
	return os.Rename(scratch, target)
}

// InstallSandbox installs that of macOS, and returns what doctor says of the sandbox. Other systems have nothing to install.
func (m Machine) InstallSandbox(ctx context.Context) (ext.Check, error) {
	loaded, err := settings.Load(m.Scope)
	if err != nil {
		return ext.Check{}, err
	}
	if _, missing := sandbox.Find(m.Env, userdir.Sandbox(m.Env)); missing != nil && loaded.Sandbox.Enabled && sandbox.UsesRuntime(m.Env) {
		if node := m.checkNode(ctx, "The sandbox", sandbox.RuntimeNode); node.Level != ext.LevelInfo {
			return ext.Check{Name: "sandbox", Level: ext.LevelWarning, Detail: node.Detail, Next: node.Next}, nil
		}
		if err := m.npmInstall(ctx, sandbox.RuntimePackage, userdir.Sandbox(m.Env)); err != nil {
			return ext.Check{}, fmt.Errorf("cannot install %s: %w", sandbox.RuntimePackage, err)
		}
	}
	return m.checkSandbox(loaded), nil
}
