package review

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	ext "lanehand/protocol-ext"
)

func FuzzVerdictsAndTheCodec(f *testing.F) {
	f.Add("a\nb\nc\n", "a\nB\nc", "x\na\nB\nc", uint8(1))
	f.Add("\ufeff\r\n", "\x00", "", uint8(6))
	f.Fuzz(func(t *testing.T, base, head, theirs string, rejects uint8) {
		ids := &Counter{Round: 1}
		file := Track(regular(base)).Edit(Agent, regular(head), ids)
		if got := judge(file, ext.VerdictRejected, file.Marks()...).Current(); got != regular(base) || file.Proposed() != regular(head) {
			t.Fatalf("rejecting all gives %q, and accepting all %q", got, file.Proposed())
		}
		for i, mark := range file.Marks() {
			if rejects>>(i%8)&1 == 1 {
				file = judge(file, ext.VerdictRejected, mark)
			}
		}
		file = file.Edit(Other, regular(theirs), ids)
		data, sides, err := file.Encode()
		again, unreadable := Decode(data, sides, file.Verdicts())
		if err != nil || unreadable != nil || fmt.Sprint(again.Show(), again.Base()) != fmt.Sprint(file.Show(), file.Base()) {
			t.Fatalf("stored as %+v, and read as %+v (%v, %v)", file.Show(), again.Show(), err, unreadable)
		}
		// Without the cache of what is on disk, which a verdict drops.
		if got := again.Judge(nil).render((*span).current); got != regular(theirs) {
			t.Fatalf("the review takes the file to hold %q", got)
		}
	})
}

// The patches of all hunks, applied by their lines alone, must give what the agent wrote.
func FuzzPatchesApply(f *testing.F) {
	f.Add("a\nb\nc\nd\n", "b\nC\nd\ne")
	f.Add("", "-- x\n@@ -1 +1 @@\n")
	f.Fuzz(func(t *testing.T, base, head string) {
		if both := base + "\n" + head; !utf8.ValidString(both) || strings.ContainsAny(both, "\x00\r\ufeff") {
			return
		}
		old, at := strings.SplitAfter(base, "\n"), 0
		var built strings.Builder
		for _, hunk := range Track(regular(base)).Edit(Agent, regular(head), &Counter{}).Show().Hunks {
			start := hunk.Base.Start - 1
			built.WriteString(strings.Join(old[at:start], ""))
			var removed string
			for _, line := range patchLine.FindAllStringSubmatch(hunk.Patch, -1) {
				if line[3] == "" {
					line[2] += "\n"
				}
				if line[1] == "+" {
					built.WriteString(line[2])
				} else {
					removed += line[2]
				}
			}
			if at = start + hunk.Base.Count; removed != strings.Join(old[start:at], "") {
				t.Fatalf("%+v removes other lines than it names", hunk)
			}
		}
		if got := built.String() + strings.Join(old[at:], ""); got != head {
			t.Fatalf("the patches give %q", got)
		}
	})
}

var patchLine = regexp.MustCompile(`(?m)^([-+])(.*)\n(\\ No newline.*\n)?`)

func FuzzMerge(f *testing.F) {
	f.Add("a\nb\nc\n", "A\nb\nc\n", "a\nb\nC")
	f.Fuzz(func(t *testing.T, base, ours, theirs string) {
		one, clean := Merge(regular(base), regular(ours), regular(theirs))
		other, cleanToo := Merge(regular(base), regular(theirs), regular(ours))
		if clean != cleanToo || clean && one != other {
			t.Fatalf("the order matters: %q (%v) and %q (%v)", one, clean, other, cleanToo)
		}
		for _, line := range strings.Split(ours+"\n"+theirs, "\n") {
			if clean && !strings.Contains(base, line) && !strings.Contains(one.Data, line) {
				t.Fatalf("%q lacks the new line %q", one, line)
			}
		}
	})
}

func FuzzMessage(f *testing.F) {
	f.Add("# Fixed it. And more.\n\n[C1] Done.")
	f.Add("```\nSubject\n```")
	f.Add("\x00")
	f.Fuzz(func(t *testing.T, answer string) {
		summary, _ := Replies(answer)
		for _, message := range []string{Message([]string{summary}, []string{"a.txt"}), Message([]string{MessageIn(answer)}, nil)} {
			subject, body, _ := strings.Cut(message, "\n")
			if strings.TrimSpace(subject) == "" || utf8.RuneCountInString(subject) > subjectLength || body != "" && body[0] != '\n' {
				t.Fatalf("%q is no commit message", message)
			}
			if strings.Contains(message, "\x00") {
				t.Fatalf("git refuses %q", message)
			}
		}
	})
}
