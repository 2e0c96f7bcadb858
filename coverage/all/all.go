// Package all lists the languages that Lanehand records.
package all

import (
	"lanehand/coverage"
	"lanehand/coverage/golang"
	"lanehand/coverage/js"
	"lanehand/coverage/jvm"
	"lanehand/coverage/node"
	"lanehand/coverage/python"
	"lanehand/coverage/rust"
)

// Languages returns a new instance of each.
func Languages() []coverage.Language {
	return []coverage.Language{golang.New(), python.New(), js.New(), node.New(), rust.New(), jvm.New()}
}

// Frameworks returns the name of every framework whose tests are recorded one by one.
func Frameworks() []string {
	var names []string
	for _, language := range Languages() {
		names = append(names, language.Frameworks()...)
	}
	return names
}
