package rust

import (
	"context"
	"debug/elf"
	"embed"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"lanehand/coverage"
	"lanehand/coverage/braces"
	"lanehand/server/proc"
)

// A library is loaded into each test's process, and notes what that asks of the system. See recorder/watch.rs.

//go:embed recorder/watch.rs
var embedded embed.FS

// The folder is embedded, so this cannot fail.
var recorder, _ = fs.Sub(embedded, "recorder")

// buildWatcher returns the library, which it builds once, or "" where it cannot be used.
func (r *run) buildWatcher(ctx context.Context) string {
	folder, err := r.w.Unpack(recorder)
	// LD_PRELOAD has no way to quote.
	if err != nil || runtime.GOOS != "linux" || strings.ContainsAny(folder, " :") {
		return ""
	}
	library := filepath.Join(folder, r.host+".so")
	if coverage.Exists(library) {
		return library
	}
	built := filepath.Join(r.job, "watch.so")
	// A symbol that is missing must fail here, and not in each test that loads the library.
	compile := r.w.Command(r.dir, "rustc", "--edition=2021", "--crate-type=cdylib", "-O", "-Cpanic=abort", "-Clink-arg=-Wl,-z,defs",
		"-o", built, filepath.Join(folder, "watch.rs"))
	if proc.Run(ctx, compile) != nil || os.Rename(built, library) != nil {
		return ""
	}
	return library
}

// preload returns what LD_PRELOAD is to be for a test.
func (r *run) preload() string { return strings.TrimSpace(r.w.Env.Get("LD_PRELOAD") + " " + r.watcher) }

// watched has a test's process leave its notes beside its profiles.
func (r *run) watched(c proc.Cmd, stem string) proc.Cmd {
	if r.watcher != "" {
		c.Env = c.Env.With("LD_PRELOAD="+r.preload(), "LANEHAND_RUST_PRELOAD="+r.w.Env.Get("LD_PRELOAD"), "LANEHAND_RUST_USED="+stem+".used")
	}
	return c
}

// The first letters of the library's notes.
const (
	noteRead     = 'r'
	noteWrite    = 'w'
	noteProbe    = 'p'
	noteVariable = 'v'
	noteStart    = 's'
)

// reading are the names through which code gets at files.
var reading = braces.Global("fs", "File", "OpenOptions", "Path", "PathBuf", "read_to_string", "read_dir", "file", "CARGO_MANIFEST_DIR")

// addUses adds what a process was seen to use to its trace, and reports whether it started another.
// If it was not watched, it may have read any variable, and any source if its code has to do with files.
func (r *run) addUses(trace *coverage.Trace, stem string, m *programMap, used names) (starts bool) {
	notes := strings.FieldsFunc(r.w.Text(stem+".used"), func(c rune) bool { return c == 0 })
	if len(notes) == 0 || m.listsVariables {
		trace.Leans = append(trace.Leans, environmentKey)
	}
	if len(notes) == 0 && used.any(reading) {
		trace.Leans = append(trace.Leans, sourcesKey)
	}
	// The standard runner asks this once, whatever the test does.
	if at := slices.Index(notes, "vTERM"); at >= 0 {
		notes = slices.Delete(notes, at, at+1)
	}
	for _, note := range notes {
		switch name := note[1:]; note[0] {
		case noteRead:
			trace.Reads = append(trace.Reads, name)
		case noteWrite:
			trace.Writes = append(trace.Writes, name)
		case noteProbe:
			trace.Examine(name)
		case noteVariable:
			trace.Variables = append(trace.Variables, name)
		case noteStart:
			starts = true
		}
	}
	return starts
}

// listing matches the symbol by which a program goes through the environment, in both of Rust's manglings.
var listing = regexp.MustCompile(`3env\w*(4Vars|6VarsOs)\w*8Iterator4next|env\.\.Vars(Os)?\$u20\$as\$u20\$core\.\.iter`)

// listsVariables reports whether a program may go through the environment, which it needs no library for.
func listsVariables(program string) bool {
	file, err := elf.Open(program)
	if err != nil {
		return true
	}
	defer file.Close()
	table := file.Section(".strtab")
	if table == nil {
		return true
	}
	// If they cannot be read, there are none.
	symbols, _ := table.Data()
	for symbol := range strings.SplitSeq(string(symbols), "\x00") {
		if strings.Contains(symbol, "Vars") && listing.MatchString(symbol) {
			return true
		}
	}
	return len(symbols) == 0
}
