package generated

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	link    = regexp.MustCompile(`\]\(([^:()#\s]*)(?:#([^()\s]+))?\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)`)
	code    = regexp.MustCompile("(?s)```.*?```")
	dropped = regexp.MustCompile(`[^\w\- ]`)
)

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	var pages []string
	for _, pattern := range []string{"../../*.md", "../../docs/*.md", "../../docs/*/*.md"} {
		found, _ := filepath.Glob(pattern)
		pages = append(pages, found...)
	}
	if len(pages) == 0 {
		t.Fatal("there is no manual")
	}
	for _, page := range pages {
		for _, found := range link.FindAllStringSubmatch(code.ReplaceAllString(Read(t, page), ""), -1) {
			target := page
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(page), found[1])
			}
			if _, err := os.Stat(target); err != nil || found[2] != "" && !slices.Contains(anchorsOf(Read(t, target)), found[2]) {
				t.Errorf("%s: %s leads nowhere", page, found[0])
			}
		}
	}
}

func anchorsOf(page string) (anchors []string) {
	for _, found := range heading.FindAllStringSubmatch(page, -1) {
		anchors = append(anchors, strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-"))
	}
	return anchors
}
