package lsp

import (
	"sync"
	"time"

	ext "lanehand/protocol-ext"
)

// menuLife bounds how long an edit to a settings file goes unseen while the user works: no event tells of one.
const menuLife = time.Second

// menu is the actions on offer in a folder, the user's own among them.
type menu struct {
	mu      sync.Mutex
	actions []ext.ActionChoice
	asked   time.Time
}

// actions answers from memory, and has an old list read again behind it.
func (f *folder) actions() []ext.ActionChoice {
	f.menu.mu.Lock()
	defer f.menu.mu.Unlock()
	if f.menu.actions == nil {
		return ext.BuiltinActions
	}
	if time.Since(f.menu.asked) > menuLife {
		f.menu.asked = time.Now()
		go f.readMenu()
	}
	return f.menu.actions
}

// readMenu keeps the old list while the settings cannot be read.
func (f *folder) readMenu() {
	actions, err := ext.ActionList.Call(f.ctx, f, ext.None{})
	f.menu.mu.Lock()
	defer f.menu.mu.Unlock()
	if err == nil {
		f.menu.actions = actions
	} else if f.menu.actions == nil {
		f.menu.actions = ext.BuiltinActions
	}
}
