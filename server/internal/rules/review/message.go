package review

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	ext "lanehand/protocol-ext"
)

const subjectLength = 72

// Message builds a commit message from the summaries of the work, or else from the paths that it changed.
func Message(summaries, paths []string) string {
	body := Committable(strings.Join(summaries, "\n\n"))
	first, rest, _ := strings.Cut(body, "\n")
	subject := strings.Trim(first, "#*:. \r")
	if sentence, _, more := strings.Cut(subject, ". "); more {
		subject, rest = sentence, body
	}
	if runes := []rune(subject); len(runes) > subjectLength {
		subject, rest = string(runes[:subjectLength]), body
		if space := strings.LastIndex(subject, " "); space > 0 {
			subject = subject[:space]
		}
	}
	switch {
	case subject != "":
	case len(paths) == 1:
		subject = "Update " + ext.PathText(paths[0])
	default:
		subject = fmt.Sprintf("Update %d files", len(paths))
		rest = ext.PathsText(paths, "\n")
	}
	return strings.TrimSpace(subject + "\n\n" + strings.TrimSpace(rest))
}

var fenced = regexp.MustCompile("(?s)```[^\n]*\n(.*)```")

// MessageIn returns the commit message in an agent's answer, which may have put it in a code block.
func MessageIn(answer string) string {
	if block := fenced.FindStringSubmatch(answer); block != nil {
		answer = block[1]
	}
	return Committable(answer)
}

// unprintable matches a terminal's escape sequences, and the control characters but for tab and line feed.
var unprintable = regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(\x07|\x1b\\)?|[\x00-\x08\x0b-\x1f\x7f-\x{9f}\x{202a}-\x{202e}\x{2066}-\x{2069}]`)

// Committable takes out of an agent's text what would steer the terminal of whoever reads the log.
func Committable(text string) string {
	return strings.TrimSpace(unprintable.ReplaceAllString(text, ""))
}

var replyMark = regexp.MustCompile(`(?m)^[-*\s]*\[(C\d+)\][*:\s]*`)

// Replies splits an agent's last message into its summary and its reply to each comment, by the comment's id.
func Replies(message string) (summary string, replies map[string]string) {
	replies = map[string]string{}
	marks := replyMark.FindAllStringSubmatchIndex(message, -1)
	for i := len(marks) - 1; i >= 0; i-- {
		mark := marks[i]
		replies[message[mark[2]:mark[3]]], message = strings.TrimSpace(message[mark[1]:]), message[:mark[0]]
	}
	return strings.TrimSpace(message), replies
}

var sentenceEnd = regexp.MustCompile(`[.!?]\s+|\n`)

// Without takes out of a summary the sentences that name any of the files, whose changes have been dropped.
func Without(summary string, dropped []string) string {
	if len(dropped) == 0 {
		return summary
	}
	var names []string
	for _, file := range dropped {
		names = append(names, regexp.QuoteMeta(strings.ToValidUTF8(path.Base(file), "")))
	}
	named := regexp.MustCompile(`(^|[^\pL\pN_.-])(` + strings.Join(names, "|") + `)($|[^\pL\pN_-])`)
	var kept strings.Builder
	start := 0
	for _, end := range append(sentenceEnd.FindAllStringIndex(summary, -1), []int{0, len(summary)}) {
		if sentence := summary[start:end[1]]; !named.MatchString(sentence) {
			kept.WriteString(sentence)
		}
		start = end[1]
	}
	return strings.TrimSpace(kept.String())
}
