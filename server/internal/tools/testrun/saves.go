package testrun

import (
	"context"
	"crypto/rand"
	"maps"
	"path/filepath"
	"time"

	"lanehand/coverage"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/workspace"
)

// Await waits for a save.
func (s *Service) Await(ctx context.Context, space workspace.Workspace, last ext.TestMark) (next ext.TestMark, err error) {
	w, err := s.project(space)
	if err == nil {
		next.Mark, err = s.engine.Await(ctx, w, last.Mark)
	}
	return next, err
}

// loop is a checkout in which someone goes between editing and testing.
type loop struct {
	w   *coverage.Workspace
	ran time.Time
	// build is the id of the latest build ahead of a run.
	build string
}

// loopLasts is how long after a run a save still starts a build.
const loopLasts = 30 * time.Minute

func (s *Service) noteRun(w *coverage.Workspace) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if w.Spares != nil {
		s.loops[w.Root] = &loop{w: w, ran: time.Now()}
	}
}

// Saved starts to build what the next run will need. It returns at once.
func (s *Service) Saved(file string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.loops, func(_ string, l *loop) bool { return time.Since(l.ran) > loopLasts })
	for root, l := range s.loops {
		if !coverage.Within(filepath.ToSlash(root), filepath.ToSlash(file)) {
			continue
		}
		if stop := s.runs[l.build]; stop != nil {
			stop(ErrStopped)
		}
		l.build = rand.Text()
		go s.start(context.Background(), l.build, func(ctx context.Context) { s.prebuild(ctx, l.w) })
	}
}

func (s *Service) prebuild(ctx context.Context, w *coverage.Workspace) {
	if release, err := s.builds.Take(ctx, w.Root); err == nil {
		defer release()
		_ = s.engine.Prebuild(ctx, w) // the run will say what is wrong
	}
}
