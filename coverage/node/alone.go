package node

import (
	"context"
	"slices"
	"strings"

	"lanehand/coverage"
	"lanehand/coverage/js"
	"lanehand/server/proc"
)

func (language) Alone(_ context.Context, w *coverage.Workspace, p coverage.Project, test coverage.Test) (coverage.Solo, error) {
	s := p.Detail.(*script)
	options := slices.DeleteFunc(slices.Concat(s.options, w.Settings.Args[framework]), func(option string) bool {
		return strings.HasPrefix(option, "--test-timeout=")
	})
	if test.Name != "" {
		options = append(options, "--test-name-pattern=(^|> )"+js.OwnName(test)+"$")
	}
	return coverage.Solo{Cmd: proc.Cmd{Argv: slices.Concat(s.node, options, []string{w.Abs(test.File)}), Dir: w.Abs(p.Dir), Env: s.variables}}, nil
}
