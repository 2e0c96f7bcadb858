package agents

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"lanehand/server/atomicfile"
	"lanehand/server/proc"
)

// Registry says where an agent's own configuration lists MCP servers.
type Registry struct {
	// Files are the candidates: the first that exists, or else the last. The extension gives the format.
	Files []string
	// Section is the top-level key of the servers.
	Section string
	// Entry is a template, over the Name and the Command, of a server in the file's format.
	Entry string
}

// RegistryFile is the file that Register changes, or "" if we know of none.
func (p Profile) RegistryFile(env proc.Env) (path string) {
	for _, candidate := range p.Registry.Files {
		path = Expand(candidate, env)
		if _, err := os.Stat(path); err == nil {
			break
		}
	}
	return path
}

// Registered returns the program of the named MCP server in the agent's own configuration, or "".
func (p Profile) Registered(env proc.Env, name string) string {
	path := p.RegistryFile(env)
	text, err := os.ReadFile(path)
	if err != nil {
		return ""
	}
	config, _ := formatOf(path).decode(bytes.TrimPrefix(text, byteOrderMark))
	servers, _ := config[p.Registry.Section].(map[string]any)
	return first(parseJSON(servers[name]), "command.0", "command", "cmd").Str
}

// Register adds an MCP server to the agent's own configuration, or replaces the one of that name. The rest stays.
func (p Profile) Register(env proc.Env, name string, command []string) error {
	path := p.RegistryFile(env)
	if path == "" {
		return p.failure(ErrUnsupported, fmt.Sprintf("keeps its MCP servers where Lanehand does not know; add the command %q there yourself", command))
	}
	entry, err := expandLines(p.Registry.Entry, map[string]any{"Name": name, "Command": command})
	if err == nil {
		err = editFile(path, func(text []byte) ([]byte, error) {
			return setServer(formatOf(path), text, p.Registry.Section, name, strings.Join(entry, "\n"))
		})
	}
	if err != nil {
		return fmt.Errorf("%s was left as it is: %w. Correct the file, or add the MCP server %q to it yourself", path, err, command)
	}
	return nil
}

// setServer reads its own result back, and refuses one that differs anywhere else.
func setServer(f format, text []byte, section, name, entry string) ([]byte, error) {
	others := func(text []byte) (map[string]any, error) {
		config, err := f.decode(text)
		servers, _ := config[section].(map[string]any)
		if delete(servers, name); len(servers) == 0 && (servers != nil || config[section] == nil) {
			delete(config, section)
		}
		return config, err
	}
	before, err := others(text)
	if err != nil {
		return nil, err
	}
	edited, err := f.set(text, section, name, entry)
	if err != nil {
		return nil, err
	}
	if after, err := others(edited); err != nil || len(before)+len(after) > 0 && !reflect.DeepEqual(before, after) {
		return nil, fmt.Errorf("%s is written in a way that cannot be changed safely", section)
	}
	return edited, nil
}

var byteOrderMark = []byte("\ufeff")

// editFile replaces a file at once, through a symlink, and keeps its mode, byte order mark and line ends.
func editFile(path string, edit func([]byte) ([]byte, error)) error {
	mode := fs.FileMode(0o600)
	if info, err := os.Stat(path); err == nil {
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
		mode = info.Mode().Perm()
	}
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	text, marked := bytes.CutPrefix(old, byteOrderMark)
	if text, err = edit(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))); err != nil {
		return err
	}
	if bytes.Contains(old, []byte("\r\n")) {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	if marked {
		text = append(bytes.Clone(byteOrderMark), text...)
	}
	return atomicfile.Write(path, text, mode)
}
