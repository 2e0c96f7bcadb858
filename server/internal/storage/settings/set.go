package settings

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/kballard/go-shellquote"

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

var plainName = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

// CheckName refuses what cannot stand in a dotted key as the name of something.
func CheckName(name, what string) error {
	if !plainName.MatchString(name) {
		return ext.Errorf(ext.Invalid, "%q cannot name %s; use letters, digits, - and _", name, what)
	}
	return nil
}

// SplitCommand reads a command line with quotes. It expands nothing.
func SplitCommand(line string) ([]string, error) {
	// On Windows a backslash is part of a path.
	if filepath.Separator == '\\' {
		line = strings.ReplaceAll(line, `\`, "/")
	}
	words, err := shellquote.Split(line)
	if err != nil {
		return nil, ext.Errorf(ext.Invalid, "the command has a quote that is not closed, or ends in a backslash")
	}
	return words, nil
}

// AddServer adds an MCP server to a file.
func AddServer(scope Scope, server ext.NewServer) error {
	path, err := scope.fileOf(server.Scope)
	if err = cmp.Or(err, CheckName(server.Name, "a server")); err != nil {
		return err
	}
	f, err := read(path)
	if err != nil {
		return err
	}
	if _, taken := f.settings.MCP[server.Name]; taken {
		return ext.Errorf(ext.Conflict, "%s has a server called %s already", path, server.Name)
	}
	target := strings.TrimSpace(server.Target)
	if strings.HasPrefix(target, "http://") || strings.HasPrefix(target, "https://") {
		return Set(scope, ext.SettingChange{Scope: server.Scope, Key: "mcp." + server.Name + ".url", Value: []string{target}})
	}
	command, err := SplitCommand(target)
	if err != nil || len(command) == 0 {
		return cmp.Or(err, ext.Errorf(ext.Invalid, "give the server's URL, or the command that starts it"))
	}
	return Set(scope, ext.SettingChange{Scope: server.Scope, Key: "mcp." + server.Name + ".command", Value: command})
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
