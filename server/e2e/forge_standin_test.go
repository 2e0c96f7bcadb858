//go:build e2e && linux

package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"lanehand/server/e2e/harness"
)

// standIn holds what the stand-ins for GitHub and GitLab have in common: a real git server, and the state behind an API.
// Its lists have two items to a page, whatever is asked for.
type standIn struct {
	p      *harness.Project
	server *httptest.Server
	api    *http.ServeMux
	bare   string
	// exhaust writes the answer that this forge gives once its rate limit is used up.
	exhaust func(w http.ResponseWriter, reset string)

	mu sync.Mutex
	// topics are issues and pull requests, which share their numbers here.
	topics            []*topic
	checks            []standInCheck
	limitedUntil      time.Time
	asked, unmodified int
}

type topic struct {
	number                           int
	title, body, branch, base, state string
	remarks                          []standInRemark
}

type standInRemark struct {
	id                 int
	author, path, text string
}

type standInCheck struct {
	id                int
	commit, name, log string
	passed            bool
}

const standInToken = "stand-in-token-0123456789"

func newStandIn(p *harness.Project, apiRoot string) *standIn {
	s := &standIn{p: p, api: http.NewServeMux(), bare: filepath.Join(p.Work, "forge", "owner", "shop.git")}
	p.Run("git", "init", "-q", "--bare", "-b", "main", s.bare)
	p.Run("git", "-C", s.bare, "config", "http.receivepack", "true")
	git, err := exec.LookPath("git")
	harness.Must(p.T, err)
	front := http.NewServeMux()
	front.Handle("/owner/shop.git/", &cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + filepath.Join(p.Work, "forge"), "GIT_HTTP_EXPORT_ALL=1"},
	})
	front.Handle(apiRoot+"/", http.StripPrefix(apiRoot, http.HandlerFunc(s.serveAPI)))
	front.HandleFunc("/logs/{job}", func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if r.Header.Get("Authorization") != "" {
			http.Error(w, "the token was sent beyond the API", http.StatusBadRequest)
			return
		}
		fmt.Fprint(w, s.checks[numberIn(r, "job")-1].log)
	})
	s.server = httptest.NewServer(front)
	p.T.Cleanup(s.server.Close)
	return s
}

func (s *standIn) serveAPI(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.asked++
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	if r.Header.Get("Authorization") != "Bearer "+standInToken {
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprint(w, `{"message": "Bad credentials"}`)
		return
	}
	if time.Now().Before(s.limitedUntil) {
		s.exhaust(w, fmt.Sprint(s.limitedUntil.Unix()))
		return
	}
	s.api.ServeHTTP(w, r)
}

// handle answers with JSON: 404 for nil, one page of a list, or 304 if the client has that already.
func (s *standIn) handle(pattern string, answer func(r *http.Request) any) {
	s.api.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		value := answer(r)
		switch all := value.(type) {
		case nil:
			w.WriteHeader(http.StatusNotFound)
			value = object{"message": "Not Found"}
		case []object:
			value = s.page(w, r, all)
		case wrapped:
			value = object{"total_count": len(all.items), all.key: s.page(w, r, all.items)}
		}
		body, _ := json.Marshal(value)
		tag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(fmt.Append(body, w.Header().Get("Link"))))
		w.Header().Set("ETag", tag)
		if r.Header.Get("If-None-Match") == tag {
			s.unmodified++
			w.WriteHeader(http.StatusNotModified)
			return
		}
		_, _ = w.Write(body)
	})
}

// wrapped is a list that comes under a key.
type wrapped struct {
	key   string
	items []object
}

func (s *standIn) page(w http.ResponseWriter, r *http.Request, all []object) []object {
	query := r.URL.Query()
	page, _ := strconv.Atoi(query.Get("page"))
	page = max(page, 1)
	if len(all) > 2*page {
		query.Set("page", fmt.Sprint(page+1))
		path, _, _ := strings.Cut(r.RequestURI, "?")
		w.Header().Set("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, s.server.URL, path, query.Encode()))
		w.Header().Set("X-Next-Page", fmt.Sprint(page+1))
	}
	return append([]object{}, all[min(2*page-2, len(all)):min(2*page, len(all))]...)
}

func numberIn(r *http.Request, name string) int {
	number, _ := strconv.Atoi(r.PathValue(name))
	return number
}

func fieldsOf(r *http.Request) func(name string) string {
	var fields object
	_ = json.NewDecoder(r.Body).Decode(&fields)
	return func(name string) string {
		text, _ := fields[name].(string)
		return text
	}
}

// withTopic handles a path that has a topic's number in it.
func (s *standIn) withTopic(pattern string, answer func(r *http.Request, t *topic) any) {
	s.handle(pattern, func(r *http.Request) any {
		if number := numberIn(r, "number"); number <= len(s.topics) {
			return answer(r, s.topics[number-1])
		}
		return nil
	})
}

// listOf converts the items for which convert returns something.
func listOf[T any](items []T, convert func(T) object) (all []object) {
	for _, item := range items {
		if converted := convert(item); converted != nil {
			all = append(all, converted)
		}
	}
	return all
}

func onlyIf(wanted bool, item object) object { return map[bool]object{true: item}[wanted] }

func (s *standIn) add(t topic) *topic {
	t.number, t.state = len(s.topics)+1, "open"
	s.topics = append(s.topics, &t)
	return &t
}

func (s *standIn) tip(t *topic) string {
	return strings.TrimSpace(s.p.Run("git", "-C", s.bare, "rev-parse", t.branch))
}

func (s *standIn) locked(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *standIn) remote() string { return s.server.URL + "/owner/shop.git" }

func (s *standIn) addIssue(title, body string) {
	s.locked(func() { s.add(topic{title: title, body: body}) })
}

func (s *standIn) report(commit, name string, passed bool, log string) {
	s.locked(func() { s.checks = append(s.checks, standInCheck{len(s.checks) + 1, commit, name, log, passed}) })
}

func (s *standIn) remark(number int, author, path, text string) {
	s.locked(func() {
		t := s.topics[number-1]
		t.remarks = append(t.remarks, standInRemark{100*number + len(t.remarks), author, path, text})
	})
}

func (s *standIn) end(number int, state string) {
	s.locked(func() { s.topics[number-1].state = state })
}

func (s *standIn) text(number int) (text string) {
	s.locked(func() { text = s.topics[number-1].title + "\n" + s.topics[number-1].body })
	return text
}

func (s *standIn) protect(branch string) {
	s.p.Run("git", "-C", s.bare, "config", "--add", "receive.hideRefs", "refs/heads/"+branch)
}
