package coverage

import (
	"context"
	"fmt"
	"slices"
)

// listing is the tests of one version of a file.
type listing struct {
	Tests []Test
}

// setupOf identifies all that a project's listings depend on, apart from each file's own content.
func (q *query) setupOf(p *project) string {
	values := []string{p.revision, p.key(), p.Toolchain, q.valueOf(p, setupFact, "")}
	for _, input := range slices.Concat(p.Inputs, p.Watch) {
		values = append(values, q.tree.load(input).version)
	}
	return digest(values)
}

func listingKey(setup, file, version string) string {
	return versionOf([]byte(setup + "\x00" + file + "\x00" + version))
}

// listed returns the tests of a file as it is now, if they are known.
func (q *query) listed(setup, file string) ([]Test, bool) {
	key := listingKey(setup, file, q.tree.load(file).version)
	if cached, ok := q.blobs.listings.Load(key); ok {
		return cached.([]Test), true
	}
	var l listing
	if !q.blobs.read(listingsFolder, key, &l) {
		return nil, false
	}
	q.blobs.listings.Store(key, l.Tests)
	return l.Tests, true
}

// remember saves the tests of one version of a file.
func (b *blobs) remember(key string, tests []Test) error {
	if known, ok := b.listings.Swap(key, tests); ok && slices.Equal(known.([]Test), tests) {
		return nil
	}
	return b.write(listingsFolder, key, listing{tests})
}

// discover lists those of a project's files whose tests are not known, and returns the ones that failed.
func (q *query) discover(p *project, files []string) (map[string]Failure, error) {
	setup := q.setupOf(p)
	q.tree.preload(files)
	unknown := slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		_, known := q.listed(setup, file)
		return known
	})
	if len(unknown) == 0 {
		return nil, nil
	}
	found := newCollector(q.w, func(Event) {})
	limited, stop := context.WithTimeoutCause(q.ctx, DefaultTimeout, fmt.Errorf("loading them took more than %v", DefaultTimeout))
	defer stop()
	failure := p.language.Discover(limited, q.w, p.Project, unknown, found)
	if err := q.ctx.Err(); err != nil {
		return nil, err
	}
	for _, file := range unknown {
		tests, listed := found.listings[file]
		switch _, broken := found.broken[file]; {
		case broken:
		case failure != nil && !listed:
			found.broken[file] = Failure{Message: fmt.Sprintf("%s could not be listed: %v", p, failure)}
		default:
			if err := q.blobs.remember(listingKey(setup, file, q.tree.load(file).version), tests); err != nil {
				return nil, err
			}
		}
	}
	return found.broken, nil
}
