package task

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"lanehand/server/internal/rules/prompt"
)

// maxFindings keeps a talkative reader from burying the change.
const maxFindings = 30

var findingLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?m)^(?:[-*\\s`]|\\d+[.)]\\s)*([^:\\n`*]+):(\\d+)(?:[-:]\\d+)?[`*]*\\s*[:–—-][`*]*\\s*(\\S.*)$")
})

// FindingsIn reads the lines of the form "path:line: text" in an agent's answer, which may have made a list of them.
func FindingsIn(answer, by string) (findings []Finding) {
	for _, found := range findingLine().FindAllStringSubmatch(answer, maxFindings) {
		line, _ := strconv.Atoi(found[2])
		text := prompt.Clip(strings.TrimSpace(found[3]), 2<<10)
		findings = append(findings, Finding{By: by, Path: strings.TrimPrefix(found[1], "./"), Line: line, Text: text})
	}
	return findings
}
