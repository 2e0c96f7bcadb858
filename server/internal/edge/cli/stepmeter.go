package cli

import (
	"context"
	"fmt"
	"sync"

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
	api ext.Client
	// mu guards meter, which is nil between calls.
	mu    sync.Mutex
	meter *meter
}

func (m *stepMeter) Call(ctx context.Context, method string, params, result any) error {
	m.use(&meter{})
	defer m.use(nil)
	return m.api.Call(ctx, method, params, result)
}

func (m *stepMeter) use(next *meter) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.meter != nil {
		m.meter.clear()
	}
	m.meter = next
}

func (m *stepMeter) hear(step ext.StepProgress) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.meter == nil:
	case step.Ended:
		m.meter.clear()
	case step.Total > 0:
		m.meter.show(fmt.Sprintf("%s: %s, %d of %d", step.Title, step.Doing, step.Done, step.Total))
	default:
		m.meter.show(step.Title + ": " + step.Doing)
	}
}
