package cli

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/spf13/cobra"

	ext "lanehand/protocol-ext"
)

// withProgress is withAPI for a command that finishes, commits or undoes, which can take a while.
func (s *shell) withProgress(run apiBody) body {
	return func(cmd *cobra.Command, args []string) (err error) {
		steps := &stepMeter{}
		steps.api, err = s.observe(cmd.Context(), on(ext.StepProgressed, steps.hear))
		if err != nil {
			return err
		}
		return run(cmd.Context(), steps, args)
	}
}

// stepMeter is a client that shows the progress of steps during its calls. Between those, a prompt may have the line.
type stepMeter struct {
	meter
	api     ext.Client
	calling atomic.Bool
}

func (m *stepMeter) Call(ctx context.Context, method string, params, result any) error {
	m.calling.Store(true)
	defer m.clear()
	defer m.calling.Store(false)
	return m.api.Call(ctx, method, params, result)
}

func (m *stepMeter) hear(step ext.StepProgress) {
	switch {
	case !m.calling.Load():
	case step.Ended:
		m.clear()
	case step.Total > 0:
		m.show(fmt.Sprintf("%s: %s, %d of %d", step.Title, step.Doing, step.Done, step.Total))
	default:
		m.show(step.Title + ": " + step.Doing)
	}
}
