package security

import "strings"

// Redacted stands in the place of each secret.
const Redacted = "[REDACTED]"

// A Filter cleans outgoing text. It is immutable and safe for concurrent use.
// The zero Filter knows the token formats and no exact values.
type Filter struct {
	known *knownValues
}

// NewFilter returns a filter that also redacts each of secrets, as it is and in
// its JSON, URL, HTML and base64 spellings. Values under 6 bytes are ignored.
func NewFilter(secrets ...string) *Filter {
	return new(Filter).With(secrets...)
}

// With returns a filter that redacts secrets as well as all that f does.
func (f *Filter) With(secrets ...string) *Filter {
	var forms []form
	for _, secret := range secrets {
		if secret = strings.TrimSpace(secret); len(secret) >= shortestKnown {
			forms = append(forms, spellings(secret)...)
		}
	}
	return &Filter{known: f.known.with(forms)}
}

// Clean is [StripEscapes] followed by [Filter.Redact], so a token that a color
// code or a hidden character splits is still found. Tags are kept.
//
// Cleaning again changes nothing, and neither does cleaning a piece of the
// result that was cut after white space. Clean text is returned without allocating.
func (f *Filter) Clean(s string) string {
	return f.redactClean(StripEscapes(s), nil)
}

// Redact replaces each secret in s with [Redacted] and keeps every other byte.
func (f *Filter) Redact(s string) string {
	// The marker ends a word, and so can bring a token behind it to light.
	for spans, _ := f.find(s); len(spans) > 0; spans, _ = f.find(s) {
		s = replace(s, spans, nil)
	}
	return s
}

// Secrets returns the parts of s that [Filter.Redact] replaces.
func (f *Filter) Secrets(s string) (values []string) {
	spans, _ := f.find(s)
	for _, secret := range spans {
		values = append(values, s[secret.start:secret.end])
	}
	return values
}

// CleanOutput is [Filter.Clean] for a model's output: it also hides tool and
// reasoning markup. The result is that of a [Stream] fed s in any chunks.
func (f *Filter) CleanOutput(s string) string {
	stream := f.NewStream(StreamOptions{})
	return stream.Write(s) + stream.Close()
}

// redactClean redacts text that has no escapes, and keeps it that way. It moves
// colors along with the text.
func (f *Filter) redactClean(s string, colors []color) string {
	for spans, _ := f.find(s); len(spans) > 0; spans, _ = f.find(s) {
		// A joiner may have lost the letter that it belonged to.
		s = StripEscapes(replace(s, spans, colors))
	}
	return s
}

func replace(s string, spans []span, colors []color) string {
	var b strings.Builder
	b.Grow(len(s))
	done := 0
	for _, secret := range spans {
		shift := b.Len() - done
		b.WriteString(s[done:secret.start])
		b.WriteString(Redacted)
		for ; len(colors) > 0 && colors[0].at < secret.end; colors = colors[1:] {
			if colors[0].at <= secret.start {
				colors[0].at += shift
			} else {
				colors[0].at = b.Len()
			}
		}
		done = secret.end
	}
	for i := range colors {
		colors[i].at += b.Len() - done
	}
	b.WriteString(s[done:])
	return b.String()
}
