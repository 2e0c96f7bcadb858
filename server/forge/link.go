package forge

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpproxy"

	"lanehand/server/proc"
)

const (
	// patience bounds one request, and shortWait is the longest rate limit that is waited out.
	patience  = time.Minute
	shortWait = 5 * time.Second
	// The answers that are kept for conditional requests are dropped together once they take this many bytes.
	keptBytes = 32 << 20
)

// Link carries all requests to one forge under one token. It adds the token, makes requests conditional, obeys rate
// limits, and turns each failure into an error that says what to do.
type Link struct {
	site  Site
	token Token
	next  http.RoundTripper

	// mu guards the rest, and is never held across a request.
	mu      sync.Mutex
	answers map[string]answer
	size    int
	// resumes is when the rate limit ends.
	resumes time.Time
}

type answer struct {
	header http.Header
	body   []byte
}

// NewLink returns a link that uses the proxy of an environment.
func NewLink(site Site, token Token, env proc.Env) *Link {
	return &Link{site: site, token: token, next: transportFor(env), answers: map[string]answer{}}
}

func transportFor(env proc.Env) http.RoundTripper {
	either := func(name string) string { return cmp.Or(env.Get(name), env.Get(strings.ToLower(name))) }
	proxy := (&httpproxy.Config{HTTPProxy: either("HTTP_PROXY"), HTTPSProxy: either("HTTPS_PROXY"), NoProxy: either("NO_PROXY")}).ProxyFunc()
	through := http.DefaultTransport.(*http.Transport).Clone()
	through.Proxy = func(request *http.Request) (*url.URL, error) { return proxy(request.URL) }
	return through
}

// Refusal is an answer of 400 or more.
type Refusal struct {
	Status int
	Text   string
}

func (r *Refusal) Error() string { return r.Text }

func isRefusal(err error, statuses ...int) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && slices.Contains(statuses, refusal.Status)
}

// Explain takes the libraries' wrapping off an error of a link's.
func Explain(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}

// RoundTrip sends the token to the forge's API alone, wherever an answer points to.
func (l *Link) RoundTrip(request *http.Request) (*http.Response, error) {
	if !strings.HasPrefix(request.URL.String(), l.site.API()) {
		return l.next.RoundTrip(request)
	}
	request = request.Clone(request.Context())
	if l.token.Value != "" {
		request.Header.Set("Authorization", "Bearer "+l.token.Value)
	}
	response, err := l.send(request)
	if isRefusal(err, http.StatusTooManyRequests) && request.Method == http.MethodGet {
		return l.send(request)
	}
	return response, err
}

func (l *Link) send(request *http.Request) (*http.Response, error) {
	l.mu.Lock()
	kept, wait := l.answers[request.URL.String()], time.Until(l.resumes)
	l.mu.Unlock()
	if wait > shortWait {
		return nil, l.limited()
	}
	time.Sleep(wait)
	if request.Method == http.MethodGet && kept.header != nil {
		request.Header.Set("If-None-Match", kept.header.Get("ETag"))
	}
	response, err := l.next.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("cannot reach %s (%w); try again when you are online", l.site.Host(), err)
	}
	exhausted := l.heedLimit(response)
	switch {
	case response.StatusCode >= http.StatusBadRequest:
		defer response.Body.Close()
		return nil, l.refusal(response, exhausted)
	case response.StatusCode == http.StatusNotModified:
		response.StatusCode, response.Header = http.StatusOK, kept.header.Clone()
		return withBody(response, kept.body), nil
	case request.Method == http.MethodGet && response.StatusCode == http.StatusOK && response.Header.Get("ETag") != "":
		return l.keep(request.URL.String(), response)
	default:
		return response, nil
	}
}

func (l *Link) keep(address string, response *http.Response) (*http.Response, error) {
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, errors.Join(err, response.Body.Close())
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.size += len(body); l.size > keptBytes {
		l.answers, l.size = map[string]answer{}, len(body)
	}
	l.answers[address] = answer{response.Header.Clone(), body}
	return withBody(response, body), nil
}

func withBody(response *http.Response, body []byte) *http.Response {
	_ = response.Body.Close()
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return response
}

// heedLimit notes an answer which says that no more may be asked for now. GitLab's headers lack the X-.
func (l *Link) heedLimit(response *http.Response) (exhausted bool) {
	number := func(name string) (int64, bool) {
		n, err := strconv.ParseInt(cmp.Or(response.Header.Get("X-"+name), response.Header.Get(name)), 10, 64)
		return n, err == nil
	}
	resumes := time.Now().Add(time.Minute)
	left, counted := number("RateLimit-Remaining")
	if seconds, given := number("Retry-After"); given {
		resumes = time.Now().Add(time.Duration(seconds) * time.Second)
	} else if reset, given := number("RateLimit-Reset"); given && counted && left == 0 {
		resumes = time.Unix(reset, 0)
	} else if response.StatusCode != http.StatusTooManyRequests {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.resumes = resumes
	return true
}

func (l *Link) limited() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	text := fmt.Sprintf("the rate limit of %s is used up; try again after %s", l.site.Host(), l.resumes.Format(time.TimeOnly))
	return &Refusal{http.StatusTooManyRequests, text}
}

func (l *Link) refusal(response *http.Response, exhausted bool) error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, 16<<10))
	var reasons []string
	for _, reason := range gjson.GetManyBytes(body, "message", "error", "errors.#.message") {
		for _, one := range reason.Array() {
			reasons = append(reasons, one.String())
		}
	}
	status, said := response.StatusCode, cmp.Or(strings.Join(reasons, ": "), response.Status)
	switch {
	case exhausted && (status == http.StatusForbidden || status == http.StatusTooManyRequests):
		return l.limited()
	case l.token.Value == "" && status <= http.StatusNotFound:
		return &Refusal{status, fmt.Sprintf("%s answered: %s. You are not signed in there; %s", l.site.Host(), said, l.site.SignIn())}
	case status == http.StatusUnauthorized:
		return &Refusal{status, fmt.Sprintf("%s has refused the token from %s, which may have expired; %s", l.site.Host(), l.token.From, l.site.SignIn())}
	default:
		return &Refusal{status, fmt.Sprintf("%s answered: %s", l.site.Host(), said)}
	}
}

// unlessMissing is for asking after something that need not exist.
func unlessMissing(err error) error {
	if isRefusal(err, http.StatusNotFound) {
		return nil
	}
	return err
}
