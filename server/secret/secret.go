// Package secret knows the keys and tokens that this process has handled, and takes them out of text that is to be kept.
package secret

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Hidden takes the place of a secret.
const Hidden = "[hidden]"

// shortest is the least length of a secret: hiding a value such as "1" would only garble the text.
const shortest = 8

var known = struct {
	sync.Mutex
	values map[string]bool
	// ordered has the values, longest first, for reading without the lock.
	ordered atomic.Pointer[[]string]
}{values: map[string]bool{}}

// Learn has Hide take a value out from now on.
func Learn(value string) { set(value, true) }

// Forget is for a token that no longer opens anything.
func Forget(value string) { set(value, false) }

func set(value string, secret bool) {
	known.Lock()
	defer known.Unlock()
	if len(value) < shortest || known.values[value] == secret {
		return
	}
	quoted, _ := json.Marshal(value)
	for _, form := range []string{value, string(quoted[1 : len(quoted)-1])} {
		if known.values[form] = true; !secret {
			delete(known.values, form)
		}
	}
	known.ordered.Store(new(slices.SortedFunc(maps.Keys(known.values), func(a, b string) int { return len(b) - len(a) })))
}

func all() []string {
	if values := known.ordered.Load(); values != nil {
		return *values
	}
	return nil
}

// Hide returns text without the secrets that have been learnt.
func Hide(text string) string {
	for _, value := range all() {
		text = strings.ReplaceAll(text, value, Hidden)
	}
	return text
}

// Stream hides secrets in text that comes in pieces, as a model's does.
type Stream struct{ held string }

// Next returns what can be passed on. It holds back an end that may be the start of a secret.
func (s *Stream) Next(piece string) string {
	text := s.held + piece
	safe := len(text)
	for _, value := range all() {
		for at := max(0, len(text)-len(value)+1); at < safe; at++ {
			if text[at] == value[0] && strings.HasPrefix(value, text[at:]) {
				safe = at
			}
		}
	}
	// Cutting within a whole secret would let its first part through.
	for cut := -1; cut != safe && safe < len(text); {
		cut = safe
		for _, value := range all() {
			from := max(0, safe-len(value)+1)
			if at := strings.Index(text[from:], value); at >= 0 && from+at < safe {
				safe = from + at
			}
		}
	}
	s.held = text[safe:]
	return Hide(text[:safe])
}

// Held is what Next has held back, for when no more is to come.
func (s *Stream) Held() string { return Hide(s.held) }
