//go:build e2e && linux

package e2e

import (
	"fmt"
	"net/http"

	"lanehand/server/e2e/harness"
)

// newGitLab stands in for version 4 of GitLab's REST API.
func newGitLab(p *harness.Project) *standIn {
	s := newStandIn(p, "/api/v4")
	p.Env = p.Env.With("GITLAB_TOKEN=" + standInToken)
	s.exhaust = func(w http.ResponseWriter, reset string) {
		w.Header().Set("RateLimit-Remaining", "0")
		w.Header().Set("RateLimit-Reset", reset)
		w.WriteHeader(http.StatusTooManyRequests)
		fmt.Fprint(w, "Retry later")
	}
	const project = "/projects/owner%2Fshop"
	issue := func(t *topic) object {
		return onlyIf(t.branch == "", object{
			"id": 1000 + t.number, "iid": t.number, "title": t.title, "description": t.body, "author": object{"username": "stranger"},
			"web_url": fmt.Sprint(s.server.URL, "/owner/shop/-/issues/", t.number),
		})
	}
	request := func(t *topic) object {
		return object{
			"iid": t.number, "title": t.title, "description": t.body, "web_url": fmt.Sprint(s.server.URL, "/owner/shop/-/merge_requests/", t.number),
			"state": map[string]string{"open": "opened", "merged": "merged", "closed": "closed"}[t.state], "sha": s.tip(t),
			"source_branch": t.branch, "target_branch": t.base, "source_project_id": 1, "target_project_id": 1,
		}
	}
	users := map[string]int{"reviewer": 2, "stranger": 3}
	notes := func(_ *http.Request, t *topic) any {
		return listOf(t.remarks, func(r standInRemark) object {
			return object{
				"id": r.id, "body": r.text, "author": object{"id": users[r.author], "username": r.author},
				"position": onlyIf(r.path != "", object{"new_path": r.path, "new_line": 1}),
			}
		})
	}
	s.handle("GET "+project+"/issues", func(*http.Request) any { return listOf(s.topics, issue) })
	s.withTopic("GET "+project+"/issues/{number}", func(_ *http.Request, t *topic) any { return issue(t) })
	s.withTopic("GET "+project+"/issues/{number}/notes", notes)
	s.withTopic("GET "+project+"/merge_requests/{number}/notes", notes)
	s.handle("GET "+project+"/members/all/{user}", func(r *http.Request) any {
		if numberIn(r, "user") != users["reviewer"] {
			return nil
		}
		return object{"access_level": 30}
	})
	s.handle("GET "+project+"/merge_requests", func(r *http.Request) any {
		return listOf(s.topics, func(t *topic) object {
			if t.state+"ed" != r.FormValue("state") || t.branch != r.FormValue("source_branch") {
				return nil
			}
			return request(t)
		})
	})
	s.handle("POST "+project+"/merge_requests", func(r *http.Request) any {
		field := fieldsOf(r)
		return request(s.add(topic{title: field("title"), body: field("description"), branch: field("source_branch"), base: field("target_branch")}))
	})
	s.withTopic("GET "+project+"/merge_requests/{number}", func(_ *http.Request, t *topic) any { return request(t) })
	s.withTopic("PUT "+project+"/merge_requests/{number}", func(r *http.Request, t *topic) any {
		field := fieldsOf(r)
		t.title, t.body, t.base = field("title"), field("description"), field("target_branch")
		return request(t)
	})
	s.handle("GET "+project+"/repository/commits/{commit}/statuses", func(r *http.Request) any {
		return listOf(s.checks, func(c standInCheck) object {
			status := map[bool]string{true: "success", false: "failed"}[c.passed]
			return onlyIf(c.commit == r.PathValue("commit"), object{"id": c.id, "name": c.name, "status": status})
		})
	})
	s.api.HandleFunc("GET "+project+"/jobs/{job}/trace", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, s.checks[numberIn(r, "job")-1].log)
	})
	return s
}
