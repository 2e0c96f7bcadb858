package review

import (
	"fmt"
	"strings"
	"testing"
)

func TestPreviewPlacesAFragment(t *testing.T) {
	var file strings.Builder
	for line := 1; line <= 200; line++ {
		fmt.Fprintf(&file, "line %d.\n", line)
	}
	plain, edited := file.String(), strings.Replace(file.String(), "line 16.", "line 16. More", 1)
	atSixteen := "@@ -13,7 +13,7 @@\n line 13.\n line 14.\n line 15.\n-line 16.\n+line 16. More\n line 17.\n line 18.\n line 19.\n"
	for name, c := range map[string]struct{ file, old, replacement, want string }{
		"pending":       {plain, "line 16.", "line 16. More", atSixteen},
		"made":          {edited, "line 16.", "line 16. More", atSixteen},
		"CRLF":          {strings.ReplaceAll(plain, "\n", "\r\n"), "line 16.\n", "line 16. More\n", atSixteen},
		"overwriting":   {plain, "", edited, atSixteen},
		"new":           {"", "", "a\n", "@@ -0,0 +1 @@\n+a\n"},
		"new and made":  {"a\n", "", "a\n", "@@ -0,0 +1 @@\n+a\n"},
		"in two places": {"a\nb\na\n", "a", "c", "-a\n+c\n"},
	} {
		if got := Preview(c.file, c.old, c.replacement).Patch; got != c.want {
			t.Errorf("%s gave\n%s", name, got)
		}
	}
	if long := Preview(plain, "line 16.\n", strings.Repeat("new\n", 120)); long.Added != 120 || long.Removed != 1 {
		t.Errorf("a long edit counts as +%d -%d", long.Added, long.Removed)
	}
}
