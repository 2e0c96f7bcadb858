package js

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"lanehand/coverage"
	"lanehand/server/proc"
)

// aloneOptions start each runner on one file, in as few processes as it can. A day stands for no time limit.
var aloneOptions = map[string][]string{
	"vitest": {"vitest.mjs", "run", "--no-cache", "--no-file-parallelism", "--coverage.enabled=false", "--testTimeout=0", "--hookTimeout=0"},
	"jest":   {"bin/jest.js", "--runInBand", "--coverage=false", "--testTimeout=86400000", "--runTestsByPath"},
}

func (language) Alone(_ context.Context, w *coverage.Workspace, p coverage.Project, test coverage.Test) (coverage.Solo, error) {
	manifest, err := findRunner(w, p)
	if err != nil {
		return coverage.Solo{}, err
	}
	s, own := p.Detail.(suite), aloneOptions[p.Framework]
	main := filepath.Join(filepath.Dir(manifest), own[0])
	chosen := []string{w.Abs(test.File), "--testNamePattern=" + OwnName(test) + "$"}
	args := withoutRepeats(slices.Concat(s.args, w.Settings.Args[p.Framework]), own)
	argv := slices.Concat(nodeCommand(w), s.nodeArgs, []string{main}, own[1:], chosen, args)
	return coverage.Solo{Cmd: proc.Cmd{Argv: argv, Dir: w.Abs(p.Dir), Env: s.variables}}, nil
}

// withoutRepeats drops the options that are among ours, with their values, since a runner refuses to hear one twice.
func withoutRepeats(args, ours []string) []string {
	var kept []string
	for i := 0; i < len(args); i++ {
		option, _, joined := strings.Cut(args[i], "=")
		isOurs := func(own string) bool { return own == option || strings.HasPrefix(own, option+"=") }
		if !strings.HasPrefix(option, "-") || !slices.ContainsFunc(ours, isOurs) {
			kept = append(kept, args[i])
		} else if keptOptions[option] && !joined {
			i++
		}
	}
	return kept
}

// additions are what we put around a test's own name: a project or suites before it, and a count after it.
var additions = regexp.MustCompile(`^.* > |^\[[^\]]*\] | \(\d+\)$`)

// OwnName returns a pattern for the name that a test's own call gives it.
func OwnName(test coverage.Test) string {
	return regexp.QuoteMeta(additions.ReplaceAllString(test.Name, "")) + `( \(\d+\))?`
}
