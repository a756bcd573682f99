package toolbox

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
)

func runIn(t *testing.T, seconds int, shell Shell) Result {
	return newFixture(t, nil, func(o *Options) { o.Shell = shell }).call(CommandTool, "command", "x", "timeout_seconds", fmt.Sprint(seconds))
}

func TestOutputIsCleanedAndKeepsItsEnds(t *testing.T) {
	token := "gh" + "p_" + strings.Repeat("a1B2c3", 6)
	for _, lines := range []int{1, 2000, 200_000} {
		r := runIn(t, 600, func(_ context.Context, _ string, out io.Writer) (int, error) {
			fmt.Fprintln(out, "\x1b[31mfirst")
			for range lines {
				fmt.Fprintln(out, "key", token)
			}
			fmt.Fprintln(out, "last")
			return 3, nil
		})
		text, ok := r.Text, r.Err == nil
		if ok || !strings.HasPrefix(text, "first\n") || !strings.HasSuffix(text, "last\n[Exit status 3.]") ||
			strings.Contains(text, "a1B2c3") || len(text) > 16_100 || strings.Contains(text, "left out") != (lines > 1) {
			t.Errorf("%d lines give %d bytes, ok %v: %.200q", lines, len(text), ok, text)
		}
	}
}

func TestASlowCommandIsStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := runIn(t, 5, func(ctx context.Context, _ string, out io.Writer) (int, error) {
			fmt.Fprint(out, "so far")
			<-ctx.Done()
			return 0, context.Cause(ctx)
		})
		text, ok := r.Text, r.Err == nil
		if ok || !strings.HasPrefix(text, "so far\n") || !strings.Contains(text, "stopped after 5 seconds") {
			t.Errorf("the result is %q, ok %v", text, ok)
		}
	})
}
