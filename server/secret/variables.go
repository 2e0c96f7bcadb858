package secret

import (
	"net/url"
	"path/filepath"
	"strings"
)

var (
	guardedName = pattern(`(?i)(^|_)(keys?|tokens?|secrets?|passwords?|passwd|pass|passphrase|credentials?|auth|cookie|pat|dsn|session)(_|$)|` +
		`(apikey|token|secret|password|_auth)$`)
	// harmlessName has the variables that are named like secrets, and that hold none.
	harmlessName = pattern(`^(XDG_SESSION_\w+|DESKTOP_SESSION|(I?TERM|WT)_SESSION(_ID)?|GIT_CONFIG_KEY_\d+|\w*_TOKENS|TOKENIZERS_\w+)$`)
	// channelName has those that lead to a socket, or to a program that hands out credentials.
	channelName = pattern(`^(SSH_(AUTH_SOCK|AGENT_PID|ASKPASS)|GIT_ASKPASS|SUDO_ASKPASS|GPG_AGENT_INFO|GNOME_KEYRING_\w+|DBUS_\w+|DOCKER_HOST|` +
		`CONTAINER_HOST|VSCODE_(IPC|GIT)_\w+|NVIM(_LISTEN_ADDRESS)?|TMUX(_PANE)?|STY|KITTY_LISTEN_ON|WEZTERM_UNIX_SOCKET|SESSION_MANAGER|` +
		`(WAYLAND_)?DISPLAY|XAUTHORITY|KRB5CCNAME|SWAYSOCK|I3SOCK)$`)
)

// Guards reports whether a variable looks like a secret, or like a way to one, by its name or by its value.
func Guards(name, value string) bool {
	if channelName().MatchString(name) || keyShapes().MatchString(value) {
		return true
	}
	for word := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ' ' || r == ',' }) {
		// The password of a database on this machine opens nothing, until its port has been granted.
		if address, err := url.Parse(word); err == nil && address.Host != "" && address.User != nil {
			_, hasPassword := address.User.Password()
			return hasPassword && address.Hostname() != "localhost" && address.Hostname() != "127.0.0.1" || guardedName().MatchString(name)
		}
	}
	return guardedName().MatchString(name) && !harmlessName().MatchString(name) && !filepath.IsAbs(value)
}
