package settings

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	ext "lanehand/protocol-ext"
	"lanehand/server/atomicfile"
)

// writing keeps two changes from losing one another.
var writing sync.Mutex

// Set changes one key of a file and leaves the rest as it is. A file that would become invalid is not written.
func Set(scope Scope, change ext.SettingChange) error {
	writing.Lock()
	defer writing.Unlock()
	path, err := scope.fileOf(change.Scope)
	if err != nil {
		return err
	}
	value, err := typed(change)
	if err != nil {
		return err
	}
	text, err := readText(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return ext.Errorf(ext.Invalid, "cannot read the settings in %s: %v", path, err)
	}
	before, err := parse(path, text)
	if err != nil {
		return err
	}
	edited, err := withKey(string(text), change.Key, value)
	if err != nil {
		return ext.Errorf(ext.Invalid, "cannot set %s in %s: %v", change.Key, path, err)
	}
	after, err := parse(path, []byte(edited))
	if err != nil {
		return err
	}
	// The user's own change needs no second consent, but must not vouch for what else is in the file.
	staysTrusted := change.Scope == ext.ScopeProject && scope.trustOf(before).Trusted
	if err := writeKeepingForm(path, []byte(edited)); err != nil || !staysTrusted {
		return err
	}
	return scope.grant(after)
}

var byteOrderMark = []byte("\ufeff")

// writeKeepingForm writes through a symlink, and keeps the file's mode and byte order mark.
func writeKeepingForm(path string, text []byte) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return atomicfile.Write(path, text, 0o644)
	}
	info, err := os.Stat(target)
	if err != nil {
		return err
	}
	if old, _ := os.ReadFile(target); bytes.HasPrefix(old, byteOrderMark) {
		text = slices.Concat(byteOrderMark, text)
	}
	return atomicfile.Write(target, text, info.Mode().Perm())
}
