package sandbox

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"lanehand/server/atomicfile"
	"lanehand/server/proc"
	"lanehand/server/realpath"
)

// RuntimePackage is the npm package, at the version that we test, and RuntimeNode the oldest Node.js that runs it.
const (
	RuntimePackage = "@anthropic-ai/sandbox-runtime@0.0.78"
	RuntimeNode    = 22
)

// Runtime hands a layout to that package, which drives Seatbelt on macOS. It can only allow and deny paths, so every
// layer falls back. Commands share the machine's loopback, and reach the rest through the proxy at Layout.ProxyPort.
type Runtime struct{ node, script string }

func findRuntime(env proc.Env, folder string) (Backend, error) {
	script := filepath.Join(folder, "node_modules/@anthropic-ai/sandbox-runtime/dist/cli.js")
	if _, err := os.Stat(script); err != nil {
		return nil, errors.New("the sandbox is not installed; run `lanehand setup --sandbox`")
	}
	node, err := env.LookPath("node", "")
	if err != nil {
		return nil, fmt.Errorf("the sandbox needs Node.js; put version %d or later on PATH", RuntimeNode)
	}
	return proven(script, func() (Backend, error) {
		r := Runtime{node, script}
		if err := prove(r, env); err != nil {
			return nil, fmt.Errorf("the sandbox does not work here (%w); run `lanehand setup --sandbox`, and then `lanehand daemon stop`", err)
		}
		return r, nil
	})
}

// Path implements Backend.
func (r Runtime) Path() string { return r.script }

// Wrap implements Backend.
func (r Runtime) Wrap(c proc.Cmd, layout Layout) (proc.Cmd, error) {
	program, err := programOf(c)
	if err != nil {
		return c, err
	}
	c.Env = c.Env.With("CLAUDE_CODE_TMPDIR=" + layout.Temp)
	layout.Writable = append(slices.Clip(layout.Writable), layout.Temp)
	layout.Protected = append(slices.Clip(layout.Protected), r.node, filepath.Dir(r.script))
	for _, layer := range layout.Layers {
		if layer.Fallback == WriteThrough {
			layout.Writable = append(layout.Writable, layer.At)
		} else if layer.Variable != "" && os.MkdirAll(layer.Written(), 0o700) == nil {
			layout.Writable, c.Env = append(layout.Writable, layer.Written()), c.Env.With(layer.Variable+"="+layer.Written())
		}
	}
	settings, err := json.Marshal(runtimeSettings(layout))
	file := filepath.Join(layout.Notes, fmt.Sprintf("%.8x.json", sha256.Sum256(settings)))
	if err = errors.Join(err, atomicfile.Write(file, settings, 0o600)); err != nil {
		return c, fmt.Errorf("cannot prepare the sandbox: %w", err)
	}
	// It reports success for a command that a signal has ended, so a shell stands between them.
	c.Argv = slices.Concat([]string{r.node, r.script, "--settings", file, "--", "/bin/sh", "-c", `"$@"; exit $?`, "sh", program}, c.Argv[1:])
	return c, nil
}

type object = map[string]any

func runtimeSettings(l Layout) object {
	writable := resolved(l.Writable)
	hidden := slices.Concat(l.Hidden, l.masked())
	inAny := func(folders []string) func(string) bool {
		return func(path string) bool { return withinAny(folders, realpath.Of(path)) }
	}
	network := object{
		"allowedDomains": []string{}, "deniedDomains": []string{}, "allowLocalBinding": true,
		"allowUnixSockets": resolved(append(slices.Clip(l.Sockets), l.Temp)),
		// On Linux it cannot tell sockets by their paths.
		"allowAllUnixSockets": runtime.GOOS == "linux",
	}
	if l.ProxyPort != 0 {
		network["httpProxyPort"] = l.ProxyPort
	}
	return object{
		"network": network,
		"filesystem": object{
			"denyRead":   only(hidden, func(string) bool { return true }),
			"allowRead":  only(resolved(slices.Concat(writable, l.Protected)), inAny(resolved(l.Hidden))),
			"allowWrite": writable,
			// A denial wins there even over a writable folder within it.
			"denyWrite": only(slices.Concat(l.Protected, hidden), inAny(writable)),
		},
		// Terminal sessions need the first. Without the second, no program written in Go can check a certificate.
		"allowPty": true, "enableWeakerNetworkIsolation": true,
	}
}

// only returns a list that is never null, and in a steady order.
func only(paths []string, wanted func(string) bool) []string {
	kept := []string{}
	for _, path := range paths {
		if wanted(path) {
			kept = append(kept, realpath.Of(path))
		}
	}
	slices.Sort(kept)
	return slices.Compact(kept)
}
