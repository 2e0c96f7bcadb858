package git

import (
	"context"
	"fmt"
	"strings"

	"lanehand/server/proc"
)

// The oldest git that Lanehand is tested with.
const oldestMajor, oldestMinor = 2, 38

// Version returns what git says of itself. The error is for one that is missing, or too old.
func Version(ctx context.Context, env proc.Env) (string, error) {
	out, err := proc.Output(ctx, proc.Cmd{Argv: []string{"git", "--version"}, Env: env})
	version := strings.TrimSpace(string(out))
	var major, minor int
	if _, unknown := fmt.Sscanf(version, "git version %d.%d", &major, &minor); err != nil || unknown != nil {
		return version, err
	}
	if major < oldestMajor || major == oldestMajor && minor < oldestMinor {
		return version, fmt.Errorf("%s is too old; install git %d.%d or later, and put it on PATH", version, oldestMajor, oldestMinor)
	}
	return version, nil
}
