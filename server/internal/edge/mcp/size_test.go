package mcp

import (
	"encoding/json"
	"strings"
	"testing"
)

// Every agent pays for the definitions with each prompt.
func TestCodeToolsAreSmall(t *testing.T) {
	count, size := 0, 0
	for _, tool := range (Builtins{}).Tools() {
		if strings.HasPrefix(tool.Name, "code_") {
			definition, _ := json.Marshal(tool)
			count, size = count+1, size+len(definition)
		}
	}
	if t.Log(size, "bytes"); count != 3 || size > 900 {
		t.Errorf("%d tools take %d bytes", count, size)
	}
}

func TestAWorkersToolsAreSmall(t *testing.T) {
	size := 0
	for _, tool := range (Builtins{}).Tools() {
		if !strings.HasPrefix(tool.Name, "manager_") {
			definition, _ := json.Marshal(tool)
			size += len(definition)
		}
	}
	if t.Log(size, "bytes"); size > 10_000 {
		t.Errorf("they take %d bytes", size)
	}
}
