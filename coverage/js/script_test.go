package js

import (
	"reflect"
	"testing"

	"lanehand/server/proc"
)

func TestScriptFor(t *testing.T) {
	for scripts, want := range map[string]script{
		`{"lint": "eslint jest.config.js", "build": "tsc"}`:             {},
		`{"watch": "jest -c other.js", "test": "lint && jest -i --ci"}`: {found: true, args: []string{"-i"}},
		`{"unit": "TZ=UTC jest --config 'my conf.js' --watch"}`:         {found: true, variables: []string{"TZ=UTC"}, args: []string{"--config", "my conf.js"}},
		`{"test": "cross-env A='b c' npx jest --env=jsdom"}`:            {found: true, variables: []string{"A=b c"}, args: []string{"--env=jsdom"}},
		`{"test": "node --expose-gc node_modules/jest/bin/jest.js"}`:    {found: true, nodeArgs: []string{"--expose-gc"}},
		`{"test": "PATH=$PATH:bin TZ=${ZONE:-UTC} jest"}`:               {found: true, variables: []string{"PATH=/bin:bin", "TZ=UTC"}, reads: []string{"PATH", "ZONE"}},
		`{"test": "unclosed 'jest"}`:                                    {},
	} {
		if got := scriptFor([]byte(`{"scripts": `+scripts+`}`), "jest", proc.Env{"PATH=/bin"}); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", scripts, got, want)
		}
	}
}
