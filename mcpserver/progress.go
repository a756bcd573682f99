package mcpserver

import (
	"context"
	"time"
	"unicode/utf8"

	"github.com/mark3labs/mcp-go/mcp"
)

// progressGap is the pause after sending progress. It gathers a trickle of
// output into fewer messages, and keeps the last apart from the result: the
// TypeScript SDK loses progress that it reads together with a result.
const progressGap = 30 * time.Millisecond

type progressParams struct {
	Token    mcp.ProgressToken `json:"progressToken"`
	Progress int               `json:"progress"` // characters of output so far
	Message  string            `json:"message"`
}

// progressReporter returns a function that is given a run's output from its
// beginning, piece by piece, and sends what lies past offset. It returns nil
// if the client asked for no progress.
func progressReporter(ctx context.Context, offset int) func(string) {
	session := sessionOf(ctx)
	if session.progressToken == nil {
		return nil
	}
	seen := 0
	return func(delta string) {
		size, skipped := advance(delta, max(offset-seen, 0))
		seen += skipped
		if delta = delta[size:]; delta == "" {
			return
		}
		for delta != "" && ctx.Err() == nil {
			part, _ := pageOf(delta, 0) // every text has a first page
			seen += utf8.RuneCountInString(part.text)
			session.call.Notify(ctx, string(mcp.MethodNotificationProgress), progressParams{session.progressToken, seen, part.text})
			delta = delta[len(part.text):]
		}
		time.Sleep(progressGap)
	}
}
