package review

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	ext "lanehand/protocol-ext"
)

// contents draws any bytes, from so few pieces that versions have lines in common.
var contents = rapid.Custom(func(t *rapid.T) Content {
	mode := rapid.SampledFrom([]Mode{Regular, Regular, Regular, Regular, Regular, Regular, Executable, Link, Absent}).Draw(t, "mode")
	if mode == Absent {
		return Content{}
	}
	pieces := rapid.SampledFrom([]string{"a\n", "b\n", "c\n", "a\r\n", "\n", "\r", "\xe9", BOM, "-- x\n", "++ y\n", "@@ -1 +1 @@\n", "z"})
	data := strings.Join(rapid.SliceOfN(pieces, 0, 14).Draw(t, "pieces"), "")
	if rapid.IntRange(0, 9).Draw(t, "raw") == 9 {
		data += string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))
	}
	return Content{mode, data}
})

func judge(f File, verdict ext.Verdict, marks ...Mark) File {
	verdicts := map[int]ext.Verdict{}
	for _, mark := range marks {
		verdicts[mark.ID] = verdict
	}
	return f.Judge(verdicts)
}

func regular(data string) Content { return Content{Regular, data} }

func TestAcceptingAllGivesHeadAndRejectingAllGivesBase(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base, ids := contents.Draw(t, "base"), &Counter{}
		f, head := Track(base), base
		for range rapid.IntRange(1, 3).Draw(t, "rounds") {
			ids.Round++
			head = contents.Draw(t, "head")
			f = f.Edit(Agent, head, ids)
		}
		rejected := judge(f, ext.VerdictRejected, f.Marks()...)
		if got := rejected.Current(); got != base {
			t.Fatalf("rejecting all gave %q", got)
		}
		if got := judge(rejected, ext.VerdictAccepted, f.Marks()...).Current(); got != head {
			t.Fatalf("accepting all gave %q", got)
		}
	})
}

func TestOrderOfVerdictsDoesNotMatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ids := &Counter{}
		start := Track(contents.Draw(t, "base")).Edit(Agent, contents.Draw(t, "head"), ids)
		verdicts := map[int]ext.Verdict{}
		for _, mark := range start.Marks() {
			verdicts[mark.ID] = rapid.SampledFrom([]ext.Verdict{ext.VerdictAccepted, ext.VerdictRejected}).Draw(t, "verdict")
		}
		inOrder := func(marks []Mark) Content {
			f := start
			for _, mark := range marks {
				f = reload(t, judge(f, verdicts[mark.ID], mark))
				f = f.Edit(Other, f.Current(), ids)
			}
			return f.Current()
		}
		if a, b := inOrder(start.Marks()), inOrder(rapid.Permutation(start.Marks()).Draw(t, "order")); a != b {
			t.Fatalf("%q, but in another order %q", a, b)
		}
	})
}

func reload(t *rapid.T, f File) File {
	data, sides, err := f.Encode()
	if err == nil {
		f, err = Decode(data, sides, f.Verdicts())
	}
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestAnyHistoryFollowsTheDisk(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, ids := Track(contents.Draw(t, "base")), &Counter{}
		for range rapid.IntRange(1, 8).Draw(t, "steps") {
			by, now := Author(rapid.IntRange(0, 2).Draw(t, "author")), contents.Draw(t, "now")
			before, frozen := f, fmt.Sprint(f)
			if f = f.Edit(by, now, ids); f.Current() != now {
				t.Fatalf("the review has %q", f.Current())
			}
			if fmt.Sprint(before) != frozen {
				t.Fatal("the edit changed the earlier version")
			}
			seen := map[string]bool{}
			for _, hunk := range f.Show().Hunks {
				if seen[hunk.ID] {
					t.Fatalf("two hunks are %s", hunk.ID)
				}
				seen[hunk.ID] = true
			}
			for _, mark := range f.Marks() {
				f = judge(f, rapid.SampledFrom([]ext.Verdict{mark.Verdict, ext.VerdictAccepted, ext.VerdictRejected}).Draw(t, "verdict"), mark)
			}
			f = reload(t, f)
		}
	})
}

