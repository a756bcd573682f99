package cli

import (
	"slices"
	"testing"

	"roster/mcpserver/runner/internal/backend"
)

func TestCommandsHaveOneName(t *testing.T) {
	const opencodeCall = `{"type":"tool_use","part":{"tool":"roster_sandbox_run_command","state":{"status":"error","input":{"command":"make test"},"error":"Permission denied: a.sock"}}}`
	events := map[string]string{
		"claude": `{"type":"assistant","message":{"content":[{"type":"tool_use","id":"1","name":"mcp__roster_sandbox__run_command","input":{"command":"make test"}}]}}
{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"1","is_error":true,"content":"FAIL: access has been denied"}]}}`,
		"codex": `{"type":"item.completed","item":{"type":"mcp_tool_call","server":"roster_sandbox","tool":"run_command","arguments":{"command":"make test"},"status":"failed"}}`,
		"copilot": `{"type":"tool.execution_start","data":{"toolCallId":"1","toolName":"roster_sandbox-run_command","arguments":{"command":"make test"}}}
{"type":"tool.execution_complete","data":{"toolCallId":"1","success":false}}`,
		"gemini": `{"type":"tool_use","tool_id":"1","tool_name":"discovered_tool_run_command","parameters":{"command":"make test"}}
{"type":"tool_result","tool_id":"1","status":"error","error":{"message":"FAIL: not in workspace"}}`,
		"opencode":  opencodeCall,
		"opencode2": opencodeCall,
	}
	forEachCLI(t, func(t *testing.T, f *fixture) {
		r := f.run(script{Stdout: events[f.name]})
		if want := []backend.ToolCall{{Name: "run_command", Summary: "make test"}}; !slices.Equal(r.calls, want) || r.noted(`" was denied`) {
			t.Errorf("calls = %+v, notes = %q; want %+v, and no denial", r.calls, r.notes, want)
		}
	})
}
