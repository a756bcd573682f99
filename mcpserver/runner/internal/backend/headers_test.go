package backend

import (
	"slices"
	"testing"
)

func TestWhatCouldBeAKey(t *testing.T) {
	for _, tt := range []struct {
		name, value string
		want        []string
	}{
		{"api-key", "short-1", []string{"short-1"}},
		{"Authorization", "Bearer short-1", []string{"short-1", "Bearer short-1"}},
		{"X-Ticket", "a=quince-meadow-amber-9; b=1", []string{"quince-meadow-amber-9"}},
		{"X-Team", "platform-1", nil},
		{"HTTP-Referer", "https://example.test/my-project", nil},
	} {
		if got := keysIn(tt.name, tt.value); !slices.Equal(got, tt.want) {
			t.Errorf("%s: %s has the keys %q, want %q", tt.name, tt.value, got, tt.want)
		}
	}
}
