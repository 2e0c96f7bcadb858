package settings

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"lanehand/server/atomicfile"
)

// A project's deny rules hold without trust, but lifting one grants something. So each that has been seen is kept in the
// user's own folder, and stays in force until the user trusts a file without it.

// lifted returns the kept rules that the project's file no longer has, and keeps those that are new.
func (s Scope) lifted(project *file) []string {
	given, kept := project.settings.Permissions.Deny, readBans(s.trustFile())
	if added := without(given, kept); len(added) > 0 {
		// The rules hold as long as the project's file has them, so a folder that cannot be written loses only the memory.
		_ = s.keepBans(slices.Concat(kept, added))
	}
	return without(kept, given)
}

// outerBans are those of the projects around this one, which a new file in a subfolder would otherwise hide.
func (s Scope) outerBans() (bans []string) {
	for dir := s.projectDir(); len(dir) > len(s.Root) && dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		bans = append(bans, readBans(s.trustFileOf(dir))...)
	}
	return bans
}

const bansSuffix = ".deny"

func readBans(trustFile string) (bans []string) {
	text, _ := os.ReadFile(trustFile + bansSuffix)
	_ = json.Unmarshal(text, &bans)
	return bans
}

func (s Scope) keepBans(bans []string) error {
	text, err := json.Marshal(bans)
	if err != nil {
		return err
	}
	return atomicfile.Write(s.trustFile()+bansSuffix, text, 0o600)
}

func without(all, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(item string) bool { return slices.Contains(unwanted, item) })
}
