package endpoint

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/goccy/go-json"

	"roster/mcpserver/runner/internal/endpoint/chat"
	"roster/security"
)

// historyVersion changes when an older Roster would misread the stored form.
// Version 1 is version 2 with no output_bytes, seen, turn or id.
const historyVersion = 2

// The stored form of a conversation. It leaves out the brief, which each run is
// given. Text and calls belong to no API, so any model can go on from them.
type (
	storedHistory struct {
		Version     int               `json:"version"`
		Messages    []storedMessage   `json:"messages"`
		OutputBytes int               `json:"output_bytes"`   // how much of the run's output Messages has
		Seen        map[string]string `json:"seen,omitempty"` // see toolbox.Options
	}
	storedMessage struct {
		Role  chat.Role    `json:"role"`
		Text  string       `json:"text"`
		Calls []storedCall `json:"calls,omitempty"`
		Turn  *chat.Turn   `json:"turn,omitempty"` // the message as it came
	}
	storedCall struct {
		ID        string          `json:"id,omitempty"` // the call's id in Turn
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
		Result    string          `json:"result"`
		Failed    bool            `json:"failed,omitempty"`
	}
)

// A history is a conversation in two forms. The live one shows the model files
// as they are, so that it can edit one that has tool markup in it; the stored
// one has no markup anywhere.
type history struct {
	live   []chat.Message
	taskAt int // the index of this run's task
	stored storedHistory
	filter *security.Filter
}

var errDamaged = errors.New("the stored history of the run to continue is damaged, or is from another kind of runner; start a new run")

func decodeHistory(saved json.RawMessage) (stored storedHistory, err error) {
	var header struct {
		Version int `json:"version"`
	}
	if json.Unmarshal(saved, &header) == nil && header.Version > historyVersion {
		return stored, fmt.Errorf("the run to continue was stored by a newer Roster (history version %d); upgrade, or start a new run", header.Version)
	}
	if json.Unmarshal(saved, &stored) != nil || stored.Version < 1 || stored.OutputBytes < 0 {
		return stored, errDamaged
	}
	return stored, nil
}

// loadHistory reads what an earlier run saved, if anything.
func loadHistory(saved json.RawMessage, filter *security.Filter) (*history, error) {
	h := &history{stored: storedHistory{Version: historyVersion}, filter: filter}
	if len(saved) == 0 {
		return h, nil
	}
	stored, err := decodeHistory(saved)
	if err != nil {
		return nil, err
	}
	h.stored.Seen = stored.Seen
	for _, m := range stored.Messages {
		if m.Role != chat.User && m.Role != chat.Assistant {
			return nil, errDamaged
		}
		message := chat.Message{Role: m.Role, Text: m.Text, Turn: m.Turn}
		for _, c := range m.Calls {
			if len(c.Arguments) == 0 || c.Arguments[0] != '{' {
				return nil, errDamaged
			}
			message.Calls = append(message.Calls, chat.Call{ID: c.ID, Name: c.Name, Arguments: string(c.Arguments), Result: c.Result, Failed: c.Failed})
		}
		h.add(message)
	}
	return h, nil
}

// recoverHistory adds to a conversation what its run had put out since it was
// saved. What it cannot read it leaves for loadHistory to refuse.
func recoverHistory(saved json.RawMessage, output string) json.RawMessage {
	stored, err := decodeHistory(saved)
	if err != nil || stored.Version == 1 {
		return saved
	}
	if rest := strings.TrimSpace(output[min(stored.OutputBytes, len(output)):]); rest != "" {
		stored.Messages = append(stored.Messages, storedMessage{Role: chat.Assistant, Text: rest})
	}
	stored.OutputBytes = 0 // it is now the follow-up's
	return stored.encode()
}

func (h *history) task() chat.Message { return h.live[h.taskAt] }

// replace makes messages the conversation, in both forms, so that a follow-up
// starts from what fitted.
func (h *history) replace(messages []chat.Message, taskAt int) {
	h.live, h.stored.Messages, h.taskAt = nil, nil, taskAt
	for _, m := range messages {
		h.add(m)
	}
}

// add appends m, unless it is empty. Its calls' arguments must be JSON objects.
func (h *history) add(m chat.Message) {
	if strings.TrimSpace(m.Text) == "" && len(m.Calls) == 0 {
		return
	}
	stored := storedMessage{Role: m.Role, Text: h.withoutMarkup(m.Text), Turn: storable(m.Turn, h.filter)}
	for _, c := range m.Calls {
		stored.Calls = append(stored.Calls, storedCall{
			ID:        cleanOpaque(c.ID, h.filter),
			Name:      c.Name,
			Arguments: security.RewriteJSON([]byte(c.Arguments), h.cleanArgument),
			Result:    h.withoutMarkup(c.Result),
			Failed:    c.Failed,
		})
	}
	h.live, h.stored.Messages = append(h.live, m), append(h.stored.Messages, stored)
}

func (h *history) cleanArgument(path []string, s string) string {
	if secretByName(path, s, h.filter) {
		return security.Redacted
	}
	return h.filter.CleanOutput(s)
}

// setSeen keeps the toolbox's digests, but for those of paths that may not be stored.
func (h *history) setSeen(seen map[string]string) {
	maps.DeleteFunc(seen, func(path, _ string) bool { return h.filter.CleanOutput(path) != path })
	h.stored.Seen = seen
}

// dropTurns leaves only the text and calls of the messages so far.
func (h *history) dropTurns() {
	for i := range h.live {
		h.live[i].Turn, h.stored.Messages[i].Turn = nil, nil
	}
}

// withoutMarkup cleans a text for storing. A task or a file may lose much with
// its markup, even all, and a follow-up must not take what is left for the whole.
func (h *history) withoutMarkup(text string) string {
	stored := h.filter.CleanOutput(text)
	if stored != h.filter.Clean(text) {
		stored += "\n[Text that looked like tool or reasoning markup was removed here.]"
	}
	return stored
}

func (s storedHistory) encode() json.RawMessage {
	data, _ := json.Marshal(s) // its raw parts are valid, so it cannot fail
	return data
}
