package git

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"

	"lanehand/server/internal/rules/review"
	"lanehand/server/internal/storage/userdir"
)

// shadow is a git directory that shares the repository's objects and settings, but has its own index and converts no bytes.
func (r Repo) shadow() Repo {
	return r.with("GIT_DIR="+r.shadowDir(), "GIT_WORK_TREE="+r.Root, "GIT_OBJECT_DIRECTORY="+filepath.Join(r.CommonDir, "objects")).
		withIndex(filepath.Join(r.shadowDir(), "index")).
		configured("core.autocrlf=false", "core.checkStat=default", "core.trustctime=true", "core.preloadIndex=true").
		// A split index is rewritten only where it has changed.
		configured("core.splitIndex=true", "splitIndex.sharedIndexExpire=now")
}

func (r Repo) shadowDir() string { return filepath.Join(r.GitDir, "lanehand", "shadow") }

// prepareShadow creates the shadow if need be, and reports whether the repository's own ignore rules have changed.
func (r Repo) prepareShadow(ctx context.Context) (bool, error) {
	attributes := filepath.Join(r.shadowDir(), "info", "attributes")
	if _, err := os.Stat(attributes); err != nil {
		if err := r.createShadow(ctx); err != nil {
			return false, err
		}
	}
	rules, _ := os.ReadFile(filepath.Join(r.CommonDir, "info", "exclude"))
	if old, _ := os.ReadFile(filepath.Join(r.shadowDir(), "info", "exclude")); bytes.Equal(old, rules) {
		return false, nil
	}
	return true, writeFile(r.shadowDir(), "info/exclude", review.Content{Data: string(rules)})
}

func (r Repo) createShadow(ctx context.Context) error {
	if err := r.Init(ctx); err != nil {
		return err
	}
	format, err := r.line(ctx, "", "rev-parse", "--show-object-format")
	if err != nil {
		return err
	}
	if err := r.initBare(ctx, r.shadowDir(), "--object-format="+format); err != nil {
		return err
	}
	if _, err := r.run(ctx, "", "config", "--file", filepath.Join(r.shadowDir(), "config"), "include.path", filepath.Join(r.CommonDir, "config")); err != nil {
		return err
	}
	return writeFile(r.shadowDir(), "info/attributes", review.Content{Data: "* -text -eol -filter -ident -working-tree-encoding\n"})
}

// Init creates the private git directory of a folder that is no repository, if it is not there.
func (r Repo) Init(ctx context.Context) error {
	if _, err := os.Stat(filepath.Join(r.GitDir, "info", "exclude")); err == nil || !r.Private {
		return nil
	}
	if err := r.initBare(ctx, r.GitDir); err != nil {
		return err
	}
	// Such a folder seldom has a .gitignore, and may even hold our own data.
	rules := "node_modules/\n.venv/\n__pycache__/\n"
	if inside, err := filepath.Rel(r.Root, userdir.Data(r.env)); err == nil && filepath.IsLocal(inside) {
		rules += "/" + filepath.ToSlash(inside) + "/\n"
	}
	return writeFile(r.GitDir, "info/exclude", review.Content{Data: rules})
}

func (r Repo) initBare(ctx context.Context, dir string, options ...string) error {
	r.env = r.env.Without("GIT_DIR", "GIT_WORK_TREE")
	_, err := r.run(ctx, "", append([]string{"init", "-q", "--bare", "--template=", dir}, options...)...)
	return err
}

// Inspect reports whether a snapshot can hold the file. If not, it says why, unless the file is simply not there.
func Inspect(root, name string) (bool, Skip) {
	file := filepath.Join(root, name)
	info, err := os.Lstat(file)
	switch {
	case err != nil || Obstacle(root, name) != "":
		return false, Skip{}
	case info.Mode()&os.ModeSymlink != 0:
		return true, Skip{}
	case info.IsDir():
		if _, err := os.Lstat(filepath.Join(file, ".git")); err == nil {
			return false, Skip{Reason: "is a repository of its own"}
		}
		return false, Skip{}
	case !info.Mode().IsRegular():
		return false, Skip{}
	case info.Size() > MaxFileSize:
		return false, Skip{fmt.Sprintf("is too large to review (%d MiB; the limit is %d)", info.Size()>>20, MaxFileSize>>20), stamp(info)}
	}
	opened, err := os.Open(file)
	if err != nil {
		return false, Skip{"cannot be read: " + errors.Unwrap(err).Error(), stamp(info)}
	}
	return opened.Close() == nil, Skip{}
}

// Obstacle returns the file or link that stands where one of a path's folders should be, if there is one.
func Obstacle(root, name string) string {
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		if info, err := os.Lstat(filepath.Join(root, folder)); err == nil && !info.IsDir() {
			return folder
		}
	}
	return ""
}

func stamp(info os.FileInfo) string {
	return strconv.FormatInt(info.Size(), 10) + "@" + strconv.FormatInt(info.ModTime().UnixNano(), 10)
}

func shortHash(text string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(text))) }

// TracksModes reports whether the file system's executable bits mean anything.
func (r Repo) TracksModes(ctx context.Context) (bool, error) {
	return r.setting(ctx, "core.fileMode", "true")
}
