// Package permit keeps what the user has agreed to: remembered rules, and the history of decisions.
package permit

import (
	"context"
	"slices"
	"strings"
	"sync"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/policy"
	"lanehand/server/internal/storage/store"
)

// Grants are the rules that answers of "always" stored. They live in the database, where no checkout can supply them.
type Grants struct {
	store *store.Store

	mu  sync.Mutex
	all []grant
}

type grant struct {
	ID string `json:"id"`
	// Session is "" for the whole project.
	Session string      `json:"session,omitzero"`
	Rule    policy.Rule `json:"rule"`
}

var grants = store.Table[grant]("grant")

// OpenGrants loads the remembered rules.
func OpenGrants(db *store.Store) (*Grants, error) {
	all, err := grants.All(db)
	return &Grants{store: db, all: all}, err
}

// For returns the rules that hold in a session.
func (g *Grants) For(session string) (rules []policy.Rule) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, grant := range g.all {
		if grant.Session == "" || grant.Session == session {
			rules = append(rules, grant.Rule)
		}
	}
	return rules
}

// Add remembers rules for a session, or for the project if that is "".
func (g *Grants) Add(ctx context.Context, session string, rules []policy.Rule) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	all := slices.Clone(g.all)
	err := g.store.Update(ctx, "grant/add", func(tx *store.Tx) error {
		for _, rule := range rules {
			id, err := tx.NextID("P")
			if err != nil {
				return err
			}
			all = append(all, grant{id, session, rule})
			if err := grants.Put(tx, id, all[len(all)-1]); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		g.all = all
	}
	return err
}

// Forget removes a rule.
func (g *Grants) Forget(ctx context.Context, id string) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	at := slices.IndexFunc(g.all, func(grant grant) bool { return strings.EqualFold(grant.ID, id) })
	if at < 0 {
		return ext.Errorf(ext.NotFound, "there is no remembered rule %q; `lanehand permissions list` shows those there are", id)
	}
	if err := g.store.Update(ctx, "grant/forget", func(tx *store.Tx) error { return grants.Delete(tx, g.all[at].ID) }); err != nil {
		return err
	}
	g.all = slices.Delete(g.all, at, at+1)
	return nil
}

// List describes every rule, oldest first.
func (g *Grants) List() (list []ext.Grant) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, grant := range g.all {
		list = append(list, ext.Grant{ID: grant.ID, Session: grant.Session, Rule: grant.Rule.String()})
	}
	return list
}

// Hosts returns the patterns of the rules for the network that hold in a session.
func (g *Grants) Hosts(session string) (hosts []string) {
	for _, rule := range g.For(session) {
		if rule.Verb == policy.ReachHost {
			hosts = append(hosts, rule.Pattern)
		}
	}
	return hosts
}

// Holders lists the sessions that have rules of their own with a verb.
func (g *Grants) Holders(verb policy.Verb) (sessions []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, grant := range g.all {
		if grant.Session != "" && grant.Rule.Verb == verb {
			sessions = append(sessions, grant.Session)
		}
	}
	return sessions
}
