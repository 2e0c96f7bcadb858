//go:build e2e && linux

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"lanehand/server/e2e/harness"
	"lanehand/server/generated"
)

const tutorialScript = `
on +Discount takes
	say Describe discounts in the README
on +func Discount
	say Add a percentage discount
on commit message
	say Fix the misspelled field in Total
on Quantty
	edit cart.go item.Quantty item.Quantity
	edit cart.go "return 495" "return 695"
	say I corrected the field's name, and raised the shipping fee.
on Describe discounts
	write README.md "Discount takes a percentage off a total.\n"
	mcp task_report {"summary": "Described discounts in the README."}
on Add a percentage discount
	write discount.go "package shop\n\nfunc Discount(total, percent int) int { return total - total*percent/100 }\n"
	write discount_test.go "package shop\n\nimport \"testing\"\n\nfunc TestDiscount(t *testing.T) {\n\tif Discount(200, 10) != 180 {\n\t\tt.Fail()\n\t}\n}\n"
	mcp task_report {"summary": "Added Discount, with a test."}
`

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n.*?```\n")
	// progress shows only on a slow machine.
	progress = regexp.MustCompile(`(?m)^Committing .*\n`)
	// varying is a commit's name, or the number of a revision.
	varying = regexp.MustCompile(`\b[0-9a-f]{7}\b|revision \d+`)
)

// TestE2ETheTutorialIsTrue rewrites the page's output when it is run with -update.
func TestE2ETheTutorialIsTrue(t *testing.T) {
	t.Parallel()
	files := map[string]string{}
	sources, _ := filepath.Glob("../demo/project/*.txt")
	for _, source := range sources {
		text, err := os.ReadFile(source)
		harness.Must(t, err)
		files[strings.TrimSuffix(filepath.Base(source), ".txt")] = string(text)
	}
	p := harness.NewProject(t, tutorialScript, files)
	forge := startGitea(p).repository(p, "shop")
	p.Run("git", "remote", "add", "origin", forge.remote())
	p.Run("git", "push", "-qf", "origin", "main")

	const path = "../../docs/tutorial.md"
	page := consoleBlock.ReplaceAllStringFunc(generated.Read(t, path), func(block string) string {
		now := "```console\n"
		for line := range strings.Lines(block) {
			if command, typed := strings.CutPrefix(line, "$ "); typed {
				now += line + progress.ReplaceAllString(p.Run("sh", "-c", "exec 2>&1\n"+command), "")
			}
		}
		now = strings.ReplaceAll(now, forge.address, "git.example.com") + "```\n"
		if varying.ReplaceAllString(now, "") == varying.ReplaceAllString(block, "") {
			return block
		}
		t.Logf("it prints:\n%s", now)
		return now
	})
	generated.Check(t, path, page)
}