func TestAcceptedRoundSurvivesRejectingTheNextButNotAll(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ids, first := &Counter{Round: 1}, contents.Draw(t, "first")
		f := Track(contents.Draw(t, "base")).Edit(Agent, first, ids)
		ids.Round++
		f = judge(f, ext.VerdictAccepted, f.Marks()...).Edit(Agent, contents.Draw(t, "second"), ids)
		pending := slices.DeleteFunc(f.Marks(), func(m Mark) bool { return m.Verdict == ext.VerdictAccepted })
		if got := judge(f, ext.VerdictRejected, pending...).Current(); got != first {
			t.Fatalf("got %q", got)
		}
		all := map[int]ext.Verdict{}
		for _, mark := range All(f.Marks(), ext.VerdictRejected) {
			all[mark.ID] = ext.VerdictRejected
		}
		if got := f.Judge(all).BackToBase(all).Current(); got != f.Base() {
			t.Fatalf("rejecting all left %q", got)
		}
		if got := f.Before(2); got != first {
			t.Fatalf("the last round is %q", got)
		}
	})
}

// Every line names its author, so the outcome can be checked without the review's own bookkeeping.
func TestInterleavedEditsOfTheUserSurvive(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		serial := 0
		write := func(who string) (lines []string) {
			for range rapid.IntRange(0, 3).Draw(t, "lines") {
				serial++
				noise := strings.NewReplacer("\n", "", "\x00", "").Replace(string(rapid.SliceOfN(rapid.Byte(), 0, 3).Draw(t, "noise")))
				lines = append(lines, fmt.Sprint(who, serial, noise, "\n"))
			}
			return lines
		}
		f, ids := Track(regular(strings.Join(slices.Concat(write("base"), write("base"), write("base")), ""))), &Counter{}
		if serial == 0 {
			f = Track(Content{})
		}
		usersLines := map[string]bool{}
		for range rapid.IntRange(1, 8).Draw(t, "steps") {
			lines := slices.Collect(strings.Lines(f.Current().Data))
			start := rapid.IntRange(0, len(lines)).Draw(t, "start")
			end := rapid.IntRange(start, min(start+2, len(lines))).Draw(t, "end")
			by, added := Agent, write("agent")
			if rapid.Bool().Draw(t, "user") {
				by, added = Other, write("user")
				for _, line := range lines[start:end] {
					delete(usersLines, line)
				}
				for _, line := range added {
					usersLines[line] = true
				}
			}
			f = f.Edit(by, regular(strings.Join(slices.Replace(lines, start, end, added...), "")), ids)
		}
		result, clean := f.Without()
		for line := range usersLines {
			// A line that the agent removed comes back, unless its hunk has become a conflict since.
			due := strings.Contains(f.Current().Data, line) || clean && !f.HoldsOthersLines()
			if due && !strings.Contains(result.Data, line) {
				t.Fatalf("%q is lost from %q", line, result.Data)
			}
		}
		if clean && !f.HoldsOthersLines() && strings.Contains(result.Data, "agent") {
			t.Fatalf("the agent's lines are left in %q", result.Data)
		}
		for _, s := range f.spans {
			if s.isHunk() && !s.Conflict && !s.Shared && !s.indivisible() && strings.Contains(join(s.Head).Data, "user") {
				t.Fatalf("the user's lines are shown as the agent's: %q", s.Head)
			}
		}
	})
}

func TestMergeKeepsEditsToDifferentLines(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var base, a, b, want string
		for i := range rapid.IntRange(1, 12).Draw(t, "lines") {
			line, edited := fmt.Sprintln(i), rapid.SampledFrom([]string{"", fmt.Sprintln("new", i)}).Draw(t, "edit")
			sides := [][3]string{{line, line, line}, {edited, line, edited}, {line, edited, edited}}[rapid.IntRange(0, 2).Draw(t, "who")]
			base, a, b, want = base+line, a+sides[0], b+sides[1], want+sides[2]
		}
		if got, clean := Merge(regular(base), regular(a), regular(b)); !clean || got != regular(want) {
			t.Fatalf("got %q, clean %v; want %q", got, clean, want)
		}
	})
}

