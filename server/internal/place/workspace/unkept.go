package workspace

import (
	"path/filepath"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/place/snapshot"
	"lanehand/server/internal/rules/prompt"
)

// Unkept lists the files and folders that no snapshot holds, but for those that the user lets agents write to all the same.
func (w Workspace) Unkept() []snapshot.Unkept {
	all := w.host.Snapshots.Unkept(w.Root)
	if len(all) == 0 {
		return nil
	}
	allowed := slices.DeleteFunc(w.FurtherWritable(), func(folder string) bool { return !isWithin(w.Root, folder) })
	return slices.DeleteFunc(slices.Clone(all), func(unkept snapshot.Unkept) bool {
		return unkept.Why != "" && isWithinAny(allowed, filepath.Join(w.Root, string(unkept.Name)))
	})
}

// DescribeUnkept tells the user of those, and of what guards them. It is "" if there are none.
func (w Workspace) DescribeUnkept() string {
	unkept := slices.DeleteFunc(w.Unkept(), func(unkept snapshot.Unkept) bool { return unkept.Why == "" })
	if len(unkept) == 0 {
		return ""
	}
	text := ext.PathText(string(unkept[0].Name)) + " " + unkept[0].Why
	if len(unkept) > 1 {
		var others []string
		for _, other := range unkept[1:] {
			others = append(others, string(other.Name))
		}
		text += ", and Lanehand has no copy of " + prompt.Listed(others) + " either"
	}
	switch {
	case w.Sandboxed():
		text += ". That is read-only to the agent, until you list it under [sandbox] writable."
	case w.Policy.mode == ext.ModeUnrestricted:
		text += ". A change to that cannot be undone, and nothing stops one in this mode."
	default:
		text += ". A change to that cannot be undone, so the agent must ask before each one."
	}
	return text
}

// maxUnkeptMounts bounds what starting a sandbox costs, which grows faster than the number of its mounts.
const maxUnkeptMounts = 64

// unkeptMounts returns the paths to make read-only. Where there are very many, folders stand for the deepest.
// It leaves alone what is in the folders that tools keep their own state in, as a repository at ~ has.
func (w Workspace) unkeptMounts(tools []string) (paths []string) {
	var gitDirs []string
	for _, unkept := range w.Unkept() {
		path := filepath.Join(w.Root, string(unkept.Name))
		if unkept.Why == "" {
			gitDirs = append(gitDirs, path)
		} else if !isWithinAny(tools, path) {
			paths = append(paths, path)
		}
	}
	depth := func(path string) int { return strings.Count(path, string(filepath.Separator)) }
	for len(paths) > maxUnkeptMounts {
		deepest := depth(slices.MaxFunc(paths, func(a, b string) int { return depth(a) - depth(b) }))
		for i, path := range paths {
			if depth(path) == deepest {
				paths[i] = filepath.Dir(path)
			}
		}
		paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	}
	return append(paths, gitDirs...)
}

func isWithinAny(folders []string, path string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return isWithin(folder, path) })
}
