package python

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"lanehand/coverage"
)

func (l language) Checks(w *coverage.Workspace, file string) bool {
	// A sample for some tool may be broken on purpose.
	sample := slices.Contains(strings.Split(file, "/"), "testdata")
	return w.Settings.Allows(pytest, unittest) && l.IsSource(file) && !sample && coverage.Exists(w.Abs(file))
}

// Check has each project's interpreter compile its changed files, since only it knows which syntax is valid there.
func (language) Check(
	ctx context.Context, w *coverage.Workspace, changed []string, _ []coverage.Target,
) (bool, []coverage.Failure, error) {
	folder, err := w.Unpack(scripts)
	if err != nil {
		return false, nil, err
	}
	projects := map[string][]string{}
	for _, file := range changed {
		dir, _ := w.Nearest(file, projectMarkers...)
		projects[dir] = append(projects[dir], w.Abs(file))
	}
	checked := false
	var faults []coverage.Failure
	for _, dir := range slices.Sorted(maps.Keys(projects)) {
		argv, err := Interpreter(ctx, w, dir)
		if err != nil {
			continue
		}
		// Strings always encode.
		request, _ := json.Marshal(projects[dir])
		command := w.Command(dir, append(argv, "-I", "-S", "-B", filepath.Join(folder, "check.py"))...)
		command.Stdin = bytes.NewReader(request)
		var found []coverage.Failure
		// An interpreter that does not work says nothing of the change.
		if decodeOutput(ctx, command, &found) == nil {
			checked = true
			faults = append(faults, found...)
		}
	}
	return checked, faults, nil
}
