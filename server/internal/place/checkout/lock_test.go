package checkout

import (
	"sync"
	"testing"
	"testing/synctest"
)

func TestGlanceWaitsOnlyForAShortHolder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l Lock
		release := l.HoldLong()
		if l.Glance() != nil {
			t.Fatal("a glance took the lock from a long holder")
		}
		release()

		release = l.Hold()
		glanced := make(chan func(), 1)
		go func() { glanced <- l.Glance() }()
		synctest.Wait()
		if len(glanced) > 0 {
			t.Fatal("a glance did not wait for a short holder")
		}
		release()
		if <-glanced == nil {
			t.Fatal("a glance gave up on a short holder")
		}
	})
}

// The long holders never let go, so a glance that waited for one would end the test in a deadlock.
func TestWaitingGlanceGivesWayToALongHolder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for range 100 {
			var l Lock
			var waiting sync.WaitGroup
			release := l.Hold()
			waiting.Go(func() { l.HoldLong() })
			waiting.Go(func() {
				if release := l.Glance(); release != nil {
					release()
				}
			})
			synctest.Wait()
			release()
			waiting.Wait()
			if l.Glance() != nil {
				t.Fatal("the long holder has lost the lock")
			}
		}
	})
}

func TestReleasingTwiceLeavesTheNextHolder(t *testing.T) {
	var l Lock
	release := l.Hold()
	release()
	l.HoldLong()
	release()
	if l.Glance() != nil {
		t.Fatal("the lock is free")
	}
}
