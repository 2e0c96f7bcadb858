package debug

import (
	"context"
	"maps"
	"slices"
	"strings"

	"lanehand/coverage"
	ext "lanehand/protocol-ext"
	"lanehand/server/proc"
)

var nodeExtensions = []string{".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"}

// planNode has vscode-js-debug run a program or a test.
func planNode(ctx context.Context, place Place, t target, launch ext.DebugLaunch, adapter []string) (plan, error) {
	const advice = "unpack the js-debug-dap release of vscode-js-debug, " +
		`and set command = ["node", "FOLDER/src/dapDebugServer.js", "{port}", "127.0.0.1"] under [debug.node]`
	adapter, err := place.adapterOr(adapter, advice, "js-debug-adapter", portMark, "127.0.0.1")
	if err != nil {
		return plan{}, err
	}
	p := plan{
		adapter: adapter, bindsLate: true, throwsWithin: true,
		filters: map[ext.Exceptions][]string{ext.StopAlways: {"all", "uncaught"}, ext.StopUncaught: {"uncaught"}},
	}
	node := place.Settings.Testing.Node
	if len(node) == 0 {
		node = []string{"node"}
	}
	command := coverage.Solo{Cmd: proc.Cmd{Argv: append(slices.Clip(node), t.path), Dir: place.Dir}}
	if t.test.ID != "" {
		if command, err = p.aimAtFailure(ctx, place, t); err != nil {
			return plan{}, err
		}
	}
	variables := map[string]string{"NO_COLOR": "1"}
	for _, entry := range command.Env {
		name, value, _ := strings.Cut(entry, "=")
		variables[name] = value
	}
	maps.Copy(variables, launch.Env)
	p.dir = command.Dir
	p.launch = object{
		"type": "pwa-node", "runtimeExecutable": command.Argv[0], "runtimeArgs": slices.Concat(command.Argv[1:], launch.Args),
		"env": variables, "outputCapture": "std", "skipFiles": []string{}, "outFiles": []string{}, "showAsyncStacks": false,
		"resolveSourceMapLocations": []string{"**", "!**/node_modules/**"},
	}
	return p, nil
}
