package proc

import "testing"

func TestRefusedCommandFailsWithItsCauseAlone(t *testing.T) {
	_, cause := Env{"PATH=" + t.TempDir()}.LookPath("go", "")
	_, err := Start(Cmd{Argv: []string{"true"}, Refused: cause})
	if err == nil || err.Error() != "program not found: go is not on PATH" {
		t.Errorf("got %v", err)
	}
}
