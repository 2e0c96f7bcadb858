package sandbox

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"lanehand/server/proc"
)

// Programs leave their sockets and scratch files in a few shared folders. A command gets empty ones of its own.

const sharedTemp = "/tmp"

var sharedFolders = []string{sharedTemp, "/var/tmp", "/run"}

// servesAll are the entries of /run that hold files, and no way to talk to anything.
var servesAll = []string{"/run/media", "/run/wrappers", "/run/resolvconf", "/run/systemd/resolve/stub-resolv.conf", "/run/NetworkManager/resolv.conf"}

func isShared(path string) bool {
	return withinAny(sharedFolders, path)
}

// mentions is all the text in which a command can be given a path.
func (l Layout) mentions(c proc.Cmd, program string) string {
	return strings.Join(slices.Concat([]string{c.Dir, program}, c.Argv, c.Env.With(), resolved(slices.Concat(l.Writable, l.Protected))), "\n")
}

// withoutShared leaves in view only what a command is given: the entries of /tmp that it names, and the folders on its PATH.
func withoutShared(c proc.Cmd, named string, m mounts) (args []string) {
	for _, folder := range sharedFolders {
		if !isFolder(folder) || m[folder] != "" || !slices.Equal(resolved([]string{folder}), []string{folder}) {
			continue
		}
		args = append(args, hidden, folder)
		if folder == "/run" {
			args = append(args, linksIn(folder)...)
			continue
		}
		for _, path := range entriesNamed(folder, named) {
			info, err := os.Lstat(path)
			switch {
			case err != nil, path == Temp, m[path] != "", info.Mode()&os.ModeSocket != 0:
			case info.Mode()&os.ModeSymlink != 0:
				args = append(args, linkAt(path)...)
			default:
				args = append(args, readOnly, path, path)
			}
		}
	}
	for _, path := range slices.Concat(servesAll, filepath.SplitList(c.Env.Get("PATH"))) {
		// NixOS has links here, which lead out of the folder.
		top := strings.SplitN(path, "/", 4)
		if _, err := os.Stat(path); err == nil && len(top) > 2 && top[1] == "run" && !isLink("/run/"+top[2]) {
			args = append(args, readOnly, path, path)
		}
	}
	return args
}

// entriesNamed returns the entries of a folder that a text may name. A name can end wherever a word can.
func entriesNamed(folder, text string) (paths []string) {
	const longestName = 255
	for _, tail := range strings.Split(text, folder+"/")[1:] {
		for at, r := range tail[:min(len(tail), longestName)] + "\n" {
			endsWord := !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) && !strings.ContainsRune("._-", r)
			if name := tail[:at]; endsWord && filepath.IsLocal(name) && name != "." {
				paths = append(paths, filepath.Join(folder, name))
			}
			if r == '/' || r == '\n' {
				break
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func linksIn(folder string) (args []string) {
	// What cannot be listed leads nowhere.
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if entry.Type()&os.ModeSymlink != 0 {
			args = append(args, linkAt(filepath.Join(folder, entry.Name()))...)
		}
	}
	return args
}

// linkAt returns the arguments that make a link again, unless it has gone.
func linkAt(path string) []string {
	target, err := os.Readlink(path)
	if err != nil {
		return nil
	}
	return []string{"--symlink", target, path}
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

// socketMasks lists the sockets that programs of this machine listen on, and that a command would have in view. Those of
// an entry of /tmp have a list of their own, since other commands do not see it.
func (l Layout) socketMasks(named string) map[string][]string {
	lists, granted := map[string][]string{"sockets": nil}, resolved(slices.Concat(l.Sockets, l.Hidden))
	table, _ := os.ReadFile("/proc/net/unix")
	for line := range strings.Lines(string(table)) {
		_, path, hasFile := strings.Cut(strings.TrimSuffix(line, "\n"), " /")
		path = "/" + path
		if !hasFile || within("/run", path) || within("/var/run", path) {
			continue
		}
		list := "sockets"
		if entry := sharedEntry.FindString(path); entry != "" && !strings.Contains(named, entry) {
			continue
		} else if entry != "" {
			list += " in " + entry
		}
		masked := lists[list]
		if !slices.Contains(masked, path) && !withinAny(granted, path) {
			masked = append(masked, path)
		}
		// An empty list replaces the last one too, and so uncovers what has been granted since.
		lists[list] = masked
	}
	return lists
}

var sharedEntry = regexp.MustCompile(`^(/var)?/tmp/[^/]+`)
