package session

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/prompt"
	"lanehand/server/internal/storage/settings"
	"lanehand/server/internal/storage/store"
	"lanehand/server/realpath"
)

const untitled = "New session"

// New creates a conversation for the caller. It fails if the agent is not installed.
func (m *Manager) New(ctx context.Context, want ext.NewSession) (*Session, error) {
	return m.create(ctx, ext.KindConversation, want)
}

// Room is a worktree that has been made for one session.
type Room struct {
	// Session is the id that has been set aside for it.
	Session string
	settings.Scope
	Branch string
}

// NewIn is New in a room.
func (m *Manager) NewIn(ctx context.Context, room Room, want ext.NewSession) (*Session, error) {
	want.Dir = room.Dir
	return m.create(ctx, ext.KindConversation, want, func(r *record) { r.ID, r.Branch = room.Session, room.Branch })
}

// NextID sets an id aside for a session.
func (m *Manager) NextID(ctx context.Context) (id string, err error) {
	err = m.Store.Update(ctx, "session/id", func(tx *store.Tx) (err error) {
		id, err = tx.NextID("S")
		return err
	})
	return id, err
}

// Vet returns the folder that a conversation would have, or why it cannot be created.
func (m *Manager) Vet(ctx context.Context, want ext.NewSession) (dir string, err error) {
	r, _, err := m.describe(ctx, ext.KindConversation, want)
	return r.Dir, err
}

// describe returns the record of a new session, and the settings that apply to it.
func (m *Manager) describe(ctx context.Context, kind ext.SessionKind, want ext.NewSession) (r record, loaded settings.Loaded, err error) {
	caller := ext.CallerOf(ctx)
	dir, err := workingDir(caller.Dir, want.Dir)
	if err != nil {
		return r, loaded, err
	}
	scope, err := m.Spaces.Scope(ctx, dir, caller.Env)
	if err != nil {
		return r, loaded, err
	}
	if loaded, err = settings.Load(scope); err != nil {
		return r, loaded, err
	}
	profile, err := ProfileOf(want.Agent, loaded, scope)
	if err == nil && kind == ext.KindConversation {
		_, err = profile.Find(scope.Env, loaded.ProjectDir)
	}
	if err != nil {
		return r, loaded, setupError(err, loaded)
	}
	r = record{
		Kind: kind, Title: cmp.Or(oneLine(want.Title), untitled), Named: want.Title != "", Agent: profile.ID, AgentName: profile.Name,
		Dir: dir, Root: scope.Root, Mode: cmp.Or(want.Mode, DefaultMode), Model: want.Model, Updated: time.Now().UnixMilli(),
		Origin: scope.Origin, Regimen: RegimenOf(loaded), offers: m.lastOffers(profile.ID),
	}
	return r, loaded, checkMode(kind, r.Mode)
}

func (m *Manager) create(ctx context.Context, kind ext.SessionKind, want ext.NewSession, more ...func(*record)) (*Session, error) {
	r, loaded, err := m.describe(ctx, kind, want)
	if err != nil {
		return nil, err
	}
	for _, set := range more {
		set(&r)
	}
	// A task is told so in its own prompt.
	if loaded.Commit.Mode == "discretion" && r.Task == "" && !r.Manager {
		r.Preface = []string{prompt.Render("discretion", nil)}
	}
	err = m.Store.Update(ctx, "session/new", func(tx *store.Tx) (err error) {
		if r.ID == "" {
			r.ID, err = tx.NextID("S")
		}
		return cmp.Or(err, records.Put(tx, r.ID, r))
	})
	if err != nil {
		return nil, err
	}
	s := m.add(r)
	s.note(func(*record) { s.serve(ext.CallerOf(ctx)) })
	for _, notice := range loaded.Notices() {
		s.Tell(notice)
	}
	return s, nil
}

// lastOffers fills a new session's menus before its agent has started.
func (m *Manager) lastOffers(agent string) offers {
	for _, s := range slices.Backward(m.all()) {
		s.mu.Lock()
		r := s.record
		s.mu.Unlock()
		if r.Agent == agent && r.AgentSession != "" && r.Kind == ext.KindConversation {
			return r.offers
		}
	}
	return offers{}
}

func workingDir(base, dir string) (string, error) {
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(base, dir)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", ext.Errorf(ext.NotFound, "%s is not a folder", dir)
	}
	return realpath.Existing(dir)
}

// ProfileOf resolves an agent's name, or for "" the one in the settings, or else the first that is set up or installed.
func ProfileOf(name string, loaded settings.Loaded, scope settings.Scope) (agents.Profile, error) {
	name = cmp.Or(name, loaded.Agent)
	if own := slices.Sorted(maps.Keys(loaded.Agents)); name == "" && len(own) > 0 {
		name = own[0]
	}
	if name == "" {
		return agents.Detect(scope.Env)
	}
	return agents.Resolve(name, loaded.Agents[name].Command)
}

// setupError adds the likely cause when the agent may be named in settings that are being ignored.
func setupError(err error, loaded settings.Loaded) error {
	if !errors.Is(err, agents.ErrNotFound) {
		return err
	}
	message := err.Error()
	for _, notice := range loaded.Notices() {
		message += "\n" + notice.Text
	}
	return &ext.Error{Code: ext.NeedsSetup, Message: message}
}

// Agents lists the known agents and the user's own.
func Agents(scope settings.Scope) (choices []ext.AgentChoice, err error) {
	loaded, err := settings.Load(scope)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, profile := range agents.Profiles() {
		names = append(names, profile.ID)
	}
	for _, own := range slices.Sorted(maps.Keys(loaded.Agents)) {
		if !slices.Contains(names, own) {
			names = append(names, own)
		}
	}
	usual, _ := ProfileOf("", loaded, scope)
	for _, name := range names {
		profile, err := ProfileOf(name, loaded, scope)
		if err == nil {
			_, err = profile.Find(scope.Env, loaded.ProjectDir)
		}
		choices = append(choices, ext.AgentChoice{
			ID: name, Name: cmp.Or(profile.Name, name), Installed: err == nil, Default: name == usual.ID, Modes: Modes(ext.KindConversation), Mode: DefaultMode,
		})
	}
	return choices, nil
}
