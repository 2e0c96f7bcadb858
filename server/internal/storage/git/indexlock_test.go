package git

import (
	"os"
	"testing"
)

// What another process can see at any moment is what a crash at that moment would leave.
func TestIndexLockIsNeverWithoutItsMark(t *testing.T) {
	repo := Repo{Place: Place{GitDir: t.TempDir()}}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for range 2000 {
			lock, err := repo.LockIndex()
			if err != nil {
				t.Error(err)
				return
			}
			lock.Unlock()
		}
	}()
	unmarked := 0
	for {
		select {
		case <-ended:
			if left, _ := os.ReadDir(repo.GitDir); unmarked > 0 || len(left) > 0 {
				t.Errorf("the lock was seen %d times without its mark, and %d files are left", unmarked, len(left))
			}
			return
		default:
		}
		if text, err := os.ReadFile(repo.indexFile() + ".lock"); err == nil && string(text) != ourMark {
			unmarked++
		}
	}
}
