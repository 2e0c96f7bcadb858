// Package userdir names Lanehand's folders outside any repository.
package userdir

import (
	"os"
	"path/filepath"
	"runtime"

	"lanehand/server/proc"
)

// Config holds the user's settings.
func Config(env proc.Env) string { return folder(env, "XDG_CONFIG_HOME", "APPDATA", ".config") }

// Data holds what must be kept: worktrees, installed adapters, and the state of folders that are no repository.
func Data(env proc.Env) string { return folder(env, "XDG_DATA_HOME", "LOCALAPPDATA", ".local/share") }

// Secrets holds sign-in tokens. The sandbox hides it.
func Secrets(env proc.Env) string { return filepath.Join(Data(env), "secrets") }

// Sandbox is where the sandbox of macOS is installed.
func Sandbox(env proc.Env) string { return filepath.Join(Data(env), "sandbox") }

// Cache holds what can be made again.
func Cache(env proc.Env) string { return folder(env, "XDG_CACHE_HOME", "LOCALAPPDATA", ".cache") }

// Home is the user's home folder.
func Home(env proc.Env) string {
	if home := env.Get("HOME"); home != "" {
		return home
	}
	home, _ := os.UserHomeDir()
	return home
}

func folder(env proc.Env, xdg, windows, underHome string) string {
	base := env.Get(xdg)
	if !filepath.IsAbs(base) && runtime.GOOS == "windows" {
		base = env.Get(windows)
	}
	if !filepath.IsAbs(base) {
		base = filepath.Join(Home(env), underHome)
	}
	return filepath.Join(base, "lanehand")
}
