package mcpserver

import (
	"context"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"roster/mcpserver/internal/stdio"
)

// session is one request's view of the client. Each request has its own, since
// requests of different revisions may share a connection.
type session struct {
	call          *stdio.Call
	declared      *mcp.ClientCapabilities
	notifications chan mcp.JSONRPCNotification
	retry         mcp.MultiRoundTripParams // the answers that came with a repeated request
	progressToken mcp.ProgressToken
	unanswered    error // why the client gave no answer to our question
}

// sessionOf returns the session of the request that ctx belongs to.
func sessionOf(ctx context.Context) *session {
	s, _ := server.ClientSessionFromContext(ctx).(*session)
	return s
}

func (s *session) Initialize()       {}
func (s *session) Initialized() bool { return true }
func (s *session) SessionID() string { return "" }

func (s *session) NotificationChannel() chan<- mcp.JSONRPCNotification { return s.notifications }

// RequestElicitation is how mcp-go puts a question to a client of an earlier revision.
// A failure counts as a dismissal, so that the handler can explain it.
func (s *session) RequestElicitation(ctx context.Context, request mcp.ElicitationRequest) (*mcp.ElicitationResult, error) {
	answer := new(mcp.ElicitationResult)
	if s.unanswered = s.call.Ask(ctx, string(mcp.MethodElicitationCreate), request.Params, answer); s.unanswered != nil {
		answer.Action = mcp.ElicitationResponseActionCancel
	}
	return answer, nil
}

// forwardNotifications sends on what mcp-go queues for this request, which is a
// subscription's acknowledgement. When finish returns, all of it is written.
func (s *session) forwardNotifications(ctx context.Context) (finish func()) {
	s.notifications = make(chan mcp.JSONRPCNotification, 1)
	var forwarding sync.WaitGroup
	forwarding.Go(func() {
		for notification := range s.notifications {
			s.call.Notify(ctx, notification.Method, notification.Params)
		}
	})
	return func() {
		close(s.notifications)
		forwarding.Wait()
	}
}
