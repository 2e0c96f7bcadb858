package js

import (
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// script is what a package's own test script gives its runner, such as `TZ=UTC jest --config test/jest.js`.
type script struct {
	found           bool
	variables, args []string
	// nodeArgs are options of Node, such as the one without which jest cannot load ECMAScript modules.
	nodeArgs []string
}

// keptOptions decide which tests exist or how they behave, and say whether a value follows. Others are about output or watching.
var keptOptions = map[string]bool{
	"--config": true, "-c": true, "--root": true, "--rootDir": true, "--dir": true, "--env": true, "--environment": true,
	"--mode": true, "--testTimeout": true, "--globals": false, "--dom": false, "--runInBand": false, "-i": false, "--no-file-parallelism": false,
}

// scriptFor reads the first script that starts the framework, trying "test" before the others.
func scriptFor(manifest []byte, framework string) script {
	scripts := gjson.GetBytes(manifest, "scripts")
	for _, text := range append([]gjson.Result{scripts.Get("test"), scripts.Get("test:unit")}, scripts.Get("@values").Array()...) {
		parsed, err := syntax.NewParser().Parse(strings.NewReader(text.String()), "")
		if err != nil {
			continue
		}
		for node := range syntax.Preorder(parsed) {
			if call, ok := node.(*syntax.CallExpr); ok {
				if s := readCall(call, framework); s.found {
					return s
				}
			}
		}
	}
	return script{}
}

func readCall(call *syntax.CallExpr, framework string) script {
	var s script
	for _, assignment := range call.Assigns {
		value, _ := expand.Literal(nil, assignment.Value)
		s.variables = append(s.variables, assignment.Name.Value+"="+value)
	}
	words, _ := expand.Fields(nil, call.Args...)
	at := slices.IndexFunc(words, func(word string) bool { return strings.TrimSuffix(path.Base(word), path.Ext(word)) == framework })
	if s.found = at >= 0; !s.found {
		return s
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
