//go:build e2e && linux

package e2e

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestE2ESandbox(t *testing.T) { testscript.Run(t, scriptParams("testdata/e2e-sandbox")) }
