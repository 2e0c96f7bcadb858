package agents

import (
	"context"
	"fmt"
	"maps"
	"slices"
)

// Stance is how far an agent acts without asking, whatever it calls its own modes.
type Stance string

// The stances. Every agent has Asking; see Agent.Supports for the others.
const (
	// ReadOnly is the agent's own planning mode. It guides the agent, and few agents enforce all of it.
	ReadOnly Stance = "read_only"
	// Asking sends us a permission request before each edit and command.
	Asking Stance = "asking"
	// OwnJudge lets the agent's own reviewer decide what to ask about.
	OwnJudge Stance = "own_judge"
	// Unrestricted turns the agent's checks off, as far as it has a way to.
	Unrestricted Stance = "unrestricted"
)

// Native is a stance in one agent's terms.
type Native struct {
	// Modes lists mode ids; the first that the agent offers is set.
	Modes []string
	// Options gives values for config options; those that the agent offers are set.
	Options map[string]string
}

// Supports tells whether the open session can take the stance. That can depend on the user's account.
func (a *Agent) Supports(stance Stance) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	_, ok := a.modeFor(stance)
	return ok
}

// modeFor returns the mode to set for a stance, which is "" if there is nothing to set.
func (a *Agent) modeFor(stance Stance) (mode string, ok bool) {
	if stance == OwnJudge && a.session.unjudged {
		return "", false
	}
	if mode, ok := a.session.modes.find(a.profile.Stances[stance].Modes...); ok {
		return mode, true
	}
	// A known agent that has modes but not its asking one has changed, and may now edit unasked.
	return "", stance == Asking && (len(a.session.modes.choices) == 0 || a.profile.Support == Unknown)
}

// SetStance puts the agent in a stance, or fails with ErrUnsupported. It is free when the agent is there already.
func (a *Agent) SetStance(ctx context.Context, stance Stance) error {
	a.mu.Lock()
	mode, ok := a.modeFor(stance)
	unchanged := a.session.settled && a.session.stance == stance
	if ok && !unchanged {
		a.session.stance, a.session.settled = stance, false
	}
	modes, options := a.session.modes, maps.Clone(a.session.options)
	a.mu.Unlock()
	if !ok {
		return a.profile.failure(ErrUnsupported, fmt.Sprintf("offers no mode for the stance %q", stance))
	}
	if unchanged {
		return nil
	}

	// Set even a mode that the agent reports as current: after a reload the report can be stale.
	if mode != "" {
		if err := a.choose(ctx, modes, mode); err != nil {
			return err
		}
	}
	wanted := a.profile.Stances[stance].Options
	for _, id := range slices.Sorted(maps.Keys(wanted)) {
		if value, ok := options[id].find(wanted[id]); ok && value != options[id].current {
			if err := a.choose(ctx, options[id], value); err != nil {
				return err
			}
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.session.settled = true
	return nil
}

// noticeDrift follows an update of the agent's modes or options.
func (a *Agent) noticeDrift() []Event {
	s := &a.session
	mode, _ := a.modeFor(s.stance)
	drifted := mode != "" && s.modes.current != mode
	for id, value := range a.profile.Stances[s.stance].Options {
		option, offered := s.options[id]
		drifted = drifted || offered && option.current != value
	}
	if !s.settled || !drifted {
		return nil
	}
	s.settled = false
	// Between turns this is the late echo of a mode that we set earlier.
	if a.turn == nil {
		return nil
	}
	return []Event{ModeChange{Mode: s.modes.current}}
}
