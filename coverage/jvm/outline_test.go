package jvm

import (
	"strings"
	"testing"

	"lanehand/coverage"
	"lanehand/coverage/covertest"
)

func TestEveryWordCounts(t *testing.T) {
	t.Parallel()
	for file, words := range map[string]string{
		"A.java": `class class enum record interface import package static final new case default else @ Test ; ; = : -> , * '}' "é"`,
		"A.kt":   `class object enum fun fun val by get init import package inline constructor if else @ Test ; = : -> , . "${"}"}"`,
	} {
		t.Run(file, func(t *testing.T) {
			covertest.CheckTokens(t, strings.Fields(words), func(content []byte) coverage.Outline { return parse(file, content).Outline })
		})
	}
}
