package jvm

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"lanehand/coverage"
	"lanehand/server/proc"
)

// Alone has the build tool start one test in a JVM that waits for a debugger.
func (*language) Alone(ctx context.Context, w *coverage.Workspace, p coverage.Project, test coverage.Test) (coverage.Solo, error) {
	x := newIndex(w, p)
	jar, err := x.agent(ctx, w)
	if err != nil {
		return coverage.Solo{}, err
	}
	class, method := test.Name, ""
	if dot := strings.LastIndex(test.Name, "."); dot >= 0 {
		class, method = strings.ReplaceAll(test.Name[:dot], ".", "$"), test.Name[dot+1:]
	}
	class = strings.TrimPrefix(x.source(test.File).pkg+"."+class, ".")
	gate := filepath.Join(w.Scratch, "waiting-"+coverage.PortMark)
	options := []string{
		"-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address=127.0.0.1:" + coverage.PortMark,
		"-javaagent:" + jar + "=" + gate,
		"-Djunit.jupiter.execution.timeout.mode=disabled",
	}
	argv := slices.Concat(x.argv, w.Settings.Args[Framework], x.debug(filepath.Dir(jar), class, method, options))
	return coverage.Solo{Cmd: proc.Cmd{Argv: argv, Dir: w.Abs(x.dir)}, Gate: gate, Aliases: x.aliases(test.File)}, nil
}

// aliases names each source by its package, wherever it lies. Of two with one name, the nearer to a test gets it.
func (x *index) aliases(test string) map[string]string {
	module := sourceSet.ReplaceAllString(sourceSet.FindString(test), "$1")
	owners := map[string]string{}
	for _, file := range x.sources {
		alias := path.Join(strings.ReplaceAll(x.source(file).pkg, ".", "/"), path.Base(file))
		if owners[alias] == "" || strings.HasPrefix(file, module+"src/") {
			owners[alias] = file
		}
	}
	aliases := map[string]string{}
	for alias, file := range owners {
		aliases[x.w.Abs(file)] = alias
	}
	return aliases
}
