package coverage

import (
	"slices"
	"strings"

	"lanehand/coverage/usual"
)

// noteOutput keeps what a process that we could not follow most likely wrote from counting as an edit during the run.
// That is a new file, one that every run has written since it was new, or one with a name that is usual for output.
func (r *recorder) noteOutput(file string) {
	if !Within(r.project.Dir, file) {
		return
	}
	_, existed := r.before.entries[file]
	if existed && !r.before.edited(contentFact, file, r.tree.load(file)) {
		return
	}
	if !existed || usual.MayWrite(strings.TrimPrefix(file, r.project.Dir+"/")) || r.wroteLastTime(file) {
		r.before.written[file] = true
		r.written.Store(file, true)
		r.batch.Outputs = append(r.batch.Outputs, file)
	}
}

func (r *recorder) wroteLastTime(file string) bool {
	last := r.history.latest(r.batch.Project, r.w.Root)
	return last != nil && slices.Contains(last.Outputs, file)
}

// isOutput reports whether tests have written a file, in any checkout.
func (e *Engine) isOutput(file string) bool {
	_, written := e.written.Load(file)
	return written
}
