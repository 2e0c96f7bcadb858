package coverage

import (
	"os"
	"strings"
)

// Trace is what one test, or one piece of shared work, touched. Its paths may also be absolute. A language leaves out
// the toolchain's and installed packages' files; the engine drops what is in the system's temporary folder.
type Trace struct {
	// Hits has an entry, which may be empty, for each source file that was loaded.
	Hits map[string]Hits `json:"hits,omitempty"`
	// Reads are the files that were read or looked for, present or not. A folder stands for the names in it.
	Reads []string `json:"reads,omitempty"`
	// Probes are paths of which only existence and type were asked.
	Probes []string `json:"probes,omitempty"`
	// Writes are files that the tests wrote. Their change during the run is not taken for an edit.
	Writes []string `json:"writes,omitempty"`
	// Trees are folders in which anything may have been used, as by a subprocess that could not be followed.
	Trees []string `json:"trees,omitempty"`
	// Variables are the environment variables that were read, set or not. AnyName stands for the list of names.
	Variables []string `json:"variables,omitempty"`
	// Names are those, with a leading dot, that were looked up as it ran and that no outline shows it to use.
	Names []string `json:"names,omitempty"`
	// Leans are keys of shared traces: imports, fixtures, memoised values. Shared traces may lean on each other, in
	// cycles too. Leaning on a key that is never reported leaves the test stale.
	Leans []string `json:"leans,omitempty"`
	// Parts gives, for a test, the key of the shared trace of each part that can be left out singly, such as a row of a
	// table. One that was left out, as Target.Skip asked, has "".
	Parts map[string]string `json:"parts,omitempty"`
	// Contends names what it used, beyond Writes and Trees, that another process may want at the same time. See Divider.
	Contends []string `json:"contends,omitempty"`
	// Doubt, if set, says why the trace is incomplete. Its tests stay stale for that reason.
	Doubt string `json:"doubt,omitempty"`
}

// Hits is what ran in one source file, in whichever form the recorder has. A hit node's ancestors count as hit, and
// a test's own function (Test.Line) always does.
type Hits struct {
	// Lines hit the statements that span them. The first line of a function, and the last of a closure, count
	// for its body only if it was entered.
	Lines []int `json:"lines,omitempty"`
	// Entered has a line in the head of each function that was entered: the innermost functions spanning it are hit.
	Entered []int `json:"entered,omitempty"`
	// Nodes are indexes into the file's outline.
	Nodes []int `json:"nodes,omitempty"`
}

// Examine notes a path that was only asked about. For a file that counts as a read, since its size tells of its content.
func (t *Trace) Examine(path string) {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		t.Reads = append(t.Reads, path)
	} else {
		t.Probes = append(t.Probes, path)
	}
}

// EveryVariable is Trace.Variables for code that goes through the whole environment.
func (w *Workspace) EveryVariable() []string {
	return append(w.variableNames(), AnyName)
}

func (w *Workspace) variableNames() []string {
	names := w.Env.Steady()
	for i, entry := range names {
		names[i], _, _ = strings.Cut(entry, "=")
	}
	return names
}
