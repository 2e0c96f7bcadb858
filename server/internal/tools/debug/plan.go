package debug

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"lanehand/coverage"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/proc"
	"lanehand/server/realpath"
)

// Place is where a caller debugs.
type Place struct {
	workspace.Workspace
	// Tests lists those that a spec names, and Run runs them. Python finds the interpreter for a folder.
	Tests, Run func(ctx context.Context, spec string) (ext.TestReport, error)
	Python     func(ctx context.Context, dir string) ([]string, error)
	// Alone says how to run a test.
	Alone func(ctx context.Context, test ext.Test) (coverage.Solo, error)
}

// plan is how one adapter runs one program.
type plan struct {
	adapter []string
	dir     string
	launch  map[string]any
	// filters are the adapter's exception filters, and traps the functions that stand in for those it lacks.
	filters, traps map[ext.Exceptions][]string
	// entry is the function to stop in at the start, where the adapter's own first stop would be of no use.
	entry string
	// builds is true when the launch needs a file to build to.
	builds bool
	// holds is a folder outside the checkout that the adapter must be able to reach.
	holds string
	// bindsLate says that the adapter confirms a breakpoint only once its file has loaded.
	bindsLate bool
	// throwsWithin says that the runtime throws and catches exceptions of its own, which are of no interest.
	throwsWithin bool
	// failsAt, if known, is the innermost line of the project in the stack of the exception that fails the test.
	failsAt sourceLine
	// failure is that exception's message.
	failure string
	// runner, if set, starts the program, and the adapter attaches to that.
	runner coverage.Solo
	// rudimentary says that the adapter stops threads singly and knows only those that it has listed, never answers
	// configurationDone, evaluates only names, and prints objects as ids.
	rudimentary bool
}

func (p plan) request() string {
	if p.runner.Argv != nil {
		return "attach"
	}
	return "launch"
}

// target is a program, or a test and its file.
type target struct {
	path string
	test ext.Test
	// root is the folder that the test's id starts from.
	root string
}

func planLaunch(ctx context.Context, place Place, launch ext.DebugLaunch) (p plan, err error) {
	t, err := findTarget(ctx, place, launch)
	if err != nil {
		return p, err
	}
	name := map[string]string{".go": "go", ".py": "python"}[filepath.Ext(t.path)]
	if slices.Contains(nodeExtensions, filepath.Ext(t.path)) {
		name = "node"
	}
	if sources, _ := filepath.Glob(filepath.Join(t.path, "*.go")); len(sources) > 0 {
		name = "go"
	}
	for _, own := range slices.Sorted(maps.Keys(place.Settings.Debug)) {
		if slices.Contains(place.Settings.Debug[own].Extensions, filepath.Ext(t.path)) {
			name = own
		}
	}
	own := place.Settings.Debug[name]
	switch {
	case name == "go":
		p, err = planGo(place, t, launch.Args, own.Command)
	case name == "python":
		p, err = planPython(ctx, place, t, launch.Args, own.Command)
	case name == "node":
		p, err = planNode(ctx, place, t, launch, own.Command)
	case t.test.Framework == "rust":
		p, err = planRust(ctx, place, t, launch, place.Settings.Debug["rust"].Command)
	case t.test.Framework == "junit":
		p, err = planJVM(ctx, place, t, launch, place.Settings.Debug["jvm"].Command)
	case len(own.Command) == 0:
		err = ext.Errorf(ext.NeedsSetup, "no debugger is set up for %s; Go, Python, JavaScript and the tests of Rust, Java and Kotlin are built in, and the user can add any DAP adapter under [debug.NAME]", filepath.Base(t.path))
	case launch.Test != "":
		err = ext.Errorf(ext.Invalid, "only Go, Python, JavaScript, Rust and JUnit tests can be named; give the test's runner as the program, with its arguments")
	default:
		p = plan{
			adapter: own.Command, dir: place.Dir, launch: map[string]any{"program": t.path, "args": append([]string{}, launch.Args...)},
			filters: map[ext.Exceptions][]string{ext.StopAlways: {"all", "raised", "uncaught"}, ext.StopUncaught: {"uncaught"}},
		}
	}
	if err != nil {
		return p, err
	}
	p.launch["request"] = p.request()
	p.launch["cwd"] = p.dir
	if len(launch.Env) > 0 && p.launch["env"] == nil {
		p.launch["env"] = launch.Env
	}
	p.launch["stopOnEntry"] = launch.StopOnEntry && p.entry == ""
	maps.Copy(p.launch, own.Launch)
	return p, nil
}

