package remote

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/userdir"
	"lanehand/server/realpath"
)

// stationMark is in the git directory of each repository that Settle has made.
const stationMark = "lanehand-worker"

// Settle returns the repository that a worker keeps for a station, which it makes if need be. That has no branch, and no
// files but its settings.
func Settle(ctx context.Context, id, format string) (dir string, err error) {
	if valid, _ := regexp.MatchString(`^[0-9a-f]{16}$`, id); !valid {
		return "", ext.Errorf(ext.Invalid, "%q is no id that a daemon gives; see `lanehand worker --help`", id)
	}
	dir = filepath.Join(userdir.Data(nil), "workers", id)
	if !IsStation(dir) {
		if err := git.NewEmpty(ctx, dir, format, nil); err != nil {
			return "", err
		}
		if err := os.WriteFile(filepath.Join(dir, ".git", stationMark), nil, 0o600); err != nil {
			return "", err
		}
	}
	_ = os.Chtimes(spareMark(dir), time.Time{}, time.Now())
	return realpath.Existing(dir)
}

// IsStation reports whether a checkout is one that Settle has made.
func IsStation(root string) bool {
	_, err := os.Stat(filepath.Join(root, ".git", stationMark))
	return err == nil
}

// Digest is a short name for a text.
func Digest(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }
