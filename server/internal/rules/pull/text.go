// Package pull holds the rules of pull requests: what their text says, and what on them is still to be dealt with.
package pull

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/prompt"
)

// Entry is one commit of a pull request, with the tasks that made it.
type Entry struct {
	ext.Commit
	Tasks []Work
}

// Work is what a task has contributed.
type Work struct {
	Title string
	// Result.Commit differs from the entry's if that has been rebased or amended since.
	Result ext.TaskResult
	// Closes is the number of the issue that it came from, or 0.
	Closes int
}

// A forge takes about 65,000 characters, and the template needs some of them.
const (
	longestPart    = 24_000
	longestSummary = 2_000
)

// Summary tells what the commits do, and closes their issues.
func Summary(entries []Entry) string {
	var closes, parts []string
	for _, entry := range entries {
		if len(entry.Tasks) == 0 {
			parts = append(parts, "**"+Inert(entry.Subject)+"**")
		}
		for _, work := range entry.Tasks {
			parts = append(parts, strings.TrimSpace("**"+Inert(work.Title)+"**\n\n"+Inert(prompt.Clip(work.Result.Summary, longestSummary))))
			if line := fmt.Sprint("Closes #", work.Closes); work.Closes > 0 && !slices.Contains(closes, line) {
				closes = append(closes, line)
			}
		}
	}
	// These go first, where no unclosed code block can swallow them.
	return strings.TrimSpace(strings.Join(closes, "\n") + "\n\n" + fitting(parts, "\n\n"))
}

// Tests tells, for each commit, what was run on its very tree.
func Tests(entries []Entry) string {
	var lines []string
	for _, entry := range entries {
		verdict := "not tested by Lanehand"
		var flags []string
		for _, work := range entry.Tasks {
			flags = append(flags, work.Result.Flags...)
			if work.Result.Tests != "" {
				verdict = work.Result.Tests
			}
			if work.Result.Commit != entry.ID {
				verdict = "not tested since it was rebased or amended"
			}
		}
		line := strings.Join(append([]string{entry.Subject + ": " + verdict}, flags...), "; ")
		lines = append(lines, fmt.Sprintf("- %.7s %s", entry.ID, Inert(strings.Join(strings.Fields(line), " "))))
	}
	return fitting(lines, "\n")
}

// fitting joins as many of the last parts as there is room for.
func fitting(parts []string, between string) string {
	first, size := len(parts), 0
	for first > 0 && size+len(parts[first-1]) < longestPart {
		first--
		size += len(parts[first]) + len(between)
	}
	if first > 0 {
		parts = append([]string{fmt.Sprintf("(%d earlier ones are left out.)", first)}, parts[first:]...)
	}
	return strings.Join(parts, between)
}

// live matches what a forge acts on: a mention, a reference to an issue, an image, HTML, and GitLab's commands such as /merge.
var live = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)@\w|[#!]\d|\bGH-\d|/(?:issues|work_items)/\d|!\[|<[a-z!/?]|^\s*/\w`)
})

// Inert puts an invisible joiner into each such thing, so that an agent's text reads the same and does nothing.
func Inert(text string) string {
	return live().ReplaceAllStringFunc(strings.ReplaceAll(text, "\r", ""), func(found string) string {
		return found[:len(found)-1] + "\u2060" + found[len(found)-1:]
	})
}

// Visible drops the characters that a person would not see and a model would read.
func Visible(text string) string {
	return strings.Map(func(r rune) rune {
		joins := r == '\u200c' || r == '\u200d'
		if unicode.Is(unicode.Cf, r) && !joins || unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}