func TestMergeReportsOverlaps(t *testing.T) {
	for _, c := range [][2]string{{"a\nX\nc\n", "a\nY\nc\n"}, {"a\nX\nb\nc\n", "a\nY\nb\nc\n"}, {"a\nb\nX\nc\n", "a\n"}} {
		if got, clean := Merge(regular("a\nb\nc\n"), regular(c[0]), regular(c[1])); clean || got.Data != c[0] {
			t.Errorf("%q gave %q, clean %v", c, got, clean)
		}
	}
}

func TestHunksLeaveWithAStashAndReturnWithItsPop(t *testing.T) {
	ids, base, head := &Counter{}, regular("a\nb\nc\n"), regular("A\nb\nC\n")
	f := Track(base).Edit(Agent, head, ids)
	stashed := f.Edit(Other, base, ids)
	if stashed.Live() {
		t.Error("stashed hunks still wait for review")
	}
	if popped := stashed.Judge(nil).Edit(Other, head, ids); !slices.Equal(popped.Marks(), f.Marks()) {
		t.Errorf("got %v, want %v", popped.Marks(), f.Marks())
	}
}

func TestGlimpseOfAHalfWrittenFileLeavesNoTrace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ids, now := &Counter{}, contents.Draw(t, "now")
		f := Track(contents.Draw(t, "base")).Edit(Agent, contents.Draw(t, "head"), ids)
		direct, glimpsed := f.Edit(Other, now, ids), f.Edit(Other, contents.Draw(t, "glimpse"), ids).Edit(Other, now, ids)
		if direct.Base() != glimpsed.Base() || direct.Verdicts() != glimpsed.Verdicts() {
			t.Fatalf("the base is %q, but after the glimpse %q", direct.Base(), glimpsed.Base())
		}
	})
}

func TestConflictEndsWhenTheOtherEditIsTakenBack(t *testing.T) {
	ids, head := &Counter{}, regular("a\nB1\nB2\nc\n")
	f := Track(regular("a\nb\nc\n")).Edit(Agent, head, ids).Edit(Other, regular("a\nB1\nmine\nc\n"), ids)
	if marks := f.Marks(); len(marks) != 1 || !marks[0].Conflict {
		t.Fatalf("got %v, want one conflict", marks)
	}
	if got, clean := f.Judge(nil).Edit(Other, head, ids).Without(); !clean || got.Data != "a\nb\nc\n" {
		t.Errorf("got %q, clean %v", got, clean)
	}
}

func TestNotesNameWhatADiffHides(t *testing.T) {
	for want, to := range map[string]Content{
		"line ends: LF to CRLF":             regular("é\r\n"),
		"encoding: UTF-8 to not UTF-8":      regular("\xe9\n"),
		"encoding: UTF-8 to UTF-8 with BOM": regular(BOM + "é\n"),
		"encoding: UTF-8 to UTF-16":         regular("\xff\xfe\xe9\x00\n\x00"),
		"mode: now executable (100755)":     {Executable, "é\n"},
	} {
		if got := Track(regular("é\n")).Edit(Agent, to, &Counter{}).Show().Notes; !slices.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRejectingAllKeepsTheReviewersLinesThatTheAgentRewrote(t *testing.T) {
	ids := &Counter{Round: 1}
	f := Track(regular("a\n")).Edit(Agent, regular("b\n"), ids).Edit(Reviewer, regular("mine\n"), ids).Edit(Agent, regular("c\n"), ids)
	all := map[int]ext.Verdict{f.Marks()[0].ID: ext.VerdictRejected}
	if got := f.Judge(all).BackToBase(all).Current(); got != regular("mine\n") {
		t.Errorf("got %q", got)
	}
}

func TestReachedKeepsJustTheEditsThatBothMade(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var from, ours, to, want strings.Builder
		// Unchanged lines part the edits, of which each is ours, theirs or both's.
		for i, by := range rapid.SliceOfN(rapid.SampledFrom([]string{"ours", "theirs", "both"}), 1, 8).Draw(t, "edits") {
			for text, edited := range map[*strings.Builder]bool{&from: false, &ours: by != "theirs", &to: by != "ours", &want: by == "both"} {
				fmt.Fprintf(text, "line %d, edited: %t\nbetween %[1]d\n", i, edited)
			}
		}
		if got, sure := Reached(regular(from.String()), regular(ours.String()), regular(to.String())); !sure || got.Data != want.String() {
			t.Fatalf("got %q, %t", got.Data, sure)
		}
	})
}
