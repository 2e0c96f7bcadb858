//go:build e2e

package e2e

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestE2ETesting(t *testing.T) { testscript.Run(t, scriptParams("testdata/e2e-testing")) }
