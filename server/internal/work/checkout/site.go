package checkout

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"sync"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
)

// site is one checkout.
type site struct {
	git.Place
	// host is where git runs for a desk, which is no checkout of git's.
	host   *git.Place
	camera git.Camera
	// writer holds a token while a writing turn runs.
	writer chan struct{}
	// modes is false where the file system has no executable bit.
	modes bool

	// These belong to the board's lock.
	holder         string
	dirty          bool
	looking, again bool
}

// board is what can be asked without waiting. Its lock is never held across I/O, or while another is taken.
type board struct {
	sync.Mutex
	// sites are by every folder that has been used.
	sites map[string]*site
	// files counts what waits for review, by review.
	files map[string]int
	asked map[string]bool
	news  bool
}

func (b *board) forget(desk *change) {
	b.Lock()
	defer b.Unlock()
	delete(b.files, desk.ID)
	delete(b.sites, desk.Root)
}

// Status says what a session has to review.
type Status struct {
	// Files counts those of its own that wait.
	Files int
	// Enabled is also true when anything at all is uncommitted.
	Enabled bool
}

// Status answers from memory. Config.Changed is called when it would answer otherwise.
func (m *Manager) Status(session, dir string) Status {
	m.board.Lock()
	files, s, asked := m.board.files[session], m.board.sites[dir], m.board.asked[dir]
	enabled := files > 0 || s != nil && s.dirty
	m.board.asked[dir] = true
	m.board.Unlock()
	if !asked {
		m.background(m.ctx, "look at "+dir, func(ctx context.Context) error {
			s, err := m.site(ctx, dir)
			if err == nil {
				m.lookSoon(ctx, s)
			}
			return err
		})
	}
	return Status{files, enabled}
}

// Look brings Status up to date for the caller's checkout, for a client that does not watch the files.
func (m *Manager) Look(ctx context.Context) {
	if _, err := m.List(ctx); err != nil {
		m.Log.Warn("cannot look at the checkout", zap.Error(err))
	}
}

// Warm starts a checkout's first snapshot, which reads every file, so that no prompt has to wait for it.
func (m *Manager) Warm(ctx context.Context, dir string) {
	m.background(ctx, "prepare snapshots of "+dir, func(ctx context.Context) error {
		s, err := m.site(ctx, dir)
		if err == nil && s.camera.Cold() {
			_, err = s.camera.TakeBase(ctx, s.repo(ctx))
		}
		return err
	})
}

func (m *Manager) announce() {
	m.board.Lock()
	news := m.board.news
	m.board.news = false
	m.board.Unlock()
	if news {
		m.Changed()
	}
}

// site finds the checkout that a folder is in.
func (m *Manager) site(ctx context.Context, dir string) (*site, error) {
	m.board.Lock()
	s := m.board.sites[dir]
	m.board.Unlock()
	if s != nil {
		return s, nil
	}
	var err error
	if s = (&site{Place: m.Place, writer: make(chan struct{}, 1)}); filepath.Dir(dir) == m.desks() {
		s.Root, s.host = dir, &m.Place
	} else if s.Place, err = m.Place.Locate(ctx, dir, ext.CallerOf(ctx).Env); err != nil {
		return nil, err
	}
	if s.modes, err = s.repo(ctx).TracksModes(ctx); err != nil {
		return nil, err
	}
	m.board.Lock()
	defer m.board.Unlock()
	if known := m.board.sites[s.Root]; known != nil {
		s = known
	}
	m.board.sites[dir], m.board.sites[s.Root] = s, s
	return s, nil
}

func (m *Manager) callersSite(ctx context.Context) (*site, error) {
	return m.site(ctx, ext.CallerOf(ctx).Dir)
}

func (s *site) repo(ctx context.Context) git.Repo {
	return git.Open(*cmp.Or(s.host, &s.Place), ext.CallerOf(ctx).Env)
}

func (s *site) needRepository(to string) error {
	if s.Private {
		return ext.Errorf(ext.Invalid, "%s needs a git repository, and %s is not in one; `git init` makes one", to, s.Root)
	}
	return nil
}

// asSeen gives stored files the modes that they would have on this disk.
func (s *site) asSeen(files git.Files) git.Files {
	for path, content := range files {
		if content.Mode == review.Executable && !s.modes {
			files[path] = review.Content{Mode: review.Regular, Data: content.Data}
		}
	}
	return files
}

// look finds out whether anything is uncommitted, and brings the checkout's reviews up to date.
func (m *Manager) look(ctx context.Context, s *site) (dirty bool, err error) {
	if !s.Private {
		files, err := s.repo(ctx).Status(ctx)
		if err != nil {
			return false, err
		}
		dirty = slices.ContainsFunc(files, func(f ext.ChangedFile) bool { return f.Path[len(f.Path)-1] != '/' })
	}
	m.board.Lock()
	s.dirty, m.board.news = dirty, m.board.news || s.dirty != dirty
	m.board.Unlock()
	defer m.announce()
	for _, id := range m.openIn(s) {
		if err := m.withChange(ctx, id, func(*change) error { return nil }); err != nil {
			return dirty, err
		}
	}
	return dirty, nil
}

// lookSoon looks in the background. Requests that come meanwhile share one more look.
func (m *Manager) lookSoon(ctx context.Context, s *site) {
	if s.host != nil {
		return
	}
	m.board.Lock()
	running := s.looking
	s.looking, s.again = true, true
	m.board.Unlock()
	if running {
		return
	}
	m.background(ctx, "look at "+s.Root, func(ctx context.Context) (err error) {
		for {
			m.board.Lock()
			due := s.again
			s.looking, s.again = due, false
			m.board.Unlock()
			if !due {
				return err
			}
			_, err = m.look(ctx, s)
		}
	})
}
