package harness

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/edge/daemon"
	"lanehand/server/proc"
)

// Project is a scratch repository with a home folder of its own.
type Project struct {
	T T
	// Work holds Dir, the home folder and agent.script.
	Work, Dir string
	Env       proc.Env
}

// NewProject commits files in a new repository whose agent follows script. Its daemon is stopped at the end.
func NewProject(t T, script string, files map[string]string) *Project {
	t.Helper()
	work, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	p := &Project{T: t, Work: work, Dir: filepath.Join(work, "my projét")}
	p.Env, err = Home(work)
	Must(t, err)
	Must(t, os.Mkdir(p.Dir, 0o755))
	t.Cleanup(func() { StopDaemons(work) })
	p.Write("../agent.script", script)
	for name, text := range files {
		p.Write(name, text)
	}
	p.Run("git", "init", "-q")
	p.Run("git", "add", "-A")
	p.Run("git", "commit", "-q", "--allow-empty", "-m", "Start")
	return p
}

// Write writes a file, by its path from the repository.
func (p *Project) Write(name, text string) {
	p.T.Helper()
	Must(p.T, writeFile(filepath.Join(p.Dir, name), text))
}

// Read reads a file, by its path from the repository.
func (p *Project) Read(name string) string {
	p.T.Helper()
	text, err := os.ReadFile(filepath.Join(p.Dir, name))
	Must(p.T, err)
	return string(text)
}

// Cmd describes a command in the repository.
func (p *Project) Cmd(argv ...string) proc.Cmd { return proc.Cmd{Argv: argv, Dir: p.Dir, Env: p.Env} }

// Run runs a command that must succeed, and returns its output.
func (p *Project) Run(argv ...string) string {
	p.T.Helper()
	out, err := p.try(argv)
	if err != nil {
		p.T.Fatalf("%q: %v\n%s", argv, err, out)
	}
	return out
}

// Fail runs a command that must fail, and returns its output and its complaint.
func (p *Project) Fail(argv ...string) string {
	p.T.Helper()
	out, err := p.try(argv)
	if err == nil {
		p.T.Fatalf("%q has succeeded:\n%s", argv, out)
	}
	return fmt.Sprint(out, err)
}

func (p *Project) try(argv []string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	out, err := proc.Output(ctx, p.Cmd(argv...))
	return string(out), err
}

// Call makes an API request that must succeed.
func Call[P, R any](t T, api ext.Client, method ext.Method[P, R], params P) R {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	result, err := method.Call(ctx, api, params)
	if err != nil {
		t.Fatalf("%s: %v", method.Name, err)
	}
	return result
}

// Attach connects to the project's daemon, starting it if need be, as a script would.
func (p *Project) Attach() *daemon.Connection {
	p.T.Helper()
	p.Run("lanehand", "questions")
	c, err := attach(filepath.Join(p.Dir, ".git", "lanehand"), daemon.Visit{Kind: ext.ClientScript, Dir: p.Dir, Env: p.Env})
	Must(p.T, err)
	p.T.Cleanup(func() { _ = c.Close() })
	return c
}

func attach(stateDir string, visit daemon.Visit) (*daemon.Connection, error) {
	launcher := daemon.Launcher{Log: zap.NewNop(), StateDir: func(context.Context, string) (string, error) { return stateDir, nil }}
	return launcher.Attach(context.Background(), visit)
}

// StopDaemons stops each daemon whose state is below work.
func StopDaemons(work string) {
	_ = filepath.WalkDir(work, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "daemon.address" {
			if c, gone := attach(filepath.Dir(path), daemon.Visit{Kind: ext.ClientScript, Dir: work}); gone == nil {
				_ = c.Stop(context.Background())
			}
		}
		return nil
	})
}

var goCaches = sync.OnceValues(func() ([]string, error) {
	names := []string{"GOCACHE", "GOMODCACHE", "GOFLAGS"}
	out, err := proc.Output(context.Background(), proc.Cmd{Argv: append([]string{"go", "env"}, names...)})
	if err != nil {
		return nil, err
	}
	values := strings.Split(string(out), "\n")
	for i := range names {
		names[i] += "=" + values[i]
	}
	return names, nil
})
