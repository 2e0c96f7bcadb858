package checkout

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/git"
)

// proposal is a tree that is to be committed on top of a tip.
type proposal struct {
	site  *site
	tip   git.Tip
	tree  string
	paths []string
	// hooked is the tree, as hooks changed it, that the user has agreed to.
	message, hooked string
}

// commit is one that has been made, and is on no branch yet.
type commit struct{ id, tree, message string }

func (c commit) subject() string {
	subject, _, _ := strings.Cut(c.message, "\n")
	return subject
}

// HookChanges reports that a hook changed what was to be committed. Naming Tree in the next attempt agrees to that.
type HookChanges struct {
	Tree, Patch string
	Paths       []string
}

func (h *HookChanges) Error() string {
	return fmt.Sprintf("The pre-commit hook changed %s after the review. Nothing was committed.", listed(h.Paths))
}

// Gate describes a commit that is about to land.
type Gate struct {
	Review, Session, Root string
	Parent, Commit        string
	Paths                 []string
	// Reviewed is false for a commit that no person has reviewed.
	Reviewed bool
}

// GateError refuses a commit. Text is for the user, Output is the evidence, and Feedback is for the agent.
type GateError struct{ Text, Output, Feedback string }

func (e *GateError) Error() string { return e.Text }

// commit makes the proposal's commit, with the user's hooks around it, and hands it to land.
func (m *Manager) commit(ctx context.Context, offer proposal, land func(commit) error) error {
	repo, made := offer.site.repo(ctx), commit{tree: offer.tree}
	m.mu.Lock()
	agreed := offer.hooked != "" && m.hooked[offer.tree] == offer.hooked
	m.mu.Unlock()
	if agreed {
		made.tree = offer.hooked
	}
	hooks, err := repo.Hooks(ctx, offer.tip, made.tree)
	if err != nil {
		return err
	}
	defer hooks.Close()
	if !agreed {
		if made.tree, err = hooks.Check(ctx, offer.tree); err != nil {
			return err
		}
	}
	if made.tree != offer.tree && made.tree != offer.hooked {
		return m.hookChanges(ctx, repo, offer.tree, made.tree)
	}
	if made.message, err = hooks.Message(ctx, offer.message); err != nil {
		return err
	}
	made.message = strings.TrimSpace(made.message)
	if made.id, err = repo.Commit(ctx, made.tree, offer.tip.Commit, made.message); err != nil {
		return err
	}
	if err := land(made); err != nil {
		return err
	}
	// As in git, this hook cannot fail a commit.
	if err := hooks.After(ctx); err != nil {
		m.Log.Warn("the post-commit hook failed", zap.Error(err))
	}
	return nil
}

func (m *Manager) hookChanges(ctx context.Context, repo git.Repo, reviewed, hooked string) error {
	difference, err := repo.Diff(ctx, reviewed, hooked)
	patch, failed := repo.Patch(ctx, reviewed, hooked)
	if err := errors.Join(err, failed); err != nil {
		return err
	}
	defer m.lock()()
	m.hooked[reviewed] = hooked
	return &HookChanges{Tree: hooked, Patch: patch, Paths: difference.Paths()}
}

func atRest(repo git.Repo) error {
	if what := repo.Underway(); what != "" {
		return ext.Errorf(ext.Conflict, "a %s is under way in %s, so nothing was changed; finish or abort it first", what, repo.Root)
	}
	return nil
}

// stillAt checks that a checkout is where a step was planned for.
func stillAt(ctx context.Context, repo git.Repo, tip git.Tip) error {
	head, err := repo.Head(ctx)
	if err == nil && head != tip {
		return ext.Errorf(ext.Conflict, "the branch in %s has moved or been switched, so nothing was changed", repo.Root)
	}
	return errors.Join(err, atRest(repo))
}

// addBranch has the plan move the checkout's branch from tip to a commit.
func (p *plan) addBranch(ctx context.Context, tip git.Tip, made commit) error {
	p.Title, p.Ref = "Commit "+made.subject(), &refMove{tip.Ref, tip.Commit, made.id}
	return stillAt(ctx, p.site.repo(ctx), tip)
}

// addIndex has the index follow the branch, so that what was staged stays staged. Where staged lines overlap the
// commit's, the commit's are taken, and the paths are returned.
func (p *plan) addIndex(ctx context.Context) (overlaps []string, err error) {
	repo := p.site.repo(ctx)
	difference, err := repo.Diff(ctx, p.Ref.From, p.Ref.To)
	if err != nil {
		return nil, err
	}
	old, err1 := repo.Read(ctx, difference.Old)
	committed, err2 := repo.Read(ctx, difference.New)
	staged, err3 := readIndex(ctx, repo, difference.Paths())
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}
	moves := map[string]move{}
	for _, mv := range p.index {
		moves[mv.path] = mv
	}
	for _, path := range difference.Paths() {
		mv, planned := moves[path]
		if !planned {
			mv = move{path, staged[path], staged[path]}
		}
		var clean bool
		if mv.after, clean = review.Merge(old[path], committed[path], mv.after); !clean {
			overlaps = append(overlaps, path)
		}
		moves[path] = mv
	}
	p.index = slices.DeleteFunc(slices.Collect(maps.Values(moves)), func(mv move) bool { return mv.before == mv.after })
	return overlaps, nil
}

// addFiles has the plan carry the difference between two trees over to the files. It leaves alone, and returns, those
// where that overlaps what is on disk, which includes a new file whose place an untracked or ignored one has.
func (p *plan) addFiles(ctx context.Context, from, to string) (overlaps []string, err error) {
	s, repo := p.site, p.site.repo(ctx)
	difference, err := repo.Diff(ctx, from, to)
	if err != nil {
		return nil, err
	}
	paths := slices.DeleteFunc(difference.Paths(), func(path string) bool {
		return difference.Old[path].Mode == git.Submodule || difference.New[path].Mode == git.Submodule
	})
	now, err := s.readAll(paths)
	if err != nil {
		return nil, err
	}
	before, err := s.forms(ctx, difference.Old)
	after, failed := s.forms(ctx, difference.New)
	if err := errors.Join(err, failed); err != nil {
		return nil, err
	}
	var moves []move
	for _, path := range paths {
		form := before.nearest(path, now[path])
		moves = append(moves, move{path, before[form][path], after[form][path]})
	}
	if p.files, overlaps = carry(moves, now); p.Ref == nil {
		return overlaps, nil
	}
	// What a sparse checkout leaves out is not deleted, and changes only in the index.
	hidden, err := repo.Hidden(ctx, overlaps)
	return slices.DeleteFunc(overlaps, func(path string) bool {
		return now[path].Mode == review.Absent && slices.Contains(hidden[git.SkipWorktree], path)
	}), err
}
