package review

import (
	"testing"

	"pgregory.net/rapid"

	ext "lanehand/protocol-ext"
)

func TestTakingBackAnAcceptedHunkLeavesTheOthers(t *testing.T) {
	ids := &Counter{Round: 1}
	f := Track(regular("1\n2\n3\n4\n5\n")).Edit(Agent, regular("a\n2\nb\n4\nc\n"), ids)
	f = judge(f, ext.VerdictAccepted, f.Marks()[:2]...)
	before := f.Marks()
	next := f.TakeBack(regular("1\n2\nb\n4\nc\n"), ids)
	if marks := next.Marks(); len(marks) != 2 || marks[0] != before[1] || marks[1] != before[2] {
		t.Fatalf("of %+v, %+v are left", before, marks)
	}
	if got := judge(next, ext.VerdictRejected, next.Marks()...).Current(); got != f.Base() {
		t.Errorf("rejecting the rest gave %q", got)
	}
	if f.Marks()[0] != before[0] {
		t.Error("the original has changed")
	}
}

func TestNoRejectionBringsBackWhatWasTakenBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base, ids := contents.Draw(t, "base"), &Counter{Round: 1}
		f := Track(base).Edit(Agent, contents.Draw(t, "head"), ids)
		f = judge(f, ext.VerdictAccepted, f.Marks()...)
		now := rapid.OneOf(rapid.Just(base), contents).Draw(t, "now")
		f = f.TakeBack(now, ids)
		if f.Current() != now || f.Base() != base {
			t.Fatalf("got %q on %q", f.Current(), f.Base())
		}
		if got := judge(f, ext.VerdictRejected, f.Marks()...).Current(); got != base {
			t.Fatalf("rejecting all gave %q", got)
		}
	})
}
