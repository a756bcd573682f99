//go:build unix

package hosts

import (
	"strings"
	"testing"
)

func TestEnviron(t *testing.T) {
	shell := []string{"HOME=/h", "PATH=/nvm", "LLM_KEY=k", "EDITOR=vi"}
	tests := []struct {
		host  string
		entry Registration
		want  string
	}{
		{"claude-desktop", Registration{Env: map[string]string{"A": "${LLM_KEY}"}}, "A=${LLM_KEY} HOME=/h PATH=/usr/bin:/bin:/usr/sbin:/sbin"},
		{"claude-code", Registration{Env: map[string]string{"A": "${NONE:-b}"}}, "A=b EDITOR=vi HOME=/h LLM_KEY=k PATH=/nvm"},
		{"vscode", Registration{Env: map[string]string{"A": "${env:EDITOR}", "LLM_KEY": "${input:key}"}}, "A=vi EDITOR=vi HOME=/h LLM_KEY=${input:key} PATH=/nvm"},
		{"codex", Registration{}, "HOME=/h PATH=/nvm"},
		{"codex", Registration{Launch: Launch{Forward: []string{"LLM_KEY"}}}, "HOME=/h LLM_KEY=k PATH=/nvm"},
		{"gemini", Registration{}, "EDITOR=vi HOME=/h PATH=/nvm"},
		{"gemini", Registration{Env: map[string]string{"LLM_KEY": "$LLM_KEY"}}, "EDITOR=vi HOME=/h LLM_KEY=k PATH=/nvm"},
	}
	for _, tt := range tests {
		if got := strings.Join(host(t, tt.host).Environ(&tt.entry, shell), " "); got != tt.want {
			t.Errorf("%s with %+v:\n got %s\nwant %s", tt.host, tt.entry, got, tt.want)
		}
	}
}
