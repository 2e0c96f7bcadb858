// Package testrun puts the coverage engine behind the API: it turns settings into a workspace, lets one run at a
// time go on in a checkout, and publishes each run's progress.
package testrun

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"lanehand/coverage"
	"lanehand/coverage/all"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/userdir"
	"lanehand/server/lock"
	"lanehand/server/proc"
)

// Service serves the tests of one repository's checkouts.
type Service struct {
	repository git.Place
	engine     *coverage.Engine
	events     ext.Publisher
	spares     coverage.Spares

	// turns has a lock for each checkout, held while a run goes on there.
	turns lock.Set
	// builds has one too, held while a save is built. A run waits for that, and does not build it a second time.
	builds lock.Set
	// lull is where recordings go on.
	lull lull

	mu      sync.Mutex
	runs    map[string]context.CancelCauseFunc
	closed  bool
	running sync.WaitGroup
	// loops has the checkouts in which tests have been run lately, by root.
	loops map[string]*loop
	// debts are by root too, the oldest first.
	debts map[string][]*debt
}

// New returns the service. It reads nothing until it is asked.
func New(repository git.Place, events ext.Publisher) *Service {
	return &Service{
		repository: repository, events: events,
		engine: coverage.Open(filepath.Join(repository.StateDir(), "coverage"), all.Languages()...),
		runs:   map[string]context.CancelCauseFunc{},
		loops:  map[string]*loop{},
		debts:  map[string][]*debt{},
	}
}

// DropCaches deletes the recorded coverage and the runners' scratch files.
func (s *Service) DropCaches(env proc.Env) error {
	return errors.Join(os.RemoveAll(filepath.Join(s.repository.StateDir(), "coverage")), os.RemoveAll(s.scratch(env)))
}

func (s *Service) scratch(env proc.Env) string {
	return filepath.Join(userdir.Cache(env), "tests", fmt.Sprintf("%.8x", sha256.Sum256([]byte(s.repository.CommonDir))))
}

// List lists tests.
func (s *Service) List(ctx context.Context, space workspace.Workspace, selection ext.TestSelection) (ext.TestReport, error) {
	w, err := s.project(space)
	if err != nil {
		return ext.TestReport{}, err
	}
	listed, err := s.engine.List(ctx, w, specsIn(space, selection.Specs)...)
	if err != nil {
		return ext.TestReport{}, explain(err)
	}
	report := ext.TestReport{Root: w.Root, Notices: noticesOf(space, listed.Problems)}
	for _, state := range listed.Tests {
		test := listedTest(state)
		count(&report.Counts, test)
		if test.Stale || !selection.Stale {
			report.Tests = append(report.Tests, test)
		}
	}
	return report, nil
}

func (s *Service) project(space workspace.Workspace) (*coverage.Workspace, error) {
	testing := space.Settings.Testing
	if testing.Timeout < 0 {
		return nil, ext.Errorf(ext.Invalid, "timeout under [testing] is %d; give a number of seconds above 0", testing.Timeout)
	}
	w := &coverage.Workspace{
		Root: space.Settings.ProjectDir, Env: space.VisibleEnv().Without(ext.TokenVariable),
		Scratch: s.scratch(space.Env),
		Settings: coverage.Settings{
			Frameworks: testing.Frameworks, Exclude: testing.Exclude, Python: testing.Python, Node: testing.Node,
			Command: testing.Command, Timeout: time.Duration(min(testing.Timeout, maxTimeout)) * time.Second,
			Serial: !testing.SideBySide,
			Args:   testing.Args,
		},
	}
	if main, ok := strings.CutSuffix(s.repository.CommonDir, string(filepath.Separator)+".git"); ok && main != space.Root {
		w.Origin = filepath.Join(main, strings.TrimPrefix(w.Root, space.Root))
	}
	// Our own worktrees are many, and each runs its tests only a few times.
	if space.Origin == "" {
		w.Spares = &s.spares
	}
	if !space.Policy.IsUser() {
		// The recorders are unpacked there, and the user's own runs must not execute what a sandbox could write.
		w.Scratch += "-agents"
	}
	if err := os.MkdirAll(w.Scratch, 0o700); err != nil {
		return nil, fmt.Errorf("tests need a scratch folder; set XDG_CACHE_HOME to one that can be written: %w", err)
	}
	w.Wrap = func(c proc.Cmd) proc.Cmd {
		confined, err := space.Wrap(c, w.Scratch)
		if err != nil {
			// It has no Argv, so nothing can run it unconfined.
			return proc.Cmd{Refused: err}
		}
		return confined
	}
	return w, nil
}

// maxTimeout is a year in seconds, which a Duration holds.
const maxTimeout = 365 * 24 * 3600

// specsIn makes absolute the paths that start from the caller's folder. Others start from the root, or are names.
func specsIn(space workspace.Workspace, specs []string) []string {
	resolved := make([]string, len(specs))
	for i, spec := range specs {
		file, _, _ := strings.Cut(spec, "::")
		file, _ = coverage.SplitLine(strings.TrimSuffix(file, "..."))
		resolved[i] = spec
		if file == "" || filepath.IsAbs(file) || space.Dir == space.Settings.ProjectDir {
			continue
		}
		if _, err := os.Stat(filepath.Join(space.Dir, file)); err == nil && !strings.HasPrefix(spec, ".::") {
			resolved[i] = filepath.Join(space.Dir, file) + spec[len(file):]
		}
	}
	return resolved
}

func noticesOf(space workspace.Workspace, problems []string) []ext.Notice {
	notices := space.Settings.Notices()
	for _, problem := range problems {
		notices = append(notices, ext.Notice{Level: ext.LevelError, Text: problem})
	}
	return notices
}

func explain(err error) error {
	if errors.Is(err, coverage.ErrNoMatch) {
		return ext.Errorf(ext.NotFound, "%v", err)
	}
	return err
}
