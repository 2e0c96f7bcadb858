// Package all lists the languages that Lanehand records.
package all

import (
	"lanehand/coverage"
	"lanehand/coverage/golang"
	"lanehand/coverage/js"
	"lanehand/coverage/python"
)

// Languages returns a new instance of each.
func Languages() []coverage.Language {
	return []coverage.Language{golang.New(), python.New(), js.New()}
}