func findTarget(ctx context.Context, place Place, launch ext.DebugLaunch) (t target, err error) {
	if (launch.Program == "") == (launch.Test == "") {
		return t, ext.Errorf(ext.Invalid, "give either a program or a test")
	}
	if launch.Program != "" {
		t.path, err = place.find(launch.Program)
		return t, err
	}
	// A Go subtest is listed only once it has run, so its parent stands for it.
	spec, subtest := launch.Test, ""
	if parts := regexp.MustCompile(`^(.*\bTest\w*)(/[^:]*)$`).FindStringSubmatch(spec); parts != nil && filepath.Ext(spec) == "" {
		spec, subtest = parts[1], parts[2]
	}
	listed, err := place.Tests(ctx, spec)
	if err != nil {
		return t, err
	}
	if len(listed.Tests) == 0 {
		return t, ext.Errorf(ext.NotFound, "there is no test %s", launch.Test)
	}
	first := listed.Tests[0]
	if at := slices.IndexFunc(listed.Tests, func(other ext.Test) bool { return !strings.HasPrefix(other.ID, first.ID+"/") && other.ID != first.ID }); at >= 0 {
		return t, ext.Errorf(ext.Invalid, "%s names %d tests, such as %s and %s; give one", launch.Test, len(listed.Tests), first.ID, listed.Tests[at].ID)
	}
	first.Name += subtest
	return target{path: filepath.Join(listed.Root, first.File), test: first, root: listed.Root}, nil
}

// find resolves a path from the caller's folder, or else from the project's.
func (p Place) find(name string) (string, error) {
	for _, path := range []string{filepath.Join(p.Dir, name), filepath.Join(p.Settings.ProjectDir, name)} {
		if filepath.IsAbs(name) {
			path = name
		}
		if _, err := os.Stat(path); err == nil {
			return realpath.Existing(path)
		}
	}
	return "", ext.Errorf(ext.NotFound, "there is no file %s", name)
}

// adapterOr returns the user's own command if there is one, and else the usual one if that is on PATH.
func (p Place) adapterOr(own []string, advice, program string, args ...string) ([]string, error) {
	if own != nil {
		return own, nil
	}
	found, err := p.Env.LookPath(program, "")
	if err != nil {
		return nil, ext.Errorf(ext.NeedsSetup, "%s is not on PATH; %s", program, advice)
	}
	return append([]string{found}, args...), nil
}

func planGo(place Place, t target, args, adapter []string) (plan, error) {
	if adapter == nil {
		installed := filepath.Join(cmp.Or(place.Env.Get("GOPATH"), filepath.Join(place.Env.Get("HOME"), "go")), "bin")
		wider := place.Env.With("PATH=" + strings.Join([]string{place.Env.Get("PATH"), place.Env.Get("GOBIN"), installed}, string(os.PathListSeparator)))
		dlv, err := wider.LookPath("dlv", "")
		if err != nil {
			return plan{}, ext.Errorf(ext.NeedsSetup, "Delve is not installed; install it with `go install github.com/go-delve/delve/cmd/dlv@latest`")
		}
		adapter = []string{dlv, "dap", "--listen=127.0.0.1:" + portMark}
	}
	folder := t.path
	if filepath.Ext(folder) == ".go" {
		folder = filepath.Dir(folder)
	}
	p := plan{
		adapter: adapter, dir: place.Dir, entry: "main.main", builds: true,
		launch:  map[string]any{"mode": "debug", "program": folder, "dlvCwd": folder, "outputMode": "remote", "hideSystemGoroutines": true},
		filters: map[ext.Exceptions][]string{ext.StopAlways: {"unrecovered-panic", "runtime-fatal-throw"}, ext.StopUncaught: {"unrecovered-panic", "runtime-fatal-throw"}},
		traps:   map[ext.Exceptions][]string{ext.StopAlways: {"runtime.gopanic"}},
	}
	if t.test.ID != "" {
		var levels []string
		for level := range strings.SplitSeq(t.test.Name, "/") {
			levels = append(levels, "^"+regexp.QuoteMeta(level)+"$")
		}
		args = append([]string{"-test.run", strings.Join(levels, "/")}, args...)
		p.dir, p.entry, p.launch["mode"] = folder, t.test.File+":"+itoa(t.test.Line), "test"
		// Every way for a test to fail goes through this.
		const fail = "testing.(*common).Fail"
		p.traps = map[ext.Exceptions][]string{ext.StopAlways: {"runtime.gopanic", fail}, ext.StopUncaught: {fail}}
	}
	p.launch["args"] = append([]string{}, args...)
	return p, nil
}

