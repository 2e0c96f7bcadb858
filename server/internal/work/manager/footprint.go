package manager

import (
	"context"
	"fmt"
	"maps"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
	"lanehand/server/internal/storage/git"
)

// footprint is what a task's own words say that it will change, as of one version of them.
type footprint struct {
	task.Footprint
	version string
}

// telling is the most files that a name may stand for. A commoner one says nothing of where the work is.
const telling = 5

// overlap returns the test for one look at the board. It adds what tasks have changed so far to what they announce.
func (m *Manager) overlap(ctx context.Context) task.Overlap {
	known := map[string]task.Footprint{}
	of := func(t *task.Task) task.Footprint {
		if _, ok := known[t.ID]; ok {
			return known[t.ID]
		}
		f := task.Footprint{Files: map[string]bool{}}
		// What a task in review will change is no longer a guess.
		if t.State != ext.TaskReview {
			announced := m.announced(ctx, t)
			f.Globs = announced.Globs
			maps.Copy(f.Files, announced.Files)
		}
		for _, file := range t.Result.Changed {
			f.Files[file] = true
		}
		if t.State == ext.TaskRunning && !t.Run.Here {
			for _, file := range m.Spaces.Worktrees.Tree(t.Queue, ext.CallerOf(ctx).Env).Touched(ctx, t.ID) {
				f.Files[file] = true
			}
		}
		known[t.ID] = f
		return f
	}
	return func(a, b *task.Task) string { return of(a).Shared(of(b)) }
}

// announced is what a task declares, and the files and symbols that its text names.
func (m *Manager) announced(ctx context.Context, t *task.Task) task.Footprint {
	if old := m.footprints[t.ID]; old.version != versionOf(t) {
		m.learn(ctx, t)
	}
	return m.footprints[t.ID].Footprint
}

func versionOf(t *task.Task) string {
	return task.Version(fmt.Sprint(t.Prompt, t.Options.Files, t.Origin))
}

// learn works out the footprints of a task and of all other ready ones from its checkout, with one look at the files.
func (m *Manager) learn(ctx context.Context, first *task.Task) {
	board := m.Board.Now()
	batch := []*task.Task{first}
	for _, t := range board.Tasks {
		if t.Closed() {
			delete(m.footprints, t.ID)
		} else if t.State == ext.TaskReady && t.Origin.Root == first.Origin.Root && m.footprints[t.ID].version != versionOf(t) {
			batch = append(batch, t)
		}
	}
	var symbols []string
	for _, t := range batch {
		_, named := task.Mentions(t.Prompt)
		symbols = append(symbols, named...)
	}
	// If the files cannot be read, what is declared still counts.
	var tracked git.Entries
	var mentioning map[string]map[string]bool
	if place, err := m.Spaces.Place.Locate(ctx, first.Origin.Root, ext.CallerOf(ctx).Env); err == nil {
		repo := git.Open(place, ext.CallerOf(ctx).Env)
		tracked, _ = repo.Tracked(ctx, nil)
		mentioning, _ = repo.Mentioning(ctx, symbols[:min(len(symbols), 1000)])
	}
	files := indexOf(tracked)
	for _, t := range batch {
		m.footprints[t.ID] = footprint{files.footprintOf(t, mentioning), versionOf(t)}
	}
}

// index finds a checkout's files.
type index struct {
	tracked git.Entries
	byName  map[string][]string
	folders map[string]bool
}

func indexOf(tracked git.Entries) index {
	in := index{tracked, map[string][]string{}, map[string]bool{}}
	for file := range tracked {
		in.byName[path.Base(file)] = append(in.byName[path.Base(file)], file)
		for folder := path.Dir(file); folder != "." && !in.folders[folder]; folder = path.Dir(folder) {
			in.folders[folder] = true
		}
	}
	return in
}

func (in index) footprintOf(t *task.Task, mentioning map[string]map[string]bool) task.Footprint {
	f := task.Footprint{Files: map[string]bool{}}
	for _, declared := range t.Options.Files {
		in.add(&f, path.Join(t.Origin.Folder, declared))
	}
	paths, symbols := task.Mentions(t.Prompt)
	for _, named := range paths {
		var ending []string
		for _, file := range in.byName[path.Base(named)] {
			if strings.HasSuffix("/"+file, "/"+named) {
				ending = append(ending, file)
			}
		}
		if own := path.Join(t.Origin.Folder, named); in.folders[own] || in.tracked[own].ID != "" || len(ending) == 0 && in.folders[path.Dir(own)] && path.Dir(named) != "." {
			ending = []string{own}
		}
		for _, file := range ending {
			if len(ending) <= telling {
				in.add(&f, file)
			}
		}
	}
	for _, symbol := range symbols {
		if len(mentioning[symbol]) <= telling {
			maps.Copy(f.Files, mentioning[symbol])
		}
	}
	return f
}

func (in index) add(f *task.Footprint, name string) {
	switch {
	case in.folders[name]:
		f.Globs = append(f.Globs, name+"/**")
	case in.tracked[name].ID != "" || !strings.ContainsAny(name, "*?[{"):
		f.Files[name] = true
	default:
		f.Globs = append(f.Globs, name)
		for file := range in.tracked {
			if doublestar.MatchUnvalidated(name, file) {
				f.Files[file] = true
			}
		}
	}
}
