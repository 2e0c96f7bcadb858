package review

import (
	"fmt"
	"path"
	"regexp"
	"strings"
)

const subjectLength = 72

// Message builds a commit message from the summaries of the work, or else from the paths that it changed.
func Message(summaries, paths []string) string {
	body := committable(strings.Join(summaries, "\n\n"))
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
		subject = "Update " + paths[0]
	default:
		subject = fmt.Sprintf("Update %d files", len(paths))
		rest = strings.Join(paths, "\n")
	}
	return strings.TrimSpace(subject + "\n\n" + strings.TrimSpace(rest))
}

var fenced = regexp.MustCompile("(?s)```[^\n]*\n(.*)```")

// MessageIn returns the commit message in an agent's answer, which may have put it in a code block.
func MessageIn(answer string) string {
	if block := fenced.FindStringSubmatch(answer); block != nil {
		answer = block[1]
	}
	return committable(answer)
}

// committable drops the one character that git refuses in a message.
func committable(text string) string { return strings.TrimSpace(strings.ReplaceAll(text, "\x00", "")) }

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
