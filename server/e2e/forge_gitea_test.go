//go:build e2e && linux

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"lanehand/server/e2e/harness"
	"lanehand/server/proc"
)

// gitea is one repository on a real Gitea, where reviewer may write and stranger may not.
type gitea struct {
	p                     *harness.Project
	address, folder, name string
}

func startGitea(p *harness.Project) gitea {
	g := gitea{address: harness.FreeAddress(p.T), folder: filepath.Join(p.Work, "gitea"), p: p}
	script, err := filepath.Abs("../../.ci/gitea")
	harness.Must(p.T, err)
	server, err := proc.Start(p.Cmd(script, g.folder, strings.TrimPrefix(g.address, "127.0.0.1:")))
	harness.Must(p.T, err)
	p.T.Cleanup(server.Stop)
	harness.Until(p.T, "Gitea to start", func() bool {
		response, err := http.Get("http://" + g.address + "/api/v1/version")
		return err == nil && response.Body.Close() == nil
	})
	return g
}

func (g gitea) repository(p *harness.Project, name string) gitea {
	g.p, g.name = p, name
	p.Env = p.Env.With("GITEA_TOKEN=" + g.token("owner"))
	g.must("owner", "POST", "user/repos", object{"name": name, "default_branch": "main", "auto_init": true})
	g.must("owner", "PUT", g.path("collaborators/reviewer"), object{"permission": "write"})
	return g
}

func (g gitea) token(user string) string {
	return strings.TrimSpace(g.p.Run("cat", filepath.Join(g.folder, user)))
}

func (g gitea) path(parts ...any) string { return "repos/owner/" + g.name + "/" + fmt.Sprint(parts...) }

func (g gitea) try(user, method, path string, fields object) (answer string, ok bool) {
	body, _ := json.Marshal(fields)
	request, err := http.NewRequest(method, "http://"+g.address+"/api/v1/"+path, bytes.NewReader(body))
	harness.Must(g.p.T, err)
	request.Header.Set("Authorization", "token "+g.token(user))
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	harness.Must(g.p.T, err)
	defer response.Body.Close()
	body, _ = io.ReadAll(response.Body)
	return string(body), response.StatusCode < http.StatusBadRequest
}

func (g gitea) must(user, method, path string, fields object) string {
	answer, ok := g.try(user, method, path, fields)
	if !ok {
		g.p.T.Fatalf("%s %s: %s", method, path, answer)
	}
	return answer
}

func (g gitea) remote() string {
	return fmt.Sprintf("http://owner:%s@%s/owner/%s.git", g.token("owner"), g.address, g.name)
}

func (g gitea) addIssue(title, body string) {
	g.must("stranger", "POST", g.path("issues"), object{"title": title, "body": body})
}

// report has nowhere but the description for a log, since no runner is connected.
func (g gitea) report(commit, name string, passed bool, log string) {
	state := map[bool]string{true: "success", false: "failure"}[passed]
	_, last, _ := strings.Cut(log, "--- ")
	g.must("owner", "POST", g.path("statuses/", commit), object{"state": state, "context": name, "description": last[:min(len(last), 60)]})
}

func (g gitea) remark(number int, author, path, text string) {
	if path == "" {
		g.must(author, "POST", g.path("issues/", number, "/comments"), object{"body": text})
		return
	}
	review := object{"event": "COMMENT", "comments": []object{{"path": path, "new_position": 1, "body": text}}}
	g.must(author, "POST", g.path("pulls/", number, "/reviews"), review)
}

func (g gitea) end(number int, state string) {
	if state == "closed" {
		g.must("owner", "PATCH", g.path("pulls/", number), object{"state": state})
		return
	}
	harness.Until(g.p.T, "the merge", func() bool {
		_, ok := g.try("owner", "POST", g.path("pulls/", number, "/merge"), object{"Do": "merge"})
		return ok
	})
}

func (g gitea) text(number int) string {
	pull := g.must("owner", "GET", g.path("pulls/", number), nil)
	return gjson.Get(pull, "title").String() + "\n" + gjson.Get(pull, "body").String()
}

func (g gitea) protect(branch string) {
	g.must("owner", "POST", g.path("branch_protections"), object{"rule_name": branch, "enable_push": false})
}
