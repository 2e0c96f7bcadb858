package js

import (
	"context"
	"path"
	"slices"

	"lanehand/coverage"
)

const (
	typeConfig = "tsconfig.json"
	tsc        = "typescript/bin/tsc"
)

func (language) Checks(w *coverage.Workspace, file string) bool {
	if !w.Settings.Allows(frameworks...) || !isSource(file) && path.Base(file) != typeConfig {
		return false
	}
	dir, found := w.Nearest(file, typeConfig)
	return found && installed(w, dir, tsc) != ""
}

// Check has the project's own tsc check the configuration nearest to each file, and those that it refers to.
func (language) Check(
	ctx context.Context, w *coverage.Workspace, changed []string, _ []coverage.Target,
) (bool, []coverage.Failure, error) {
	if !w.Has(nodeCommand(w)[0]) {
		return false, nil, nil
	}
	var configs []string
	for _, file := range changed {
		dir, _ := w.Nearest(file, typeConfig)
		if config := path.Join(dir, typeConfig); !slices.Contains(configs, config) {
			configs = append(configs, config)
		}
	}
	checked := false
	var faults []coverage.Failure
	for i := 0; i < len(configs); i++ {
		c := compiler{w: w, config: configs[i]}
		references, hasFiles := c.references(ctx)
		for _, config := range references {
			if !slices.Contains(configs, config) {
				configs = append(configs, config)
			}
		}
		if !hasFiles {
			continue
		}
		ran, found, err := c.check(ctx)
		if err != nil {
			return checked, faults, err
		}
		checked = checked || ran
		faults = append(faults, found...)
	}
	return checked, faults, nil
}
