package git

import (
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Needs is what a checkout of some commits takes beside the repository's own objects.
type Needs struct {
	// Submodules has the commits of each, by its path.
	Submodules map[string][]string
	// Filters are those that the commits' attributes name.
	Filters []string
	files   []Entry
}

var filterAttribute = regexp.MustCompile(`(?m)^[^#\n]*\sfilter=(\S+)`)

// NeedsOf reads the trees of commits.
func (r Repo) NeedsOf(ctx context.Context, commits ...string) (Needs, error) {
	needs := Needs{Submodules: map[string][]string{}}
	attributes := Entries{}
	for _, commit := range slices.Compact(slices.Sorted(slices.Values(commits))) {
		items, err := r.list(ctx, "ls-tree", "-r", "-z", "--full-tree", commit)
		if err != nil {
			return needs, err
		}
		for _, item := range items {
			head, name, _ := strings.Cut(item, "\t")
			fields := strings.Fields(head)
			switch found := entry(fields[0], fields[2]); {
			case found.Mode == Submodule:
				needs.Submodules[name] = slices.Compact(append(needs.Submodules[name], found.ID))
			case path.Base(name) == ".gitattributes":
				attributes[found.ID] = found
			default:
				needs.files = append(needs.files, found)
			}
		}
	}
	texts, err := r.Read(ctx, attributes)
	filters := map[string]bool{}
	for _, text := range texts {
		for _, match := range filterAttribute.FindAllStringSubmatch(text.Data, -1) {
			filters[match[1]] = true
		}
	}
	needs.Filters = slices.Sorted(maps.Keys(filters))
	return needs, err
}

// UsesLFS reports whether some of the files may be kept in Git LFS.
func (n Needs) UsesLFS() bool { return slices.Contains(n.Filters, lfs) }

// LargeObjects lists the objects of Git LFS that the files point to.
func (r Repo) LargeObjects(ctx context.Context, needs Needs) ([]string, error) {
	if !needs.UsesLFS() {
		return nil, nil
	}
	return r.PointedTo(ctx, needs.files)
}

// Decoding returns those of the filters, other than that of LFS, which change files as this repository checks them out.
func (r Repo) Decoding(ctx context.Context, filters []string) (decoding []string, err error) {
	for _, filter := range filters {
		if filter == lfs {
			continue
		}
		commands, err := r.optional(ctx, "config", "--get-regexp", `^filter\.`+regexp.QuoteMeta(filter)+`\.(smudge|process)$`)
		if err != nil {
			return nil, err
		}
		if commands != "" && !strings.HasSuffix(commands, ".smudge cat") {
			decoding = append(decoding, filter)
		}
	}
	return decoding, nil
}

// NormalizesLineEnds reports whether git's settings have it store text with LF, whatever a file has.
func (r Repo) NormalizesLineEnds(ctx context.Context) (bool, error) {
	value, err := r.line(ctx, "", "config", "--type=bool-or-str", "--default=false", "core.autocrlf")
	return value != "false", err
}
