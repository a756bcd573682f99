package mcpserver

import (
	"strings"
	"testing"

	"github.com/goccy/go-json"

	"roster/mcpserver/runner"
)

var (
	elicitation = object{"elicitation": object{}}
	guardedTask = object{"id": guardAgent, "task": "Delete the www record"}
	agreed      = object{"action": "accept", "content": object{"approve": true}}
	notAgreed   = []object{{"action": "decline"}, {"action": "cancel", "content": object{"approve": true}}, {"action": "accept"}, {"action": "accept", "content": object{"approve": false}}}
)

type inputRequired struct {
	ResultType    string          `json:"resultType"`
	RequestState  string          `json:"requestState"`
	InputRequests json.RawMessage `json:"inputRequests"`
	toolResult
}

func (c *client) runCount() int { return len(answer[recentRunsOutput](c, "get_run", nil).Runs) }

func TestWithoutElicitationOnlyTheOperatorApproves(t *testing.T) {
	for _, given := range []setup{{}, {revision: previous}, {capabilities: object{"elicitation": object{"url": object{}}}}} {
		c := connect(t, given)
		c.refused("run_agent", guardedTask, "guarded", "approved_agents")
		if m := c.request("prompts/get", object{"name": "use_agent", "arguments": guardedTask}); m.Error == nil || !strings.Contains(m.Error.Message, "approved_agents") {
			t.Errorf("use_agent gave %s, %v", m.Result, m.Error)
		}
	}
	for _, id := range []string{guardAgent, "sample:" + guardAgent} {
		c := connect(t, setup{adjust: func(o *runner.Options) { o.ApprovedAgents = []string{id} }})
		if run := answer[runOutput](c, "run_agent", guardedTask); run.Status != runner.Handoff {
			t.Errorf("with %s approved, the run is %+v", id, run)
		}
	}
}

func TestApprovalOnTheNewestRevision(t *testing.T) {
	c := connect(t, setup{capabilities: elicitation})
	try := func(arguments object, state string, response object) inputRequired {
		params := object{"name": "run_agent", "arguments": arguments, "requestState": state}
		if response != nil {
			params["inputResponses"] = object{approvalKey: response}
		}
		return resultOf[inputRequired](t, c.request("tools/call", params))
	}
	ask := func() string { return try(guardedTask, "", nil).RequestState }
	requireParts(t, string(try(guardedTask, "", nil).InputRequests), "elicitation/create", guardAgent, "Notes on the safe use", "Runner: handoff", "Delete the www record")

	for _, response := range notAgreed {
		if got := try(guardedTask, ask(), response); !got.IsError {
			t.Errorf("the answer %v gave %+v", response, got)
		}
	}
	declined := ask()
	try(guardedTask, declined, notAgreed[0])
	for name, got := range map[string]inputRequired{
		"no state":       try(guardedTask, "", agreed),
		"a forged state": try(guardedTask, "approved", agreed),
		"a used state":   try(guardedTask, declined, agreed),
		"another task":   try(object{"id": guardAgent, "task": "Delete the zone"}, ask(), agreed),
	} {
		if got.ResultType != "input_required" {
			t.Errorf("%s gave %+v, want the question again", name, got)
		}
	}
	if c.runCount() != 0 {
		t.Fatal("something ran without approval")
	}

	state := ask()
	if got := try(guardedTask, state, agreed); got.IsError || c.runCount() != 1 {
		t.Errorf("the approved call gave %+v", got)
	}
	if try(guardedTask, state, agreed); c.runCount() != 1 {
		t.Error("one approval served two runs")
	}
}

func TestApprovalOnEarlierRevisions(t *testing.T) {
	c := connect(t, setup{revision: previous, capabilities: elicitation})
	exchange := func(method, name string, response object) message {
		// What the client adds here counts for nothing: it is asked all the same.
		id := c.send(method, object{"name": name, "arguments": guardedTask, "requestState": "x", "inputResponses": object{approvalKey: agreed}})
		question := c.next()
		requireParts(t, question.Method+string(question.Params), "elicitation/create", guardAgent, "Notes on the safe use", "Delete the www record")
		c.write(object{"id": question.ID, "result": response})
		return c.reply(id)
	}
	for _, response := range notAgreed {
		if m := exchange("tools/call", "run_agent", response); !resultOf[toolResult](t, m).IsError || c.runCount() != 0 {
			t.Errorf("the answer %v gave %s", response, m.Result)
		}
	}
	if m := exchange("tools/call", "run_agent", agreed); c.runCount() != 1 {
		t.Errorf("the approved call gave %s", m.Result)
	}
	requireParts(t, string(exchange("prompts/get", "use_agent", agreed).Result), "Apply one approved change")

	// A client may declare forms and then fail to show one.
	id := c.send("tools/call", object{"name": "run_agent", "arguments": guardedTask})
	c.write(object{"id": c.next().ID, "error": object{"code": -32601, "message": "no forms today"}})
	requireParts(t, resultOf[toolResult](t, c.reply(id)).text(), "no forms today", "approved_agents")
}
