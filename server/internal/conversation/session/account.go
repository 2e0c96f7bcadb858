package session

import (
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"lanehand/agents"
	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/store"
)

// accounts has what each agent has last said of its limits, in any session.
type accounts struct {
	// saving keeps changes in order. mu guards the map, and nothing is called under it.
	saving, mu sync.Mutex
	byAgent    map[string]ext.Account
	// limitedAt is when a limit was last met. It belongs to saving.
	limitedAt time.Time
}

var accountRecords = store.Table[ext.Account]("account")

func (m *Manager) loadAccounts() error {
	stored, err := accountRecords.All(m.Store)
	m.accounts.byAgent = map[string]ext.Account{}
	for _, account := range stored {
		m.accounts.byAgent[account.Agent] = account
	}
	return err
}

// Accounts lists those that have a quota or a limit in force.
func (m *Manager) Accounts() (all []ext.Account) {
	m.accounts.mu.Lock()
	names := slices.Sorted(maps.Keys(m.accounts.byAgent))
	m.accounts.mu.Unlock()
	for _, name := range names {
		if account := m.account(name); account.Limited > 0 || len(account.Quota) > 0 {
			all = append(all, account)
		}
	}
	return all
}

// account leaves out what has reset since the agent told of it.
func (m *Manager) account(agent string) ext.Account {
	m.accounts.mu.Lock()
	defer m.accounts.mu.Unlock()
	account, now := m.accounts.byAgent[agent], time.Now().UnixMilli()
	account.Quota = slices.DeleteFunc(slices.Clone(account.Quota), func(meter ext.Meter) bool { return meter.Resets > 0 && meter.Resets <= now })
	if account.Limited <= now {
		account.Limited = 0
	}
	return account
}

func (m *Manager) noteQuota(agent agents.Profile, quota agents.Quota) {
	// An agent that has just started knows nothing yet.
	if len(quota) == 0 {
		return
	}
	m.amendAccount(agent.ID, agent.Name, func(account *ext.Account) {
		account.Quota = nil
		for _, meter := range quota {
			shown := ext.Meter{Name: oneLine(meter.Name), Percent: meter.Percent, Exceeded: meter.Exceeded}
			shown.Resets = max(meter.Resets.UnixMilli(), 0)
			account.Quota = append(account.Quota, shown)
		}
	})
}

// noteOutcome has a limit hold for all of an agent's work, until its reset or until a turn shows that it is over.
func (m *Manager) noteOutcome(s ext.Session, result ext.TurnResult, began time.Time) {
	m.amendAccount(s.Agent, s.AgentName, func(account *ext.Account) {
		if result.Outcome == ext.TurnLimited && result.Resets > 0 {
			account.Limited, m.accounts.limitedAt = result.Resets, time.Now()
		} else if result.Outcome == ext.TurnDone && began.After(m.accounts.limitedAt) {
			account.Limited = 0
		}
	})
}

func (m *Manager) amendAccount(agent, name string, amend func(*ext.Account)) {
	m.accounts.saving.Lock()
	defer m.accounts.saving.Unlock()
	old := m.account(agent)
	next := old
	amend(&next)
	if reflect.DeepEqual(next, old) {
		return
	}
	next.Agent, next.AgentName = agent, name
	m.accounts.mu.Lock()
	m.accounts.byAgent[agent] = next
	m.accounts.mu.Unlock()
	if err := m.Store.Update(m.ctx, "account", func(tx *store.Tx) error { return accountRecords.Put(tx, agent, next) }); err != nil {
		m.Log.Warn("cannot store an account's limits", zap.Error(err))
	}
	m.Refresh()
}
