package permit

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"lanehand/server/internal/storage/userdir"
	"lanehand/server/proc"
)

// Dismissed reports whether the user has asked, in any project, not to be given this very warning again.
func Dismissed(env proc.Env, warning string) bool {
	_, err := os.Stat(dismissal(env, warning))
	return err == nil
}

// Dismiss records that.
func Dismiss(env proc.Env, warning string) error {
	path := dismissal(env, warning)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(warning+"\n"), 0o600)
}

func dismissal(env proc.Env, warning string) string {
	return filepath.Join(userdir.Data(env), "dismissed", fmt.Sprintf("%.16x", sha256.Sum256([]byte(warning))))
}
