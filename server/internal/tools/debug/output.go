package debug

import (
	"slices"
	"strings"

	"lanehand/coverage"
)

// keptOutput is how much of the program's latest output an answer has.
const keptOutput = 2 << 10

// programOutput takes what a runner prints.
type programOutput struct{ d *debuggee }

func (o programOutput) Write(text []byte) (int, error) {
	o.d.mu.Lock()
	defer o.d.mu.Unlock()
	o.d.keepOutput(string(text))
	return len(text), nil
}

// keepOutput needs mu.
func (d *debuggee) keepOutput(text string) {
	d.output = append(d.output, text...)
	d.output = d.output[max(0, len(d.output)-keptOutput-1):]
}

// chatter is how the lines start that Delve, Node and the JVM print of their own accord.
var chatter = []string{
	"Type 'dlv help'", "Building ", "Detaching", "Debugger attached.", "Waiting for the debugger",
	"Picked up JAVA_TOOL_OPTIONS",
}

func (d *debuggee) takeOutput() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	output := string(d.output)
	d.output = nil
	if len(output) > keptOutput {
		output = "…" + output
	}
	var lines []string
	for line := range strings.Lines(coverage.Uncoloured(strings.ToValidUTF8(output, ""))) {
		if !slices.ContainsFunc(chatter, func(start string) bool { return strings.HasPrefix(line, start) }) {
			lines = append(lines, line)
		}
	}
	return strings.TrimSpace(strings.Join(lines, ""))
}
