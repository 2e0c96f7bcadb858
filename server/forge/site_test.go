package forge

import (
	"context"
	"testing"

	"lanehand/server/proc"
)

func TestARemoteLeadsToItsAPI(t *testing.T) {
	for _, c := range []struct {
		remote string
		given  Site
		want   string
	}{
		{"git@github.com:me/shop.git", Site{}, "https://api.github.com/ me/shop"},
		{"ssh://git@ssh.github.com:443/me/shop", Site{}, "https://api.github.com/ me/shop"},
		{"https://me:secret@GitLab.com/group/team/shop.git/", Site{}, "https://gitlab.com/api/v4/ group/team/shop"},
		{"https://example.test/git/me/shop.git", Site{Kind: Gitea}, "https://example.test/git/api/v1/ me/shop"},
		{"git@example.test:team/me/shop.git", Site{Kind: GitLab, URL: "https://web.test/"}, "https://web.test/api/v4/ team/me/shop"},
		{"../shop.git", Site{}, " "},
	} {
		site, err := Locate(t.Context(), c.remote, c.given, proc.Env{})
		if got := site.API() + " " + site.Path; err != nil || got != c.want {
			t.Errorf("%s: got %q and %v, want %q", c.remote, got, err, c.want)
		}
	}
}

func TestAPublicTokenGoesToNoOtherHost(t *testing.T) {
	find := func(address string, more ...string) string {
		env := proc.Env{"GH_TOKEN=public-token"}.With(more...)
		stored := func(context.Context, string) string { return "stored-token" }
		return Site{Kind: GitHub, URL: address}.FindToken(t.Context(), env, func(string) string { return "" }, stored).Value
	}
	for _, c := range [][2]string{
		{find("https://github.com"), "public-token"},
		{find("https://github.com.example.test"), "stored-token"},
		{find("https://example.test", "GH_HOST=example.test"), "public-token"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
