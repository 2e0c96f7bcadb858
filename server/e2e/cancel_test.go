package e2e

import (
	"io"
	"net/http"
	"strings"
	"testing"

	ext "lanehand/protocol-ext"
	"lanehand/server/e2e/harness"
)

func TestACallThatTheAgentCancelsWithdrawsItsQuestion(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "on\n run printf %s $LANEHAND_TOKEN > ../new; mv ../new ../token\n hang\n", map[string]string{"../token": ""})
	p.AddSettings("[plugins.mark]\ndescription = 'Marks'\ncommand = ['touch', 'marked']\n")
	api := p.Attach()
	session := harness.Call(t, api, ext.SessionNew, ext.NewSession{}).ID
	harness.Call(t, api, ext.SessionPrompt, ext.Prompt{Session: session, Text: "Work"})
	harness.Until(t, "the token", func() bool { return p.Read("../token") != "" })
	token := p.Read("../token")
	post := func(body string) {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, api.Info.Tools, strings.NewReader(body))
		request.Header = http.Header{
			"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Authorization": {"Bearer " + token},
		}
		if response, err := http.DefaultClient.Do(request); err == nil {
			_, _ = io.Copy(io.Discard, response.Body)
			_ = response.Body.Close()
		}
	}
	awaitQuestions := func(n int) {
		harness.Until(t, "the questions", func() bool { return len(harness.Call(t, api, ext.QuestionList, ext.None{})) == n })
	}
	go post(`{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"mark"}}`)
	awaitQuestions(1)
	post(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}}`)
	awaitQuestions(0)
	if status := p.Run("git", "status", "--short"); status != "" {
		t.Errorf("the call has run: %s", status)
	}
}
