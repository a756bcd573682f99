package history

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/goccy/go-json"

	"roster/mcpserver/runner/internal/store"
	"roster/workspace/changes"
)

const maxRecapBytes = 48_000

// A Conversation is what a follow-up goes on from.
type Conversation struct {
	Last   store.Record    // the run that is continued
	Resume json.RawMessage // what its back end saved, or nil
	Output string          // set if it was killed, when its output may be ahead of Resume
	Undone bool            // the conversation's latest changes were applied, and taken back
}

// Conversation returns the conversation that ends with a stored run.
func (h *History) Conversation(id string) (Conversation, error) {
	record, err := h.Load(id)
	if err != nil {
		return Conversation{}, err
	}
	resume, err := h.Store.Resume(id)
	if err == nil && resume != nil && !json.Valid(resume) {
		err = errors.New("the stored conversation is damaged; start a new run")
	}
	return h.ConversationOf(record, resume), err
}

// ConversationOf is Conversation for a run that the caller holds.
func (h *History) ConversationOf(last store.Record, resume json.RawMessage) Conversation {
	c := Conversation{Last: last, Resume: resume}
	if Status(last.Status) == Interrupted {
		c.Output, _ = h.Store.Output(last.ID, 0) // the conversation is sound without it
	}
	state, _ := h.changesState(last.Proposal) // if it cannot be read, making the copy will say so
	c.Undone = state == changes.Undone
	return c
}

// Recap tells a new session of the conversation that ends with last, as far back as fits.
func (h *History) Recap(last store.Record) string {
	var text string
	for record, err := last, error(nil); err == nil && len(text) < maxRecapBytes; record, err = h.Load(record.Earlier) {
		answer, _ := h.Store.Output(record.ID, 0) // a pruned run has none
		if room := maxRecapBytes - len(text); len(answer) > room {
			answer = "[…]" + strings.ToValidUTF8(answer[len(answer)-room:], "")
		}
		text = fmt.Sprintf("## An earlier task\n\n%s\n\n## Your answer to it\n\n%s\n\n%s", cmp.Or(record.Task, "(not recorded)"), strings.TrimSpace(answer), text)
	}
	return text + "## The task now\n\n"
}
