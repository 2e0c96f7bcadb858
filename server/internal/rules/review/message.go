package review

import (
	"fmt"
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
