package app

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"go.uber.org/zap"

	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/store"
)

// home is where the repository was when the records were written.
type home struct {
	// Checkout is the main one, if that is known.
	Checkout string `json:"checkout,omitzero"`
	Git      string `json:"git"`
	// Clone tells this repository from its copies, and stays the same when it moves.
	Clone string `json:"clone"`
}

var homes = store.Table[home]("home")

const (
	homeID       = "home"
	databaseFile = "state.db"
)

// settleIn comes before anything reads the records. It has them follow a repository that has been moved or copied.
// The first time in a copy, it returns where the original is.
func (a *App) settleIn(ctx context.Context) (original string, err error) {
	was, err := homes.Get(a.store, homeID)
	fresh := errors.Is(err, store.ErrMissing)
	if err != nil && !fresh {
		return "", err
	}
	a.home = home{Checkout: was.Checkout, Git: a.Place.CommonDir, Clone: cmp.Or(was.Clone, a.Place.CommonDir)}
	if a.Place.GitDir == a.Place.CommonDir {
		a.home.Checkout = a.Place.Root
	}
	if a.home == was {
		return "", nil
	}
	var moves []store.Move
	var pins []string
	if fresh {
		pins, _ = git.Open(a.Place, nil).Pins(ctx, "") // a folder that is no repository may have no git directory yet
	} else {
		moves, original = a.moveFrom(was)
	}
	return original, a.store.Update(ctx, "home", func(tx *store.Tx) error {
		return cmp.Or(tx.Follow(moves...), skipPinned(tx, pins), homes.Put(tx, homeID, a.home))
	})
}

func (a *App) moveFrom(was home) (moves []store.Move, original string) {
	old := git.Place{CommonDir: was.Git}
	var worktrees store.Move
	_, err := os.Stat(old.StateDir())
	if err == nil && was.Git != a.home.Git {
		original, a.home.Clone = cmp.Or(was.Checkout, was.Git), a.home.Git
		worktrees.From, worktrees.To, err = a.spaces.Worktrees.LetGo(old)
	} else {
		worktrees.From, worktrees.To, err = a.spaces.Worktrees.TakeOver(old, was.Checkout, a.home.Checkout)
	}
	if err != nil {
		a.Log.Warn("cannot bring everything along", zap.Error(err))
	}
	a.Log.Info("the repository has moved", zap.String("from", was.Git))
	moves = []store.Move{worktrees, {From: was.Git, To: a.home.Git}}
	if was.Checkout != "" {
		moves = append(moves, store.Move{From: was.Checkout, To: a.home.Checkout})
	}
	return moves, original
}

// skipPinned keeps a database that starts afresh from using an id again, and so from overwriting the work pinned under it.
func skipPinned(tx *store.Tx, pins []string) (err error) {
	id := regexp.MustCompile(`/([ST])(\d+)\b`)
	for _, pin := range pins {
		if match := id.FindStringSubmatch(pin); match != nil {
			number, _ := strconv.Atoi(match[2])
			err = cmp.Or(err, tx.SkipID(match[1], number))
		}
	}
	return err
}

// Displaced closes once the repository has been moved or deleted under the daemon.
func (a *App) Displaced() <-chan struct{} { return a.store.Displaced() }

// clearOldPlace removes the folders that work under way has made again where the repository was before a move. The next
// daemon would take them for an original, and itself for a copy.
func (a *App) clearOldPlace() error {
	for _, sign := range []string{filepath.Join(a.Place.CommonDir, "HEAD"), filepath.Join(a.Place.StateDir(), databaseFile)} {
		if _, err := os.Lstat(sign); !errors.Is(err, fs.ErrNotExist) {
			return nil
		}
	}
	if err := os.RemoveAll(a.Place.StateDir()); err != nil {
		return err
	}
	// These go only if they are empty.
	if os.Remove(a.Place.CommonDir) == nil && filepath.Dir(a.Place.CommonDir) == a.Place.Root {
		_ = os.Remove(a.Place.Root)
	}
	return nil
}
