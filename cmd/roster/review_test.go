package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// reviewingModel serves the scenarios a model that reports one finding, in words that
// mean something to each output format, and confirms it. Asked as "broken", it refuses.
func reviewingModel(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		tool, arguments := "report_finding", fmt.Sprintf(`{"path":"my price.py","quote":"total - percent","severity":"high","title":"Not a <b>percentage</b>","detail":%q}`,
			"See {0} and [this](1), with "+scenarioToken()+".\n::error::x")
		if strings.Contains(string(body), "judge_finding") {
			tool, arguments = "judge_finding", `{"id":1,"verdict":"confirmed","reason":"It is so."}`
		}
		delta := fmt.Sprintf(`{"tool_calls":[{"index":0,"id":"1","type":"function","function":{"name":%q,"arguments":%q}}]}`, tool, arguments)
		if strings.Contains(string(body), `"tool_call_id"`) {
			delta = `{"content":"Done."}`
		}
		if !strings.HasSuffix(r.URL.Path, "/chat/completions") || strings.Contains(string(body), `"model":"broken"`) {
			http.NotFound(w, r)
			return
		}
		fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":%s,\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n", delta)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/v1"
}
