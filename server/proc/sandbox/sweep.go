package sandbox

import (
	"os"
	"path/filepath"
	"time"
)

// keepTemp is about as long as systems keep what is in /tmp.
const keepTemp = 10 * 24 * time.Hour

// Sweep removes old entries from each temporary folder in parent.
func Sweep(parent string) {
	folders, _ := os.ReadDir(parent)
	for _, folder := range folders {
		entries, _ := os.ReadDir(filepath.Join(parent, folder.Name()))
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepTemp {
				_ = os.RemoveAll(filepath.Join(parent, folder.Name(), entry.Name()))
			}
		}
	}
}
