// Package model is a scripted model server on loopback. It streams the replies
// of four APIs (Anthropic Messages, Chat Completions, Responses and Gemini),
// chosen by the request's path, and records what it was sent. It checks no key
// and validates no request.
package model

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	json "github.com/goccy/go-json"
)

// The usage that every reply reports.
const (
	InputTokens  = 11
	OutputTokens = 7
)

// A Turn is one reply of the model.
type Turn struct {
	Text   []string // streamed one piece at a time
	Calls  []Call   // after the text
	Status int      // if set, an HTTP error is sent instead, with Text as its message
}

// A Call is a tool call.
type Call struct {
	Name      string
	Args      Args
	Input     string // Responses only: the input of a freeform tool, in place of Args
	Namespace string // Responses only: the group that the tool was offered in
}

// Args are the arguments of a tool call.
type Args map[string]any

// Say is a turn of text alone.
func Say(pieces ...string) Turn { return Turn{Text: pieces} }

// Use is a turn of one tool call.
func Use(tool string, args Args) Turn { return Turn{Calls: []Call{{Name: tool, Args: args}}} }

// A Request is one that asked the model for a reply.
type Request struct {
	Path   string
	Header http.Header
	Body   string // JSON, as sent
	Side   bool   // it offered no tools, as when a CLI asks for a title
}

// Contains reports whether text occurs in a string of the body, once decoded.
func (r Request) Contains(text string) bool {
	var body any
	return json.Unmarshal([]byte(r.Body), &body) == nil && holds(body, text)
}

func holds(value any, text string) bool {
	switch value := value.(type) {
	case string:
		return strings.Contains(value, text)
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return holds(item, text) })
	case map[string]any:
		for _, item := range value {
			if holds(item, text) {
				return true
			}
		}
	}
	return false
}

// A Server answers from a script. Side requests get a fixed reply and do not
// advance it, unless the script has come to an HTTP error, which they get too.
type Server struct {
	URL string // with no path: some clients want "/v1" added

	mu       sync.Mutex
	next     func(Request) Turn
	requests []Request
	replies  int
}

// Start starts a server with the given script, and stops it when the test ends.
func Start(t testing.TB, script ...Turn) *Server {
	s := new(Server)
	s.Script(script...)
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Script sets the turns to reply with, in order, and forgets earlier requests.
// The last turn repeats, so it should hold no call.
func (s *Server) Script(turns ...Turn) {
	if len(turns) == 0 {
		turns = []Turn{Say("The script is empty.")}
	}
	s.Reply(func(r Request) Turn {
		turn := turns[0]
		if r.Side && turn.Status == 0 {
			return Say("{}")
		}
		if len(turns) > 1 && !r.Side {
			turns = turns[1:]
		}
		return turn
	})
}

// Reply is Script for turns that depend on the request. The function sees side
// requests too. It is called by one goroutine at a time, and must not use s.
func (s *Server) Reply(next func(Request) Turn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.next, s.requests = next, nil
}

// Requests returns the requests since the script was set, side requests included.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Last returns the latest request that was not a side request, or the zero Request.
func (s *Server) Last() Request {
	for _, r := range slices.Backward(s.Requests()) {
		if !r.Side {
			return r
		}
	}
	return Request{}
}

// Saw reports whether any request since the script was set contains text.
func (s *Server) Saw(text string) bool {
	return slices.ContainsFunc(s.Requests(), func(r Request) bool { return r.Contains(text) })
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	var write func(stream, Turn)
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/count_tokens"), strings.HasSuffix(path, ":countTokens"):
		sendJSON(w, http.StatusOK, object{"input_tokens": InputTokens, "totalTokens": InputTokens})
		return
	case strings.HasSuffix(path, ":generateContent"): // Gemini CLI's routing and checks
		sendJSON(w, http.StatusOK, geminiChunk(object{"text": "{}"}, true))
		return
	case strings.HasSuffix(path, "/messages"):
		write = writeMessages
	case strings.HasSuffix(path, "/chat/completions"):
		write = writeChat
	case strings.HasSuffix(path, "/responses"):
		write = writeResponses
	case strings.HasSuffix(path, ":streamGenerateContent"):
		write = writeGemini
	}
	if write == nil || r.Method != http.MethodPost {
		sendError(w, http.StatusNotFound, "not found")
		return
	}

	var body struct {
		Model string            `json:"model"`
		Tools []json.RawMessage `json:"tools"`
		Input json.RawMessage   `json:"input"` // Responses, which may carry its tools in here
	}
	data, err := io.ReadAll(r.Body)
	if err == nil {
		err = json.Unmarshal(data, &body)
	}
	if err != nil {
		sendError(w, http.StatusBadRequest, err.Error())
		return
	}
	request := Request{Path: r.URL.Path, Header: r.Header, Body: string(data), Side: len(body.Tools) == 0 && body.Input == nil}

	s.mu.Lock()
	s.requests = append(s.requests, request)
	s.replies++
	turn, id := s.next(request), s.replies
	s.mu.Unlock()

	if turn.Status != 0 {
		sendError(w, turn.Status, strings.Join(turn.Text, ""))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	write(stream{w: w, model: body.Model, id: fmt.Sprint(id)}, turn)
}

// sendError sends an error with the fields that each of the APIs looks for.
func sendError(w http.ResponseWriter, status int, message string) {
	detail := object{"type": "invalid_request_error", "code": status, "message": message}
	if status == http.StatusUnauthorized {
		detail["type"], detail["status"] = "authentication_error", "UNAUTHENTICATED"
	}
	sendJSON(w, status, object{"type": "error", "error": detail})
}

func sendJSON(w http.ResponseWriter, status int, value object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, encode(value))
}
