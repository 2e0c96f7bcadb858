package main

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"time"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
)

// benchHuge measures memory and stored state while a very large change is made, shown and committed.
func benchHuge(b *bench) {
	const lineBytes = 25 << 20
	line := hugeChange(b, func(p *harness.Project) int64 {
		noise := make([]byte, lineBytes/4*3)
		_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
		p.Write("../change/line.txt", base64.StdEncoding.EncodeToString(noise))
		return lineBytes
	})
	b.report("one line of 25 MiB: peak memory over the daemon's base", fmt.Sprintf("%d MB (%.1fx)", line.memory>>20, float64(line.memory)/lineBytes),
		"under 6x the file", line.memory < 6*lineBytes)
	line.report(b)

	files := hugeChange(b, func(p *harness.Project) (total int64) {
		for i := range 30_000 {
			p.Write("../change/"+largeName(i), largeText(i, ""))
			total += int64(len(largeText(i, "")))
		}
		return total
	})
	b.note(fmt.Sprintf("30,000 new files, %d MB: peak memory over the daemon's base", files.change>>20), fmt.Sprintf("%d MB", files.memory>>20))
	files.report(b)
}

// burden is what a change has cost.
type burden struct {
	change, memory, state, printed int64
	turn, commit, slowestRead      time.Duration
}

func hugeChange(b *bench, prepare func(*harness.Project) int64) (cost burden) {
	p, api := taskProject(b, "on Small\nrun echo b > a.txt\non\nrun cp -R ../change/. .\n")
	cost.change = prepare(p)
	p.Run("lanehand", "run", "--mode", "auto", "Small")
	p.Run("lanehand", "review", "finish", "S1", "-m", "Small")
	base := status(b, api.Info.PID, "VmHWM")

	done, reads := make(chan struct{}), make(chan timings)
	go func() {
		var took timings
		for ; !isClosed(done); time.Sleep(50 * time.Millisecond) {
			took = append(took, once(func() { p.Run("lanehand", "session", "list") }))
		}
		reads <- took
	}()
	cost.turn = once(func() { p.Run("lanehand", "run", "--mode", "auto", "Large") })
	cost.printed = int64(len(p.Run("lanehand", "review", "show", "S2")))
	cost.state = bytesIn(b, filepath.Dir(api.Info.Log))
	cost.commit = once(func() { harness.Call(b, api, ext.ReviewFinish, ext.Finish{ID: "S2", Message: "Large"}) })
	close(done)
	cost.slowestRead = slices.Max(<-reads)
	wantCommits(b, p, 2)
	cost.memory = (status(b, api.Info.PID, "VmHWM") - base) << 10
	return cost
}

func (cost burden) report(b *bench) {
	ratio := float64(cost.state) / float64(cost.change)
	b.report("  stored state, while it is in review", fmt.Sprintf("%d MB (%.1fx)", cost.state>>20, ratio), "under 2x the change", ratio < 2)
	b.note("  what `review show` prints", fmt.Sprintf("%d KB", cost.printed>>10))
	b.note("  the turn; the commit", ms(cost.turn)+"; "+ms(cost.commit))
	b.note("  the slowest `session list` meanwhile", ms(cost.slowestRead))
}

func isClosed(done chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
