package covertest

import "lanehand/coverage"

// Calls is a Reporter that keeps the results that it is given.
type Calls struct{ Results []coverage.Result }

func (*Calls) Listed(string, []coverage.Test)  {}
func (*Calls) Broken(string, coverage.Failure) {}
func (*Calls) Started(coverage.Test)           {}
func (*Calls) Shared(string, coverage.Trace)   {}

func (c *Calls) Finished(result coverage.Result, _ *coverage.Trace) {
	c.Results = append(c.Results, result)
}
