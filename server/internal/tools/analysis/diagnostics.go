package analysis

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	ext "lanehand/protocol-ext"
)

const (
	maxChecked  = 100
	maxProblems = 40
)

// Diagnostics returns all that a file's server has to say of it as it is on disk now, hints included, by line.
func (s *Service) Diagnostics(ctx context.Context, place Place, name string) (found []ext.Diagnostic, err error) {
	err = s.withFile(ctx, place, name, func(ctx context.Context, server *server, path string) error {
		found, err = server.diagnostics(ctx, path)
		return err
	})
	return found, err
}

// withFile is with for the server of one file.
func (s *Service) withFile(ctx context.Context, place Place, name string, work func(ctx context.Context, server *server, path string) error) error {
	path, err := place.find(name)
	if err != nil {
		return err
	}
	lang, err := place.languageOf(path)
	if err != nil {
		return err
	}
	files, err := place.files(ctx)
	if err != nil {
		return err
	}
	return s.with(ctx, place, lang, files, func(ctx context.Context, server *server) error { return work(ctx, server, path) })
}

// Problems lists errors and warnings, the errors first. It names whatever it could not check.
func (s *Service) Problems(ctx context.Context, place Place, query ext.CodePath) (string, error) {
	files, err := place.files(ctx)
	if err != nil {
		return "", err
	}
	paths, err := place.toCheck(ctx, query.Path, files)
	if err != nil {
		return "", err
	}
	var notes []string
	if len(paths) > maxChecked {
		paths, notes = paths[:maxChecked], []string{fmt.Sprintf("Not checked: %d more files; name a smaller folder.", len(paths)-maxChecked)}
	}
	lines, checked := map[string][]string{}, 0
	var failure error
	for _, group := range place.byLanguage(paths) {
		err := s.with(ctx, place, group.language, files, func(ctx context.Context, server *server) error {
			for _, path := range group.paths {
				found, err := server.diagnostics(ctx, path)
				if ctx.Err() != nil {
					return context.Cause(ctx)
				} else if err != nil {
					failure, notes = err, append(notes, fmt.Sprintf("Not checked: %s: %v", place.show(path), err))
					continue
				}
				checked++
				for _, d := range found {
					message := cut(strings.Join(strings.Fields(d.Message), " "), 300)
					lines[d.Severity] = append(lines[d.Severity], fmt.Sprintf("%s:%d: %s: %s", place.show(path), d.Line, d.Severity, message))
				}
			}
			return nil
		})
		if err != nil {
			failure, notes = err, append(notes, fmt.Sprintf("Not checked: %s files: %v", group.name, err))
		}
	}
	if checked == 0 {
		return "", failure
	}
	answer := cmp.Or(atMost(maxProblems, slices.Concat(lines["error"], lines["warning"])), fmt.Sprintf("No errors or warnings in %d file(s).", checked))
	return strings.TrimSpace(answer + "\n" + atMost(5, notes)), nil
}

// toCheck lists a file, a folder's source files, or for "" those that are uncommitted. There is at least one.
func (p Place) toCheck(ctx context.Context, name string, files []string) ([]string, error) {
	under, none := p.Root, "no source file is uncommitted; name a file or a folder"
	var err error
	if name == "" {
		changes, err := p.Repo.Status(ctx)
		if err != nil {
			return nil, err
		}
		files = nil
		for _, change := range changes {
			files = append(files, filepath.Join(p.Root, change.Path))
		}
	} else if under, err = p.find(name); err != nil {
		return nil, err
	} else if none = "there is no source file at " + name; isFile(under) {
		_, err = p.languageOf(under)
		return []string{under}, err
	}
	if files = p.sources(under, files); len(files) == 0 {
		return nil, ext.Errorf(ext.NotFound, "%s", none)
	}
	return files, nil
}

// sources are those of the files in a folder that a server reads and the caller may.
func (p Place) sources(under string, files []string) []string {
	languages := p.languages()
	return slices.DeleteFunc(slices.Clone(files), func(path string) bool {
		return !within(under, path) || !isSource(languages, path) || !isFile(path) || !p.readable(path)
	})
}

func isSource(languages []language, path string) bool {
	return slices.ContainsFunc(languages, func(l language) bool { return l.reads(path) })
}

type group struct {
	language
	paths []string
}

func (p Place) byLanguage(paths []string) (groups []group) {
	for _, lang := range p.languages() {
		g, rest := group{language: lang}, []string{}
		for _, path := range paths {
			if lang.reads(path) {
				g.paths = append(g.paths, path)
			} else {
				rest = append(rest, path)
			}
		}
		if paths = rest; len(g.paths) > 0 {
			groups = append(groups, g)
		}
	}
	return groups
}
