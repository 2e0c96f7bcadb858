package jvm

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"lanehand/coverage"
	"lanehand/server/proc"
)

// Alone has the build tool start one test in a JVM that waits for a debugger, as coverage.Gate describes.
func (*language) Alone(ctx context.Context, w *coverage.Workspace, p coverage.Project, test coverage.Test) (proc.Cmd, error) {
	x := newIndex(w, p)
	jar, err := x.agent(ctx, w)
	if err != nil {
		return proc.Cmd{}, err
	}
	class, method := test.Name, ""
	if dot := strings.LastIndex(test.Name, "."); dot >= 0 {
		class, method = strings.ReplaceAll(test.Name[:dot], ".", "$"), test.Name[dot+1:]
	}
	class = strings.TrimPrefix(x.source(test.File).pkg+"."+class, ".")
	options := []string{
		"-agentlib:jdwp=transport=dt_socket,server=y,suspend=y,quiet=y,address=127.0.0.1:" + coverage.PortMark,
		"-javaagent:" + jar + "=" + coverage.Gate(w.Scratch),
		"-Djunit.jupiter.execution.timeout.mode=disabled",
	}
	argv := slices.Concat(x.argv, w.Settings.Args[Framework], x.debug(filepath.Dir(jar), class, method, options))
	return proc.Cmd{Argv: argv, Dir: w.Abs(x.dir)}, nil
}
