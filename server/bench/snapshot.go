package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"go.uber.org/zap"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
	"lanehand/server/internal/conversation/session"
	"lanehand/server/internal/place/workspace"
	"lanehand/server/internal/storage/git"
	"lanehand/server/internal/storage/store"
	"lanehand/server/internal/work/change"
	"lanehand/server/proc"
)

const manyFiles = 50_000

// largeProject has files of 100 lines, 100 to a folder.
func largeProject(b *bench, files int, script string) *harness.Project {
	p := harness.NewProject(b, script, map[string]string{".gitignore": "*.log\nbuild/\ndata/\n.env\nnode_modules/\n"})
	var stream strings.Builder
	stream.WriteString("commit refs/heads/main\ncommitter Test <test@example.com> 0 +0000\ndata 5\nFiles\nfrom refs/heads/main^0\n")
	for i := range files {
		text := largeText(i, "")
		fmt.Fprintf(&stream, "M 644 inline %s\ndata %d\n%s", largeName(i), len(text), text)
	}
	load := p.Cmd("git", "-c", "core.compression=1", "fast-import", "--quiet", "--depth=0")
	load.Stdin = strings.NewReader(stream.String())
	harness.Must(b, proc.Run(context.Background(), load))
	harness.Must(b, proc.Run(context.Background(), p.Cmd("git", "read-tree", "-u", "--reset", "HEAD")))
	// Git reads again any file that is as new as its index.
	time.Sleep(time.Second)
	p.Run("git", "status", "--short")
	return p
}

func largeName(i int) string { return fmt.Sprintf("src/%d/%d.txt", i/100, i) }

// largeText ends every tenth line with mark.
func largeText(i int, mark string) string {
	var text strings.Builder
	for line := range 100 {
		fmt.Fprintf(&text, "line %d of %d", line, i)
		if line%10 == 5 {
			text.WriteString(mark)
		}
		text.WriteByte('\n')
	}
	return text.String()
}

type unheard struct{}

func (unheard) Publish(string, any) {}

// benchSnapshots times all that stands between a prompt and its agent, beside the plain way to take one snapshot.
func benchSnapshots(b *bench) {
	p := largeProject(b, manyFiles, "")
	ctx := ext.WithCaller(context.Background(), ext.Caller{Role: ext.RoleUser, Dir: p.Dir, Env: p.Env})
	place, err := git.Locate(ctx, p.Dir, p.Env)
	harness.Must(b, err)
	db, err := store.Open(filepath.Join(p.Work, "state.db"))
	harness.Must(b, err)
	b.Cleanup(func() { _ = db.Close() })
	var checkouts *change.Manager
	start := func() {
		core, err := change.Assemble(ctx, db, &workspace.Host{Place: place}, unheard{}, zap.NewNop())
		harness.Must(b, err)
		core.Sessions = &session.Manager{}
		checkouts, err = change.Open(core)
		harness.Must(b, err)
		checkouts.Recover(ctx)
	}
	turn := func() (begin, end time.Duration) {
		var t *change.Turn
		begin = once(func() { t, err = checkouts.Begin(ctx, ext.Session{ID: "S1", Dir: p.Dir}, 1) })
		harness.Must(b, err)
		p.Write(largeName(1), time.Now().String())
		end = once(func() { harness.Must(b, t.End(ctx, "")) })
		// This outlasts the look that follows a turn, which would otherwise compete with the next measurement.
		_, _ = checkouts.List(ctx)
		_, _ = checkouts.List(ctx)
		return begin, end
	}
	recipe := func() {
		copied := filepath.Join(p.Work, "index")
		p.Write("../index", p.Read(".git/index"))
		for _, argv := range [][]string{{"git", "add", "-A"}, {"git", "write-tree"}} {
			harness.Must(b, proc.Run(ctx, proc.Cmd{Argv: argv, Dir: p.Dir, Env: p.Env.With("GIT_INDEX_FILE=" + copied)}))
		}
	}

	start()
	first, _ := turn()
	var plain, edited, unedited, restarted, ends timings
	for i := range 11 {
		p.Write(largeName(0), fmt.Sprintln(i))
		plain = append(plain, once(recipe))
		begin, end := turn()
		edited, ends = append(edited, begin), append(ends, end)
		begin, _ = turn()
		unedited = append(unedited, begin)
		checkouts.Close()
		start()
		begin, _ = turn()
		restarted = append(restarted, begin)
	}
	turns := func() time.Duration {
		var whole timings
		for range 11 {
			begin, end := turn()
			whole = append(whole, begin+end)
		}
		return whole.median()
	}
	without := turns()
	writeIgnored(p)
	keeping, _ := turn()
	with := turns()
	checkouts.Close()
	limit := plain.median()
	b.note("50,000 files: copy the index, git add -A, git write-tree", ms(limit))
	for i, delay := range []time.Duration{unedited.median(), edited.median(), restarted.median()} {
		when := []string{"nothing edited since the last turn", "one file edited", "first turn of a daemon"}[i]
		b.report("delay before a prompt, "+when, ms(delay), "no more than that", delay <= limit)
	}
	// Reading every file takes 11 times as long as the plain way, and the target is a quarter of that.
	b.report("delay before a prompt, first turn ever in the checkout", ms(first), "no more than 2.75x that", 4*first <= 11*limit)
	b.note("taking in a turn's change after it ends", ms(ends.median()))
	b.note("keeping 5,000 ignored files for the first time", ms(keeping))
	b.under("what they add to each later turn, before and after it", with-without, 60)
}

// writeIgnored adds 5,000 ignored files that are to be kept, and 20,000 that are not.
func writeIgnored(p *harness.Project) {
	p.Write(".env", "KEY=made-up\n")
	for i := range 4999 {
		p.Write("data/"+largeName(i), largeText(i, " of data"))
	}
	for i := range 20_000 {
		p.Write("node_modules/"+largeName(i), largeText(i, ""))
	}
}
