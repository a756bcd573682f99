package backend

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// transportHeaders describe the bytes on the wire, which only the client knows.
var transportHeaders = []string{"accept-encoding", "connection", "content-encoding", "content-length", "host", "te", "trailer", "transfer-encoding", "upgrade"}

// CheckHeaders checks a headers setting. It quotes no value, nor a name that may have one in it.
func CheckHeaders(headers map[string]string) error {
	const nameCharacters = "abcdefghijklmnopqrstuvwxyz0123456789-_.!#$%&'*+^`|~"
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		lower := strings.ToLower(name)
		switch {
		case name == "" || len(lower) != len(name) || strings.Trim(lower, nameCharacters) != "":
			return errors.New(`headers has a name that no header can have; write each as "X-Name" = "value"`)
		case strings.ContainsFunc(headers[name], func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }):
			return fmt.Errorf("headers: the value of %s has a line break or a control character", name)
		case slices.Contains(transportHeaders, lower):
			return fmt.Errorf("headers cannot set %s", name)
		case seen[lower]:
			return fmt.Errorf("headers has %s twice, in different letter case", lower)
		}
		seen[lower] = true
	}
	return nil
}

// PossibleKeys returns what could be a key in an address's query, or in the headers sent to it.
func PossibleKeys(address *url.URL, headers map[string]string) []string {
	var keys []string
	for name, value := range headers {
		keys = append(keys, keysIn(name, value)...)
	}
	for name, values := range address.Query() {
		for _, value := range values {
			keys = append(keys, keysIn(name, value)...)
			keys = append(keys, keysIn(name, strings.ReplaceAll(value, " ", "+"))...) // pasted without escaping
		}
	}
	return keys
}

// keysIn judges by the name, or else by length. Redacting every value would take
// a date or a project's name out of each file that the model reads.
func keysIn(name, value string) []string {
	const shortestKey = 16
	nameHas := func(words ...string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return strings.Contains(strings.ToLower(name), w) })
	}
	secret := nameHas("key", "token", "secret", "auth", "pass", "credential", "cookie", "sig")
	if !secret && nameHas("version", "beta", "referer", "title", "user-agent", "content-type", "accept") {
		return nil
	}
	// A server may quote the key without the "Bearer" or "session=" before it.
	words := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(" \t,;=", r) })
	var keys []string
	for i, word := range words {
		if len(word) >= shortestKey || secret && i == len(words)-1 {
			keys = append(keys, word)
		}
	}
	if secret && len(words) > 1 {
		keys = append(keys, strings.TrimSpace(value))
	}
	return keys
}
