package anchor

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestALineIsFoundAfterEditsAroundAndToIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		// Every function ends alike, so the text of one line does not say where it is.
		var lines []string
		for i := range 8 {
			lines = append(lines, fmt.Sprintf("func f%d() error {", i), fmt.Sprintf("\terr := step%d()", i), "\treturn err", "}", "")
		}
		line := 5*random.IntN(8) + 1 + random.IntN(3)
		around := Around(strings.Join(lines, "\r\n"), line)
		if (line-1)%5 < 2 && random.IntN(2) == 0 {
			lines[line-1] = strings.Replace(lines[line-1], "()", "(ctx)", 1)
		}
		added := random.IntN(30)
		lines = slices.Insert(lines, random.IntN(line-(line-1)%5), slices.Repeat([]string{"// new"}, added)...)
		text := strings.Join(lines, "\n")
		if got := Find(text, around, line); got != line+added {
			t.Fatalf("line %d was found at %d, not at %d, in:\n%s", line, got, line+added, text)
		}
	}
}

func TestALineWithNothingLeftOfItStaysInTheFile(t *testing.T) {
	if got := Find("a\nb\n", Around("one\ntwo\nthree\n", 3), 3); got != 2 {
		t.Errorf("it was found at %d", got)
	}
}
