package git

import (
	"bytes"
	"context"
	"encoding/gob"
	"os"
	"path/filepath"
)

// memo is what a camera has learnt beyond its index. It is kept in a file, so that a daemon's first snapshot is as quick as any.
type memo struct {
	// Last is the commit of what the index holds.
	Last string
	// Forced holds the ignored files that git tracks, and whether our index is known to have each.
	Forced      map[string]bool
	ForcedStamp string
	// Tidy is false when the index may hold files that have become ignored.
	Tidy bool
	// Stamp is that of our index and of the user's own ignore file. If either has changed, the memo is void.
	Stamp string
}

// recall takes up the memo of an earlier daemon, once.
func (c *Camera) recall(ctx context.Context, r Repo) {
	if c.excludes != "" {
		return
	}
	usual := "~/.config/git/ignore"
	if config := r.env.Get("XDG_CONFIG_HOME"); config != "" {
		usual = filepath.Join(config, "git", "ignore")
	}
	file, _ := r.line(ctx, "", "config", "--type=path", "--default="+usual, "core.excludesFile")
	c.excludes = stampOfFile(file)
	var kept memo
	if data, _ := os.ReadFile(r.memoFile()); gob.NewDecoder(bytes.NewReader(data)).Decode(&kept) == nil && kept.Stamp == c.stampOf(r) {
		c.memo = kept
	}
}

// remember may fail, which costs the next daemon a slower start.
func (c *Camera) remember(r Repo) {
	c.Stamp = c.stampOf(r)
	var data bytes.Buffer
	if gob.NewEncoder(&data).Encode(c.memo) == nil {
		_ = os.WriteFile(r.memoFile(), data.Bytes(), 0o600)
	}
}

func (c *Camera) stampOf(r Repo) string {
	return stampOfFile(filepath.Join(r.shadowDir(), "index")) + " " + c.excludes
}

func stampOfFile(file string) string {
	if info, err := os.Stat(file); err == nil {
		return file + ":" + stamp(info)
	}
	return file + ":"
}

func (r Repo) memoFile() string { return filepath.Join(r.shadowDir(), "memo") }
