package cli

import (
	"errors"
	"testing"

	"roster/mcpserver/runner/internal/backend"
	"roster/security/cleartext"
)

// The program does not exist, so nothing could be sent even without the check.
func TestNoLoginOverPlainHTTP(t *testing.T) {
	for base, refused := range map[string]bool{"http://203.0.113.7": true, "https://203.0.113.7": false, "http://127.0.0.1": false} {
		b, err := Claude.New(backend.Config{BaseURL: base, Command: []string{"no-such-program"}}, backend.Host{})
		if err != nil {
			t.Fatal(err)
		}
		_, checkErr := b.Check(t.Context())
		runErr := b.Run(t.Context(), &backend.Job{}, nil)
		if errors.Is(checkErr, cleartext.ErrRefused) != refused || errors.Is(runErr, cleartext.ErrRefused) != refused {
			t.Errorf("%s gave %v and %v", base, checkErr, runErr)
		}
	}
}
