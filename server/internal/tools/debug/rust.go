package debug

import (
	"context"
	"slices"

	ext "lanehand/protocol-ext"
)

// planRust has LLDB run one test. Every way for a test to fail, but for returning an error, goes through a panic.
func planRust(ctx context.Context, place Place, t target, launch ext.DebugLaunch, adapter []string) (plan, error) {
	adapter, err := place.adapterOr(adapter, "install LLDB 18 or later, or name an adapter under [debug.rust]", "lldb-dap")
	if err != nil {
		return plan{}, err
	}
	command, err := place.Alone(ctx, t.test)
	if err != nil {
		return plan{}, err
	}
	variables := command.Env
	for name, value := range launch.Env {
		variables = variables.With(name + "=" + value)
	}
	panics := []string{"rust_panic"}
	return plan{
		adapter: adapter, dir: command.Dir, entry: t.test.File + ":" + itoa(t.test.Line), holds: command.Folder,
		launch: object{
			"program": command.Argv[0], "args": slices.Concat([]string{}, command.Argv[1:], launch.Args), "env": variables,
			// Containers and sandboxes refuse to turn it off.
			"disableASLR": false,
		},
		traps: map[ext.Exceptions][]string{ext.StopAlways: panics, ext.StopUncaught: panics},
	}, nil
}
