package pull

import (
	"regexp"
	"strings"
)

// Templates are the places where a repository may keep the text that its pull requests start from.
var Templates = []string{
	".github/pull_request_template.md", ".github/PULL_REQUEST_TEMPLATE.md", ".gitea/pull_request_template.md", ".gitea/PULL_REQUEST_TEMPLATE.md",
	".forgejo/pull_request_template.md", ".forgejo/PULL_REQUEST_TEMPLATE.md",
	".gitlab/merge_request_templates/Default.md", ".gitlab/merge_request_templates/default.md",
	"pull_request_template.md", "PULL_REQUEST_TEMPLATE.md", "docs/pull_request_template.md", "docs/PULL_REQUEST_TEMPLATE.md",
}

// Fill writes our two parts into a template, or into the text that a pull request has now. It changes nothing else of that.
func Fill(text, summary, tests string) string {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
	// Gitea's templates may begin with settings of their own.
	text = regexp.MustCompile(`(?s)\A---\n.*?\n---\n`).ReplaceAllString(text, "")
	testsPart, summaryPart := part("tests", tests), part("summary", summary)
	filled, placed := place(text, "tests", `test|verif`, testsPart)
	if !placed {
		filled = strings.TrimSpace(text) + "\n\n## Tests\n\n" + testsPart
	}
	if text, placed = place(filled, "summary", `summary|description|what|change|overview`, summaryPart); !placed {
		text = summaryPart + "\n\n" + strings.TrimSpace(filled)
	}
	return strings.TrimSpace(text)
}

func marks(name string) (start, end string) {
	return "<!-- lanehand:" + name + " -->", "<!-- /lanehand:" + name + " -->"
}

func part(name, text string) string {
	start, end := marks(name)
	return start + "\n\n" + text + "\n\n" + end
}

// place puts a part where it was, or else under the first heading that has one of some words and no part yet.
func place(text, name, words, part string) (string, bool) {
	start, end := marks(name)
	if before, rest, begun := strings.Cut(text, start); begun {
		if _, after, ended := strings.Cut(rest, end); ended {
			return before + part + after, true
		}
	}
	for _, at := range regexp.MustCompile(`(?im)^#{1,6} .*\b(`+words+`).*$`).FindAllStringIndex(text, -1) {
		before, after := text[:at[1]], text[at[1]:]
		if !strings.HasPrefix(after, "\n\n<!-- lanehand:") {
			return before + "\n\n" + part + "\n" + after, true
		}
	}
	return text, false
}
