package forge

import (
	"context"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/transport"

	"lanehand/server/proc"
)

// Site is where a repository is on the web.
type Site struct {
	// Kind is "" if no forge is known there.
	Kind Kind
	// URL is the forge's front page, with no slash at its end, and Path the repository's below that, as in owner/name.
	URL, Path string
	// Named is true if the user's settings give URL.
	Named bool
}

var publicSites = map[string]Site{
	"github.com":        {Kind: GitHub, URL: "https://github.com"},
	"ssh.github.com":    {Kind: GitHub, URL: "https://github.com"},
	"gitlab.com":        {Kind: GitLab, URL: "https://gitlab.com"},
	"altssh.gitlab.com": {Kind: GitLab, URL: "https://gitlab.com"},
	"codeberg.org":      {Kind: Gitea, URL: "https://codeberg.org"},
	"gitea.com":         {Kind: Gitea, URL: "https://gitea.com"},
}

// Locate finds the forge of a git remote. What given leaves out, it takes from the host's name or by asking the host.
func Locate(ctx context.Context, remote string, given Site, env proc.Env) (Site, error) {
	endpoint, err := transport.NewEndpoint(remote)
	if err != nil || endpoint.Protocol == "file" && given.URL == "" {
		return Site{}, nil //nolint:nilerr // git knows further kinds of remote, and none of them is a forge
	}
	site := Site{Kind: given.Kind, URL: strings.TrimSuffix(given.URL, "/"), Named: given.URL != ""}
	site.Path = strings.TrimSuffix(strings.Trim(endpoint.Path, "/"), ".git")
	onWeb := strings.HasPrefix(endpoint.Protocol, "http")
	if address, err := url.Parse(remote); err == nil && onWeb && !site.Named {
		site.URL = address.Scheme + "://" + address.Host
	} else if !site.Named {
		site.URL = "https://" + realHost(ctx, endpoint.Host, env)
	}
	if public, known := publicSites[site.Host()]; known && (site.Kind == "" || site.Kind == public.Kind) {
		public.Path = site.Path
		return public, nil
	}
	for _, kind := range []Kind{Gitea, GitLab, GitHub} {
		candidate := site.as(kind)
		if site.Kind == kind {
			return candidate, nil
		}
		if site.Kind != "" {
			continue
		}
		answers, err := candidate.answers(ctx, env)
		// A host that is reached by SSH need not have a web server.
		if err != nil && (onWeb || site.Named) {
			return Site{}, fmt.Errorf("cannot reach %s (%w); try again when you are online", site.Host(), Explain(err))
		}
		if err != nil {
			return Site{}, nil //nolint:nilerr // see above
		}
		if answers {
			return candidate, nil
		}
	}
	return Site{}, nil
}

// realHost looks through an alias in the user's SSH configuration.
func realHost(ctx context.Context, host string, env proc.Env) string {
	if _, known := publicSites[host]; known {
		return host
	}
	out, _ := proc.Output(ctx, proc.Cmd{Argv: []string{"ssh", "-G", "--", host}, Env: env})
	for line := range strings.Lines(string(out)) {
		if name, ok := strings.CutPrefix(line, "hostname "); ok {
			return strings.TrimSpace(name)
		}
	}
	return host
}

// as splits the remote's path between the forge and the repository. Only GitLab has groups within groups.
func (s Site) as(kind Kind) Site {
	s.Kind = kind
	if address, err := url.Parse(s.URL); err == nil && address.Path != "" {
		s.Path = strings.TrimPrefix(s.Path, address.Path[1:]+"/")
	}
	if prefix := path.Dir(path.Dir(s.Path)); kind != GitLab && prefix != "." {
		s.Path = strings.TrimPrefix(s.Path, prefix+"/")
		if !s.Named {
			s.URL += "/" + prefix
		}
	}
	return s
}

// answers asks, with no token, for something that only this kind of forge has.
func (s Site) answers(ctx context.Context, env proc.Env) (bool, error) {
	page := map[Kind]string{Gitea: "version", GitLab: "version", GitHub: "meta"}[s.Kind]
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.API()+page, nil)
	if err != nil {
		return false, err
	}
	request.Close = true
	response, err := (&http.Client{Transport: transportFor(env), Timeout: 10 * time.Second}).Do(request)
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	media, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	exists := slices.Contains([]int{http.StatusOK, http.StatusUnauthorized, http.StatusForbidden}, response.StatusCode)
	return exists && media == "application/json", nil
}

// Host is the forge's name, with its port if it has one.
func (s Site) Host() string {
	_, rest, _ := strings.Cut(s.URL, "://")
	host, _, _ := strings.Cut(rest, "/")
	return strings.ToLower(host)
}

// API is the root of the forge's API, with a slash at its end.
func (s Site) API() string {
	if s.Host() == "github.com" || strings.HasSuffix(s.Host(), ".ghe.com") {
		return "https://api." + s.Host() + "/"
	}
	return s.URL + map[Kind]string{GitHub: "/api/v3/", GitLab: "/api/v4/", Gitea: "/api/v1/"}[s.Kind]
}
