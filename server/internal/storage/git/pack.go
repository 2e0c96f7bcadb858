package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"lanehand/server/atomicfile"
	"lanehand/server/proc"
)

// IsID reports whether text from another machine is an object's id, and so safe to hand to git.
func IsID(text string) bool {
	matches, _ := regexp.MatchString(`^([0-9a-f]{40}|[0-9a-f]{64})$`, text)
	return matches
}

// IsPlainPath reports whether a path from another machine, with forward slashes, stays among a checkout's own files.
func IsPlainPath(name string) bool {
	inGit := slices.Contains(strings.Split(strings.ToLower(filepath.ToSlash(name)), "/"), ".git")
	return filepath.IsLocal(name) && path.Clean(name) == name && name != "." && !inGit
}

// ObjectFormat is the repository's hash function.
func (r Repo) ObjectFormat(ctx context.Context) (string, error) {
	return r.line(ctx, "", "rev-parse", "--show-object-format")
}

// NewEmpty makes a folder a repository with no commit, unless it is one.
func NewEmpty(ctx context.Context, dir, format string, env proc.Env) error {
	if exists(filepath.Join(dir, ".git", "objects")) {
		return nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	_, err := Visit(Place{Root: dir}, env).run(ctx, "", "init", "-q", "--template=", "--object-format="+format)
	return err
}

// Pinned lists the commits that are pinned under a folder.
func (r Repo) Pinned(ctx context.Context, folder string) ([]string, error) {
	out, err := r.run(ctx, "", "for-each-ref", "--format=%(objectname)", pinPrefix+folder)
	return strings.Fields(out), err
}

// Stock is what a repository has: some commits, with their history as far back as the commits Shallow.
type Stock struct{ Commits, Shallow []string }

// Pack writes what another repository lacks of some commits. Those that it has may be unknown here.
func (r Repo) Pack(ctx context.Context, wanted []string, stock Stock, out io.Writer) error {
	var revisions []string
	for _, end := range onlyIDs(stock.Shallow) {
		revisions = append(revisions, "--shallow "+end)
	}
	revisions = append(revisions, wanted...)
	had := onlyIDs(stock.Commits)
	if len(had) > 0 {
		known, err := r.guarded().run(ctx, strings.Join(had, "\n")+"\n", "cat-file", "--batch-check=%(objecttype) %(objectname)")
		if err != nil {
			return err
		}
		for line := range strings.Lines(known) {
			if id, isCommit := strings.CutPrefix(strings.TrimSpace(line), "commit "); isCommit {
				revisions = append(revisions, "^"+id)
			}
		}
	}
	input := strings.Join(revisions, "\n") + "\n"
	return r.stream(ctx, input, out, "pack-objects", "--quiet", "--revs", "--thin", "--delta-base-offset", "--stdout")
}

func onlyIDs(texts []string) []string {
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return !IsID(text) })
}

// TakePack adds a pack from the user's own repository.
func (r Repo) TakePack(ctx context.Context, pack io.Reader) error {
	argv := slices.Concat([]string{"git"}, r.options, []string{"index-pack", "--stdin", "--fix-thin"})
	return r.explain(proc.Run(ctx, proc.Cmd{Argv: argv, Dir: r.Root, Env: r.shared().env, Stdin: pack}))
}

// Unpack adds a pack that nobody vouches for to our own objects. It refuses malformed objects, such as a tree with .git in it.
func (r Repo) Unpack(ctx context.Context, pack []byte) error {
	_, err := r.run(ctx, string(pack), "unpack-objects", "-q", "--strict")
	if _, isExit := err.(*proc.ExitError); isExit { //nolint:errorlint // a full disk wraps it
		return fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	return err
}

// ErrMalformed is a pack that git does not take.
var ErrMalformed = errors.New("the pack is malformed")

// Shallow lists the commits at which a shallow clone's history ends.
func (p Place) Shallow() ([]string, error) {
	ends, err := os.ReadFile(filepath.Join(p.CommonDir, "shallow"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return strings.Fields(string(ends)), err
}

// AddShallow has history end at more commits.
func (p Place) AddShallow(ends []string) error {
	have, err := p.Shallow()
	if err != nil || len(ends) == 0 {
		return err
	}
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(have, ends))))
	return atomicfile.Write(filepath.Join(p.CommonDir, "shallow"), []byte(strings.Join(all, "\n")+"\n"), 0o644)
}
