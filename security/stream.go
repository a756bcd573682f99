package security

import "strings"

// StreamOptions adjust a [Stream].
type StreamOptions struct {
	KeepColor bool
	HoldTurn  bool
}

// A TaggedCall is a tool call that a model wrote as text.
type TaggedCall struct {
	Name     string
	Params   []Param
	JSON     string
	Runnable bool
}

// A Param is one argument of a [TaggedCall].
type Param struct{ Name, Value string }

type color struct {
	at  int
	sgr string
}

// A Stream cleans text that arrives in chunks, a line at a time. It does not
// hide markup yet.
type Stream struct {
	filter *Filter
	held   string
}

// NewStream returns a stream for one turn or pipe.
func (f *Filter) NewStream(StreamOptions) *Stream { return &Stream{filter: f} }

// Write returns the clean text that is now safe to show.
func (s *Stream) Write(chunk string) string {
	text := s.held + chunk
	n := strings.LastIndexByte(text, '\n') + 1
	s.held = text[n:]
	return s.filter.Clean(text[:n])
}

// Close returns the rest.
func (s *Stream) Close() string {
	text := s.held
	s.held = ""
	return s.filter.Clean(text)
}

// Notes says what was dropped.
func (s *Stream) Notes() []string { return nil }

// Calls returns the hidden tool calls.
func (s *Stream) Calls() []TaggedCall { return nil }
