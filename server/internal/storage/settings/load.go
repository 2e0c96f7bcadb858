package settings

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/storage/userdir"
	"lanehand/server/proc"
)

// Scope says whose settings to read.
type Scope struct {
	// Dir is where the work is. The project's file is the nearest from there up to Root, the top of the checkout.
	Dir, Root string
	// Repository is the same for all checkouts of a repository, which share their trust.
	Repository string
	// Origin is set for one of our worktrees: it is the user's checkout, whose settings apply there. What an agent
	// writes in a worktree thus never takes effect.
	Origin string
	Env    proc.Env
}

// Loaded is the settings in force.
type Loaded struct {
	Settings
	// ProjectDir holds .lanehand/, or would. Patterns are relative to it.
	ProjectDir string
	Trust      ext.Trust
}

// Load reads both files afresh, so that an edit applies at once.
func Load(scope Scope) (Loaded, error) {
	if scope.Origin != "" {
		dir := scope.Origin + strings.TrimPrefix(scope.Dir, scope.Root)
		loaded, err := Load(Scope{Dir: dir, Root: scope.Origin, Repository: scope.Repository, Env: scope.Env})
		loaded.ProjectDir = scope.Root + strings.TrimPrefix(loaded.ProjectDir, scope.Origin)
		return loaded, err
	}
	loaded := Loaded{Settings: defaults(), ProjectDir: scope.projectDir()}
	user, err := read(scope.UserFile())
	if err != nil {
		return loaded, err
	}
	project, err := read(scope.ProjectFile())
	if err != nil {
		return loaded, err
	}
	loaded.Trust = scope.trustOf(project)
	target := reflect.ValueOf(&loaded.Settings).Elem()
	for _, given := range user.given() {
		given.applyTo(target)
	}
	for _, given := range project.given() {
		if loaded.Trust.Trusted || !given.needsTrust {
			given.applyTo(target)
		}
	}
	loaded.Permissions.Deny = slices.Concat(loaded.Permissions.Deny, scope.lifted(project), scope.outerBans())
	return loaded, nil
}

// UserFile is the path of the user's settings, which need not exist.
func (s Scope) UserFile() string { return filepath.Join(userdir.Config(s.Env), "config.toml") }

// ProjectFile is the path of the project's settings, which need not exist.
func (s Scope) ProjectFile() string { return filepath.Join(s.projectDir(), projectFile) }

const projectFile = ".lanehand/config.toml"

func (s Scope) projectDir() string {
	for dir := s.Dir; len(dir) > len(s.Root) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, projectFile)); err == nil {
			return dir
		}
	}
	return s.Root
}

// setting is one value that a file gives.
type setting struct {
	key string
	// index leads from Settings to its field.
	index      []int
	value      reflect.Value
	needsTrust bool
	adds       bool
}

// given lists the values that the file sets. A map or a list counts as one.
func (f *file) given() []setting { return f.under(setting{value: reflect.ValueOf(f.settings)}) }

func (f *file) under(table setting) (all []setting) {
	for field, value := range table.value.Fields() {
		s := setting{
			key:        join(table.key, field.Tag.Get("toml")),
			index:      append(table.index[:len(table.index):len(table.index)], field.Index...),
			value:      value,
			needsTrust: table.needsTrust || field.Tag.Get("trust") != "",
			adds:       field.Tag.Get("merge") == "add",
		}
		if value.Kind() == reflect.Struct {
			all = append(all, f.under(s)...)
		} else if f.lines[s.key] > 0 {
			all = append(all, s)
		}
	}
	return all
}

func (s setting) applyTo(settings reflect.Value) {
	switch target := settings.FieldByIndex(s.index); {
	case s.adds:
		target.Set(reflect.AppendSlice(target, s.value))
	case target.Kind() == reflect.Map && !target.IsNil():
		for name, entry := range s.value.Seq2() {
			target.SetMapIndex(name, entry)
		}
	default:
		target.Set(s.value)
	}
}
