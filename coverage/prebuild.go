package coverage

import "context"

// Prebuilder is a Language that can do a run's building ahead of it.
type Prebuilder interface {
	// Prebuild runs none of the project's code. What fails is for the run to report.
	Prebuild(ctx context.Context, w *Workspace, p Project, targets []Target)
}

// Prebuild gets a run of the stale tests ready, after an edit.
func (e *Engine) Prebuild(ctx context.Context, w *Workspace) error {
	plans, err := e.nextBuilds(ctx, w)
	for _, pl := range plans {
		pl.project.language.(Prebuilder).Prebuild(ctx, w, pl.project.Project, pl.targets)
	}
	return err
}

// nextBuilds plans a run of the stale tests in the projects that have something to build.
func (e *Engine) nextBuilds(ctx context.Context, w *Workspace) ([]*plan, error) {
	q, err := e.begin(ctx, w)
	if err != nil {
		return nil, err
	}
	defer q.end()
	return q.planBuilds()
}

func (q *query) planBuilds() ([]*plan, error) {
	detected, err := q.detect()
	if err != nil {
		return nil, err
	}
	var plans []*plan
	for _, p := range detected.projects {
		if _, builds := p.language.(Prebuilder); !builds {
			continue
		}
		pl, err := q.planProject(p, Selection{Stale: true}, nil, nil)
		if err != nil {
			return nil, err
		}
		if len(pl.targets) > 0 {
			plans = append(plans, pl)
		}
	}
	return plans, nil
}
