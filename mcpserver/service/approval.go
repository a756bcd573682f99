package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"roster/mcpserver/internal/params"
	"roster/mcpserver/internal/render"
	"roster/mcpserver/runner"
	"roster/security"
)

// ErrDeclined is what an [Approver] returns when the person says no.
var ErrDeclined = errors.New("the person did not approve this guarded agent, so nothing was run")

// An Approver puts a question to a person, and returns nil if they agree.
type Approver func(context.Context, Question) error

// Asking returns the Approver that calls ask, or nil for a nil ask.
func Asking(ask func(question string) bool) Approver {
	if ask == nil {
		return nil
	}
	return func(_ context.Context, question Question) error {
		if !ask(question.Text) {
			return ErrDeclined
		}
		return nil
	}
}

// A Question asks whether a guarded agent may carry out one request.
type Question struct {
	Text        string
	Fingerprint [sha256.Size]byte // of all that the person would agree to
	Refusal     error             // to return if nobody can be asked; it says how the operator can approve
}

// question asks about requests that have one task. That is a model's text: it comes
// whole, and last, so that it cannot pose as the lines above it.
func (s *Service) question(refusal error, requests ...runner.Request) Question {
	var agreed []byte
	for _, r := range requests {
		agreed = fmt.Appendf(agreed, "%q %q", r.Agent.AddedSkills, []string{
			r.Agent.Qualified, r.Agent.Prompt, r.Agent.SecurityNotes, r.Task, r.Runner, r.Workdir, r.Access, r.ContinueRun, r.Diff,
		})
	}
	text := strings.Join(render.Each(requests, questionFor), "\n") + "\nTask:\n" + cmp.Or(requests[0].Task, "(to be given in the conversation)") + "\n"
	return Question{Text: s.filter.Clean(text), Fingerprint: sha256.Sum256(agreed), Refusal: refusal}
}

// questionFor shows a person what they would agree to.
func questionFor(r runner.Request) string {
	var d render.Document
	d.Line("%s (%s) is a guarded agent: it may act on live systems. Let it carry out this task?\n", r.Agent.Name, r.Agent.ID)
	d.Field("Security notes", r.Agent.SecurityNotes)
	d.Field("Added skills", r.Agent.AddedSkills...)
	d.Field("Access", cmp.Or(r.Access, "read"))
	d.Field("Runner", r.Runner)
	d.Field("Folder", security.Shorten(r.Workdir, params.MaxPathBytes))
	d.Field("Diff", security.Shorten(r.Diff, params.MaxPathBytes))
	d.Field("Follows run", r.ContinueRun)
	return d.String()
}

// Approve lets a guarded agent run once, within [runner.ApprovalLifetime], and
// returns it. An agent that is not guarded is returned with nothing done. Only a
// person's own act may lead to this call.
func (s *Service) Approve(id string) (runner.Agent, error) {
	agent, err := s.library.current().runnable(id)
	if err == nil && agent.Guarded {
		err = s.runs.Approve(agent)
	}
	return agent, err
}
