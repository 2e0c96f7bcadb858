package rust

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"lanehand/coverage"
	"lanehand/server/atomicfile"
	"lanehand/server/proc"
)

//go:embed scripts
var scripts embed.FS

// build is one use of the build folder, which it holds until close.
type build struct {
	*cargo
	w *coverage.Workspace
	// folder is Cargo's; own, this checkout's; job, this use's.
	folder, own, job string
	lock             *flock.Flock

	artifacts []message
	// scripts are the folders in which build scripts left their output.
	scripts []message
	faults  []coverage.Failure
	// printed is the standard output that is not Cargo's own.
	printed []string
}

// message is a line of Cargo's JSON.
type message struct {
	Reason     string
	Manifest   string `json:"manifest_path"`
	Package    string `json:"package_id"`
	Target     target
	Profile    struct{ Test bool }
	Filenames  []string
	Executable string
	OutDir     string `json:"out_dir"`
	Message    diagnostic
}

type diagnostic struct {
	Level, Message, Rendered string
	Spans                    []struct {
		File    string `json:"file_name"`
		Line    int    `json:"line_start"`
		Primary bool   `json:"is_primary"`
	}
}

// openBuild waits for the build folder. Checkouts share it, and so their dependencies. Cargo judges by times alone, so
// each needs its own copy of its own crates: it gets that from the path of the compiler's wrapper, which Cargo hashes.
func openBuild(ctx context.Context, w *coverage.Workspace, c *cargo) (*build, error) {
	b := &build{cargo: c, w: w, own: filepath.Join(w.CacheOf(coverage.Project{Dir: c.dir}), "cargo")}
	b.folder = filepath.Join(w.Scratch, fmt.Sprintf("cargo-%.6x", sha256.Sum256([]byte(c.dir))))
	if c.hasStrangers(w) {
		b.folder = filepath.Join(b.own, "target")
	}
	if err := errors.Join(os.MkdirAll(b.own, 0o700), os.MkdirAll(b.folder, 0o700)); err != nil {
		return nil, err
	}
	b.lock = flock.New(filepath.Join(b.folder, "lanehand.lock"))
	if _, err := b.lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, fmt.Errorf("wait for the build folder: %w", err)
	}
	var err error
	b.job, err = os.MkdirTemp(w.Scratch, "rust-run-")
	for _, script := range []string{"compile.sh", "document.sh", "example.sh", "launch.sh"} {
		err = errors.Join(err, b.install(script))
	}
	if err != nil {
		b.close()
		return nil, err
	}
	return b, nil
}

func (b *build) install(name string) error {
	file := filepath.Join(b.own, name)
	script, err := scripts.ReadFile("scripts/" + name)
	if err != nil {
		return err
	}
	// Debian's sh drops variables with odd names, such as the CARGO_BIN_EXE_my-tool that a test is compiled with.
	if bash, err := b.w.Env.LookPath("bash", b.w.Root); err == nil {
		script = bytes.Replace(script, []byte("/bin/sh"), []byte(bash+" -p"), 1)
	}
	if b.w.Text(file) == string(script) {
		return nil
	}
	return atomicfile.Write(file, script, 0o700)
}

func (b *build) close() {
	_ = os.RemoveAll(b.job)
	_ = b.lock.Unlock()
}

// arguments returns the user's further arguments: those for Cargo, and those after "--" for the tests.
func (b *build) arguments() (forCargo, forTests []string) {
	args := b.w.Settings.Args[Framework]
	if at := slices.Index(args, "--"); at >= 0 {
		return args[:at], args[at+1:]
	}
	return args, nil
}

// test prepares "cargo test" for the whole workspace, so that features are unified as in a full run.
func (b *build) test(args ...string) proc.Cmd {
	own, _ := b.arguments()
	c := b.w.Command(b.dir, slices.Concat([]string{"cargo", "test", "--workspace", "--color=never"}, own, args)...)
	c.Env = c.Env.With(
		"CARGO_TARGET_DIR="+b.folder, "CARGO_BUILD_BUILD_DIR="+b.folder, "LANEHAND_RUST_JOB="+b.job,
		"RUSTC_WORKSPACE_WRAPPER="+filepath.Join(b.own, "compile.sh"),
		// Build scripts and macros are instrumented too, and would write into the checkout.
		"LLVM_PROFILE_FILE="+os.DevNull,
	)
	return c
}

// through returns the option that has Cargo start each test program through one of our scripts.
func (b *build) through(script string) string {
	return fmt.Sprintf(`--config=target.%q.runner=[%q]`, b.host, filepath.Join(b.own, script))
}

// compile runs Cargo and keeps its messages. It returns an error only for a failure that no fault accounts for.
func (b *build) compile(ctx context.Context, args ...string) error {
	out, err := proc.Output(ctx, b.test(append([]string{"--message-format=json"}, args...)...))
	for line := range bytes.Lines(out) {
		var m message
		if json.Unmarshal(line, &m) != nil {
			b.printed = append(b.printed, strings.TrimSpace(string(line)))
		}
		switch {
		case m.Reason == "compiler-artifact" && strings.HasPrefix(m.Package, "path+"):
			b.artifacts = append(b.artifacts, m)
		case m.Reason == "build-script-executed" && strings.HasPrefix(m.Package, "path+"):
			b.scripts = append(b.scripts, m)
		case m.Reason == "compiler-message" && m.Message.Level == "error":
			b.noteFault(m)
		}
	}
	if len(b.faults) > 0 {
		return context.Cause(ctx)
	}
	return err
}

func (b *build) noteFault(m message) {
	if strings.HasPrefix(m.Message.Message, "aborting due to") {
		return
	}
	fault := coverage.Failure{File: m.Target.Root, Message: m.Message.Message, Output: m.Message.Rendered}
	for _, span := range m.Message.Spans {
		if span.Primary {
			fault.File, fault.Line = b.abs(span.File), span.Line
		}
	}
	b.faults = append(b.faults, fault)
}

// abs resolves a path as the compiler gives it.
func (b *build) abs(file string) string {
	if filepath.IsAbs(file) {
		return filepath.Clean(file)
	}
	return filepath.Join(b.Root, file)
}

// inputs are what the compiler read to make an artifact.
type inputs struct{ files, variables []string }

func (b *build) inputsOf(m message) (in inputs, known bool) {
	for _, output := range m.Filenames {
		dir, name := filepath.Split(output)
		name = strings.TrimSuffix(name, filepath.Ext(name)) + ".d"
		for _, candidate := range []string{name, strings.TrimPrefix(name, "lib")} {
			rules := b.w.Text(filepath.Join(dir, candidate))
			for line := range strings.SplitSeq(rules, "\n") {
				if variable, ok := strings.CutPrefix(line, "# env-dep:"); ok {
					variable, _, _ = strings.Cut(variable, "=")
					in.variables = append(in.variables, variable)
				} else if file, ok := strings.CutSuffix(line, ":"); ok {
					// Each file has an empty rule of its own.
					in.files = append(in.files, b.abs(strings.ReplaceAll(file, `\ `, " ")))
				}
			}
		}
	}
	return in, len(in.files) > 0
}