func planPython(ctx context.Context, place Place, t target, args, adapter []string) (plan, error) {
	python, err := place.Python(ctx, filepath.Dir(t.path))
	if err != nil {
		return plan{}, err
	}
	// The adapter can come from any Python, and brings what the debuggee needs.
	for _, candidate := range [][]string{python, {"python3"}, {"python"}} {
		probe := slices.Concat(candidate, []string{"-I", "-c", "import importlib.util as u, sys; sys.exit(not u.find_spec('debugpy'))"})
		if adapter == nil && place.run(ctx, probe) == nil {
			adapter = slices.Concat(candidate, []string{"-I", "-m", "debugpy.adapter"})
		}
	}
	if adapter == nil {
		return plan{}, ext.Errorf(ext.NeedsSetup, "debugpy is not installed; install it with `%s -m pip install debugpy`", strings.Join(python, " "))
	}
	p := plan{
		adapter: adapter, dir: place.Dir,
		launch: map[string]any{
			"python": python, "console": "internalConsole", "justMyCode": true, "subProcess": false, "redirectOutput": true,
			"variablePresentation": map[string]string{"special": "hide", "function": "hide", "class": "hide", "protected": "inline"},
		},
		filters: map[ext.Exceptions][]string{ext.StopAlways: {"raised", "uncaught"}, ext.StopUncaught: {"uncaught"}},
	}
	if t.test.ID == "" {
		p.launch["program"], p.launch["args"] = t.path, append([]string{}, args...)
		return p, nil
	}
	// A test's runner catches its failure, which thus counts as unhandled only by the project's own code.
	p.filters[ext.StopUncaught] = []string{"userUnhandled"}
	name, _, _ := strings.Cut(t.test.Name, "[")
	p.dir, p.entry = t.root, name[strings.LastIndexAny(name, ":.")+1:]
	p.launch["module"], p.launch["args"] = "pytest", append([]string{t.test.ID, "-q", "-s", "-p", "no:cacheprovider"}, args...)
	if t.test.Framework == "django" {
		planDjango(&p, t, args)
	}
	if t.test.Framework == "unittest" {
		module := strings.ReplaceAll(strings.TrimSuffix(t.test.File, ".py"), "/", ".")
		p.launch["module"], p.launch["args"] = "unittest", append([]string{module + "." + strings.ReplaceAll(t.test.Name, "::", ".")}, args...)
	}
	return p, nil
}

// planDjango has the nearest manage.py above a test run it.
func planDjango(p *plan, t target, args []string) {
	for dir := filepath.Dir(t.path); len(dir) > len(t.root); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "manage.py")); err == nil {
			p.dir = dir
			break
		}
	}
	module := strings.TrimSuffix(strings.TrimPrefix(t.path, p.dir+string(filepath.Separator)), ".py")
	label := strings.NewReplacer(string(filepath.Separator), ".", "::", ".").Replace(module + "." + t.test.Name)
	delete(p.launch, "module")
	p.launch["program"] = filepath.Join(p.dir, "manage.py")
	p.launch["args"] = append([]string{"test", "--noinput", label}, args...)
}

func (p Place) run(ctx context.Context, argv []string) error {
	cmd, err := p.command(argv, p.Dir)
	if err != nil {
		return err
	}
	return proc.Run(ctx, cmd)
}

// command describes a process in the caller's sandbox.
func (p Place) command(argv []string, dir string, writable ...string) (proc.Cmd, error) {
	// With no workers, pytest-xdist runs a test in the process that is being debugged.
	cmd := proc.Cmd{Argv: argv, Dir: dir, Env: p.Env.Without(ext.TokenVariable).With("PYTHONDONTWRITEBYTECODE=1", "PYDEVD_DISABLE_FILE_VALIDATION=1", "PYTEST_XDIST_AUTO_NUM_WORKERS=0")}
	return p.Wrap(cmd, writable...)
}
