package attempt

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"
)

var errBroken = errors.New("broken")

// script is work in which each round has one outcome.
type script struct {
	outcomes []string
	// heard has the feedback of each turn.
	heard []string
}

func (s *script) outcome() string { return s.outcomes[len(s.heard)-1] }

func (s *script) Turn(feedback string) (bool, error) {
	s.heard = append(s.heard, feedback)
	if s.outcome() == "turn breaks" {
		return true, errBroken
	}
	return s.outcome() != "unchecked", nil
}

func (s *script) Check() (Finding, error) {
	switch s.outcome() {
	case "passes":
		return Finding{Problem: "none"}, nil
	case "check breaks":
		return Finding{}, errBroken
	default:
		return Finding{Feedback: fmt.Sprint("fix ", len(s.heard))}, nil
	}
}

func TestRunFeedsFailuresBackUntilItMustEnd(t *testing.T) {
	for _, c := range []struct {
		rounds   int
		outcomes []string
		want     *Finding
		err      error
	}{
		{2, []string{"passes"}, &Finding{Problem: "none"}, nil},
		{2, []string{"fails", "fails", "passes"}, &Finding{Problem: "none"}, nil},
		{2, []string{"fails", "fails", "fails"}, &Finding{Feedback: "fix 3"}, nil},
		{0, []string{"fails"}, &Finding{Feedback: "fix 1"}, nil},
		{2, []string{"fails", "unchecked"}, nil, nil},
		{2, []string{"fails", "turn breaks"}, nil, errBroken},
		{2, []string{"fails", "check breaks"}, nil, errBroken},
	} {
		work := &script{outcomes: c.outcomes}
		found, err := Run(work, c.rounds)
		if !errors.Is(err, c.err) || !reflect.DeepEqual(found, c.want) {
			t.Errorf("%q gave %+v, %v", c.outcomes, found, err)
		}
		if want := []string{"", "fix 1", "fix 2"}[:len(c.outcomes)]; !slices.Equal(work.heard, want) {
			t.Errorf("in %q, the agent heard %q", c.outcomes, work.heard)
		}
	}
}
