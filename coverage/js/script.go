package js

import (
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"lanehand/server/proc"
)

// script is what a package's own test script gives its runner, such as `TZ=UTC jest --config test/jest.js`.
type script struct {
	found           bool
	variables, args []string
	// nodeArgs are options of Node, such as the one without which jest cannot load ECMAScript modules.
	nodeArgs []string
	// reads are the variables that it expands.
	reads []string
}

// keptOptions decide which tests exist or how they behave, and say whether a value follows. Others are about output or watching.
var keptOptions = map[string]bool{
	"--config": true, "-c": true, "--root": true, "--rootDir": true, "--dir": true, "--env": true, "--environment": true,
	"--mode": true, "--testTimeout": true, "--globals": false, "--dom": false, "--runInBand": false, "-i": false, "--no-file-parallelism": false,
}

// scriptFor reads the first script that starts the framework, trying "test" before the others.
func scriptFor(manifest []byte, framework string, env proc.Env) script {
	scripts := gjson.GetBytes(manifest, "scripts")
	for _, text := range append([]gjson.Result{scripts.Get("test"), scripts.Get("test:unit")}, scripts.Get("@values").Array()...) {
		parsed, err := syntax.NewParser().Parse(strings.NewReader(text.String()), "")
		if err != nil {
			continue
		}
		for node := range syntax.Preorder(parsed) {
			if call, ok := node.(*syntax.CallExpr); ok {
				if s := readCall(call, framework, env); s.found {
					return s
				}
			}
		}
	}
	return script{}
}

func readCall(call *syntax.CallExpr, framework string, env proc.Env) script {
	var s script
	shell := &expand.Config{Env: expand.ListEnviron(env.Without()...)}
	for _, assignment := range call.Assigns {
		value, _ := expand.Literal(shell, assignment.Value)
		s.variables = append(s.variables, assignment.Name.Value+"="+value)
	}
	words, _ := expand.Fields(shell, call.Args...)
	at := slices.IndexFunc(words, func(word string) bool { return strings.TrimSuffix(path.Base(word), path.Ext(word)) == framework })
	if s.found = at >= 0; !s.found {
		return s
	}
	for node := range syntax.Preorder(call) {
		if variable, ok := node.(*syntax.ParamExp); ok && variable.Param != nil {
			s.reads = append(s.reads, variable.Param.Value)
		}
	}
	for _, word := range words[:at] {
		if strings.HasPrefix(word, "--") && words[0] == "node" {
			s.nodeArgs = append(s.nodeArgs, word)
		} else if strings.Contains(word, "=") && !strings.HasPrefix(word, "-") {
			// As given to env or cross-env.
			s.variables = append(s.variables, word)
		}
	}
	for i := at + 1; i < len(words); i++ {
		option, _, joined := strings.Cut(words[i], "=")
		if valued, kept := keptOptions[option]; kept && valued && !joined && i+1 < len(words) {
			s.args = append(s.args, words[i], words[i+1])
		} else if kept {
			s.args = append(s.args, words[i])
		}
	}
	return s
}
