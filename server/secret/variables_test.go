package secret

import (
	"strings"
	"testing"
)

func TestVariablesThatLookSecretAreGuarded(t *testing.T) {
	for entry, want := range map[string]bool{
		"AWS_SECRET_ACCESS_KEY=x": true, "AWS_ACCESS_KEY_ID=x": true, "GH_TOKEN=x": true, "PGPASSWORD=x": true, "npm_config__auth=x": true,
		"BW_SESSION=x": true, "SENTRY_DSN=https://id@host/1": true, "SSH_AUTH_SOCK=/run/agent": true, "DOCKER_HOST=tcp://host": true,
		"DATABASE_URL=postgres://me:pw@db.test/x": true, "ODD=ghp_" + strings.Repeat("a", 36): true,
		"DATABASE_URL=postgres://me:pw@localhost/x": false, "PATH=/bin": false, "PWD=/src": false, "GIT_AUTHOR_NAME=Me": false,
		"KEYBOARD=us": false, "MAX_THINKING_TOKENS=100": false, "XDG_SESSION_TYPE=tty": false, "TLS_KEY=/etc/dev.key": false,
		"GIT_CONFIG_KEY_0=core.editor": false,
	} {
		if name, value, _ := strings.Cut(entry, "="); Guards(name, value) != want {
			t.Errorf("%s: want %v", entry, want)
		}
	}
}
