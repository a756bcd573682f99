package mcpserver

import (
	"context"

	"github.com/goccy/go-json"

	"roster/mcpserver/internal/params"
	"roster/mcpserver/internal/render"
	"roster/mcpserver/review/report"
	"roster/mcpserver/service"
)

var reviewChangesTool = declaration{
	name:  "review_changes",
	title: "Review by a panel",
	description: "Have several specialists review a git change, and get one checked list of findings. Needs no arguments for the current branch. " +
		`If status is "running", call get_run.`,
	effect: startsAReview, hasView: true,
}

type reviewChangesInput struct {
	service.ReviewRequest
	waitSeconds int
}

func (in *reviewChangesInput) params() []params.Param {
	return append(in.Params(), waitParam(&in.waitSeconds))
}

func (s *Server) reviewChanges(ctx context.Context, in reviewChangesInput) (runOutput, error) {
	id, err := s.service.Review(ctx, in.ReviewRequest, s.approvals.elicit)
	if err != nil {
		return runOutput{}, err
	}
	return s.awaitOwn(ctx, id, in.waitSeconds)
}

// boundedReview returns a review that fits beside a page of its run's output, which
// has all of it. Every finding stays, but the least severe may lose their detail and code.
func boundedReview(review report.Review) (_ report.Review, shortened bool) {
	const mostFiles = 200 // the notes count them all
	review.Unseen = review.Unseen[:min(len(review.Unseen), mostFiles)]
	review.Binary = review.Binary[:min(len(review.Binary), mostFiles)]
	room := pageChars
	shorten := func(f report.Finding) report.Finding {
		encoded, _ := json.Marshal(f) // strings, numbers and lists always encode
		if room -= len(encoded); room < 0 {
			f.Detail, f.Reason, f.Code, f.CodeLine, shortened = "", "", "", 0, true
		}
		return f
	}
	if review.Members != nil {
		review.Findings = render.Each(review.Findings, shorten)
		review.Rejected = render.Each(review.Rejected, shorten)
	}
	return review, shortened
}
