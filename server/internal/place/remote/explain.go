package remote

import (
	"fmt"
	"strings"

	ext "lanehand/protocol-ext"
)

// explain adds the remedy to a failure to reach a worker, where its words show the cause.
func explain(target Target, err error) error {
	text := strings.TrimRight(ext.TextOf(err), ". \r\n")
	remedy := ""
	has := func(words string) bool { return strings.Contains(strings.ToLower(text), words) }
	switch {
	case has("host key verification failed"):
		remedy = fmt.Sprintf("Its host key is unknown or has changed: run `ssh %s` once, and check the key", target.SSH)
	case target.SSH != "" && has("permission denied ("):
		remedy = fmt.Sprintf("`ssh %s` must work with no password: add your key to ssh-agent", target.SSH)
	case has("no space left"), has("disk is full"):
		remedy = "Its disk is full: free some space there"
	case has(`unknown command "worker"`):
		remedy = "Its Lanehand is too old: put this version there"
	case has("status 127"), has("executable file not found"):
		remedy = fmt.Sprintf("Install Lanehand there, or give its path as `program` under [workers.%s]", target.Name)
	default:
		return fmt.Errorf("cannot reach the worker %s: %s", target.Name, text)
	}
	return fmt.Errorf("cannot reach the worker %s: %s.\n%s", target.Name, text, remedy)
}
