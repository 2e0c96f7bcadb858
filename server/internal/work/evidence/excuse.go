package evidence

import (
	"context"
	"path"
	"slices"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/workspace"
)

// withoutOld leaves out the failures that are not the change's doing. If the base cannot be tested, none is left out.
func (t *trial) withoutOld(ctx context.Context, space workspace.Workspace, failed []ext.Test) (own []ext.Test, err error) {
	before, _ := t.failingAt(ctx, t.Base, failed)
	var old []ext.Test
	for _, test := range failed {
		// One that runs now, and could not before, has never been seen to fail without the change.
		runsAtLast := before[test.File] && t.ran[test.File].Status != ext.TestFailed
		if before[test.ID] && !runsAtLast {
			old = append(old, test)
		} else {
			own = append(own, test)
		}
	}
	dependent := t.needingOthers(ctx, old)
	if len(dependent) > 0 {
		independent := func(test ext.Test) bool { return !dependent[test.ID] }
		ran, err := t.runTests(ctx, space, companyOf(slices.DeleteFunc(slices.Clone(old), independent)))
		if err != nil {
			return nil, err
		}
		for _, test := range ran.Tests {
			if dependent[test.ID] {
				t.ran[test.ID] = test
			}
		}
	}
	for _, test := range old {
		switch outcome := t.ran[test.ID]; {
		case test.Empty:
		case !dependent[test.ID]:
			t.result.Before = append(t.result.Before, test.ID)
		case outcome.Status == ext.TestFailed:
			own = append(own, outcome)
		}
	}
	return own, nil
}

// needingOthers is given tests that fail on the base when they run alone. It finds those that pass there in company.
func (t *trial) needingOthers(ctx context.Context, alone []ext.Test) map[string]bool {
	doubtful := slices.DeleteFunc(slices.Clone(alone), func(test ext.Test) bool {
		_, known := t.broken.Load(test.ID)
		return known || test.Name == "" || isSuite(test)
	})
	dependent := map[string]bool{}
	if len(doubtful) == 0 {
		return dependent
	}
	outcomes := map[string]ext.TestStatus{}
	_ = t.at(ctx, baseTree, t.Base, func(base Subject) error {
		ran, err := t.runTests(ctx, base.Space, companyOf(doubtful))
		for _, test := range ran.Tests {
			outcomes[test.ID] = test.Status
		}
		return err
	})
	for _, test := range doubtful {
		switch outcomes[test.ID] {
		case ext.TestFailed:
			t.broken.Store(test.ID, true)
		case ext.TestPassed:
			dependent[test.ID] = true
		}
	}
	return dependent
}

// companyOf names all that shares a process with some tests in a full run. In Python that is every test.
func companyOf(tests []ext.Test) (specs []string) {
	for _, test := range tests {
		switch test.Framework {
		case "pytest", "unittest", "django":
			return nil
		case "go":
			specs = append(specs, path.Dir(test.File))
		default:
			specs = append(specs, wholeFile(test))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(specs)))
}
