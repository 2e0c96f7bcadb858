//go:build e2e && linux

package e2e

import (
	"fmt"
	"net/http"

	"lanehand/server/e2e/harness"
)

// newGitHub stands in for GitHub Enterprise Server's REST API.
func newGitHub(p *harness.Project) *standIn {
	s := newStandIn(p, "/api/v3")
	p.Env = p.Env.With("GH_ENTERPRISE_TOKEN=" + standInToken)
	s.exhaust = func(w http.ResponseWriter, reset string) {
		w.Header().Set("X-RateLimit-Remaining", "0")
		w.Header().Set("X-RateLimit-Reset", reset)
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprint(w, `{"message": "API rate limit exceeded"}`)
	}
	const repo = "/repos/owner/shop"
	issue := func(t *topic) object {
		return object{
			"number": t.number, "title": t.title, "body": t.body, "user": object{"login": "stranger"},
			"html_url": fmt.Sprint(s.server.URL, "/owner/shop/issues/", t.number), "pull_request": onlyIf(t.branch != "", object{}),
		}
	}
	pull := func(t *topic) object {
		return object{
			"number": t.number, "title": t.title, "body": t.body, "html_url": fmt.Sprint(s.server.URL, "/owner/shop/pull/", t.number),
			"state": map[bool]string{true: "open", false: "closed"}[t.state == "open"], "merged": t.state == "merged",
			"head": object{"ref": t.branch, "sha": s.tip(t)}, "base": object{"ref": t.base},
		}
	}
	comments := func(onLines bool) func(*http.Request, *topic) any {
		return func(_ *http.Request, t *topic) any {
			return listOf(t.remarks, func(r standInRemark) object {
				return onlyIf(onLines == (r.path != ""), object{"id": r.id, "user": object{"login": r.author}, "body": r.text, "path": r.path, "line": 1})
			})
		}
	}
	s.handle("GET "+repo+"/issues", func(*http.Request) any { return listOf(s.topics, issue) })
	s.withTopic("GET "+repo+"/issues/{number}", func(_ *http.Request, t *topic) any { return issue(t) })
	s.withTopic("GET "+repo+"/issues/{number}/comments", comments(false))
	s.withTopic("GET "+repo+"/pulls/{number}/comments", comments(true))
	s.withTopic("GET "+repo+"/pulls/{number}/reviews", func(_ *http.Request, t *topic) any {
		return listOf(t.remarks, func(r standInRemark) object {
			return onlyIf(r.path != "", object{"id": r.id, "user": object{"login": r.author}, "body": "", "state": "CHANGES_REQUESTED"})
		})
	})
	s.handle("GET "+repo+"/collaborators/{user}/permission", func(r *http.Request) any {
		return object{"permission": map[string]string{"reviewer": "write", "stranger": "read"}[r.PathValue("user")]}
	})
	s.handle("GET "+repo+"/pulls", func(r *http.Request) any {
		return listOf(s.topics, func(t *topic) object {
			if t.state != r.FormValue("state") || "owner:"+t.branch != r.FormValue("head") {
				return nil
			}
			return pull(t)
		})
	})
	s.handle("POST "+repo+"/pulls", func(r *http.Request) any {
		field := fieldsOf(r)
		return pull(s.add(topic{title: field("title"), body: field("body"), branch: field("head"), base: field("base")}))
	})
	s.withTopic("GET "+repo+"/pulls/{number}", func(_ *http.Request, t *topic) any { return pull(t) })
	s.withTopic("PATCH "+repo+"/pulls/{number}", func(r *http.Request, t *topic) any {
		field := fieldsOf(r)
		t.title, t.body, t.base = field("title"), field("body"), field("base")
		return pull(t)
	})
	gitHubChecks(s, repo)
	return s
}

// gitHubChecks gives the check named lint as a status, and the others as the check runs of Actions.
func gitHubChecks(s *standIn, repo string) {
	outcome := map[bool]string{true: "success", false: "failure"}
	s.handle("GET "+repo+"/commits/{commit}/check-runs", func(r *http.Request) any {
		return wrapped{"check_runs", listOf(s.checks, func(c standInCheck) object {
			run := object{"id": c.id, "name": c.name, "status": "completed", "conclusion": outcome[c.passed], "app": object{"slug": "github-actions"}}
			return onlyIf(c.commit == r.PathValue("commit") && c.name != "lint", run)
		})}
	})
	s.handle("GET "+repo+"/commits/{commit}/status", func(r *http.Request) any {
		return wrapped{"statuses", listOf(s.checks, func(c standInCheck) object {
			return onlyIf(c.commit == r.PathValue("commit") && c.name == "lint", object{"id": c.id, "context": c.name, "state": outcome[c.passed]})
		})}
	})
	s.api.HandleFunc("GET "+repo+"/actions/jobs/{job}/logs", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, s.server.URL+"/logs/"+r.PathValue("job"), http.StatusFound)
	})
}
