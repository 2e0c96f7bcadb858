package review

import (
	"testing"

	"lanehand/server/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m, 1000) }
