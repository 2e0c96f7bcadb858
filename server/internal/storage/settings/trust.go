package settings

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/atomicfile"
	"lanehand/server/internal/storage/userdir"
)

// Grant trusts the project's settings, provided that they are still those with this digest.
func Grant(scope Scope, digest string) error {
	project, err := read(scope.ProjectFile())
	if err != nil {
		return err
	}
	if scope.WithAgentFiles(scope.trustOf(project)).Digest != digest {
		return ext.Errorf(ext.Conflict, "%s changed since it was shown; run `lanehand trust` again", project.path)
	}
	return errors.Join(scope.grant(project), scope.trustAgentFiles())
}

func (s Scope) grant(project *file) error {
	if err := s.keepBans(project.settings.Permissions.Deny); err != nil {
		return err
	}
	return atomicfile.Write(s.trustFile(), []byte(s.trustOf(project).Digest), 0o600)
}

// Revoke takes trust back.
func Revoke(scope Scope) error {
	return errors.Join(os.RemoveAll(scope.trustFile()), os.RemoveAll(scope.trustFileOf(scope.Root)+agentsSuffix))
}

// Notices tells the user of the settings that are being ignored.
func (l Loaded) Notices() []ext.Notice {
	if l.Trust.Trusted {
		return nil
	}
	return []ext.Notice{{
		Level: ext.LevelWarning, Remedy: ext.RemedyTrust,
		Text: fmt.Sprintf("%s would run or grant something, so those parts are ignored. See and allow them with `lanehand trust`.", l.Trust.File),
	}}
}

// trustFile is in the user's own folder: nothing that arrives with a project can vouch for it.
func (s Scope) trustFile() string { return s.trustFileOf(s.projectDir()) }

func (s Scope) trustFileOf(projectDir string) string {
	project := s.Repository + "\x00" + strings.TrimPrefix(projectDir, s.Root)
	return filepath.Join(userdir.Data(s.Env), "trust", fmt.Sprintf("%.16x", sha256.Sum256([]byte(project))))
}

// trustOf digests the grants rather than the file, so that a comment or another deny rule needs no new consent.
func (s Scope) trustOf(project *file) ext.Trust {
	trust := ext.Trust{File: project.path}
	for _, given := range project.given() {
		if given.needsTrust {
			trust.Grants = append(trust.Grants, spell(given.key, given.value)...)
		}
	}
	for _, ban := range s.lifted(project) {
		trust.Grants = append(trust.Grants, fmt.Sprintf("permissions.deny no longer has %q", ban))
	}
	trust.Digest = digestOf(trust.Grants)
	stored, _ := os.ReadFile(s.trustFile())
	trust.Trusted = len(trust.Grants) == 0 || string(stored) == trust.Digest
	return trust
}

func digestOf(grants []string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(grants, "\n"))))
}

// spell writes a value as `key = value` lines, with anything unprintable escaped.
func spell(key string, value reflect.Value) (lines []string) {
	switch kind := value.Kind(); {
	case kind == reflect.Pointer:
		return spell(key, value.Elem())
	case kind == reflect.Struct:
		for field, member := range value.Fields() {
			if !member.IsZero() {
				lines = append(lines, spell(join(key, field.Tag.Get("toml")), member)...)
			}
		}
	case kind == reflect.Map:
		for name, entry := range value.Seq2() {
			lines = append(lines, spell(join(key, quoteKey(name.String())), entry)...)
		}
		slices.Sort(lines)
	case kind == reflect.Slice && value.Type().Elem().Kind() == reflect.Struct:
		for i := range value.Len() {
			lines = append(lines, spell(fmt.Sprintf("%s[%d]", key, i), value.Index(i))...)
		}
	case kind == reflect.Slice:
		items := make([]string, value.Len())
		for i := range items {
			items[i] = fmt.Sprintf("%#v", value.Index(i))
		}
		lines = []string{fmt.Sprintf("%s = [%s]", key, strings.Join(items, ", "))}
	default:
		lines = []string{fmt.Sprintf("%s = %#v", key, value)}
	}
	return lines
}

func quoteKey(name string) string {
	if quoted := strconv.Quote(name); quoted[1:len(quoted)-1] != name || strings.ContainsAny(name, ". =") {
		return quoted
	}
	return name
}
