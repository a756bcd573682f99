package security

import (
	"encoding/base64"
	"slices"
	"strings"
)

// This file judges a value whose label says that it is a secret. In code and
// documentation most such values are references or examples.

// isPlaceholder reports whether value stands for a secret and is not one.
func isPlaceholder(value string) bool {
	if strings.IndexByte("$<{[%*(", value[0]) >= 0 && !strings.ContainsAny(value[1:], "!#^&") || isFiller(value) || hasPlaceholderWord(value) {
		return true
	}
	generic := func(word string) bool { return containsFold(value, word) }
	return (letter | dash).all(value) && (slices.ContainsFunc([]string{"pass", "pwd", "secret", "token"}, generic) || gradeName(value) >= gradePublic)
}

func hasPlaceholderWord(value string) bool {
	return slices.ContainsFunc([]string{"example", "your", "xxxx", "changeme", "change-me", "change_me", "replace", "placeholder", "${", "{{", "#{", "<%", "...", Redacted},
		func(word string) bool { return containsFold(value, word) })
}

// isOpaque reports whether value looks made by a machine.
func isOpaque(value string) bool {
	const shortest = 16
	if len(value) < shortest || !(padded | dot | tilde).all(strings.ReplaceAll(value, "%", "")) {
		return false
	}
	mixed := digit.count(value) >= 2 || upper.count(value)*4 >= len(value) && lower.count(value)*4 >= len(value)
	return mixed && letter.count(value) > 0 && !isName(value) && !isPlaceholder(value)
}

// isPassword reports whether value could be a password that a person chose.
// Without quotes it must not read as a name in code.
func isPassword(value string, quoted bool) bool {
	const shortest = 8
	if len(value) < shortest || letter.count(value) == 0 || strings.Contains(value, "://") || isPlaceholder(value) {
		return false
	}
	if !quoted && (strings.ContainsAny(value, "[]") || strings.ContainsAny(value, "./_") && isName(value)) {
		return false
	}
	return digit.count(value) > 0 || quoted && strings.ContainsAny(value, "!@#%^&*")
}

// isChosen reports whether value, in a place that only a password takes, is one
// and not a word or name that stands for it.
func isChosen(value string) bool {
	const shortest = 3
	if len(value) < shortest || isPlaceholder(value) || strings.Contains(value, "://") || strings.HasPrefix(value, "…") || strings.HasPrefix(value, "#{") {
		return false
	}
	name := (upper | dash).all(value) || value[0] == '@' && value[len(value)-1] == '@' // as in DB_PW and @db.pw@
	ports := strings.Contains(value, ":") && strings.Trim(value, "0123456789.:") == ""
	return !name && !ports && !hasWord(standIns, value)
}

// standIns are words that manuals put where a password would be.
const standIns = "string value none null true false option options argument arguments parameter parameters switch prompt instead"

// isName reports whether s reads as an identifier or a path: several words, and
// little else.
func isName(s string) bool {
	if object, _, ok := strings.Cut(s, "."); ok && len(object) > 2 && lower.all(object) && longestRun(alnum, s) <= 2*longestWord {
		return true // a field, as in request.x509Token
	}
	if alnum.all(s) && (strings.HasSuffix(s, "Key") || strings.HasSuffix(s, "Token") || strings.HasSuffix(s, "Secret")) {
		return true
	}
	for i := 0; i < len(s); i++ {
		end := (alnum | equals | tilde).skip(s, i)
		part := s[i:end]
		oneWord := len(part) < len(s) && len(part) <= longestWord && (upper.count(part) == 0 || lower.count(part) == 0) &&
			digit.count(part) == longestRun(digit, part) && digit.count(part) <= 3
		camelCase := upper.count(part) > 0 && longestRun(lower, part) <= longestWord && longestRun(upper, part) <= 5 &&
			longestRun(digit, part) <= 4 && wordBytes(part)*4 >= len(part)*3
		if !oneWord && !camelCase || end < len(s) && !(dash|dot|plusSlash).has(s[end]) {
			return false
		}
		i = end
	}
	return true
}

// isUserPassword reports whether value is "user:password" in base64.
func isUserPassword(value string) bool {
	var buf [sample]byte
	if len(value) < 8 {
		return false
	}
	n, err := base64.StdEncoding.Decode(buf[:], []byte(value))
	return err == nil && slices.Contains(buf[:n], ':') && printable.all(string(buf[:n]))
}

func containsFold(s, word string) bool {
	for i := 0; i+len(word) <= len(s); i++ {
		if s[i]|0x20 == word[0]|0x20 && strings.EqualFold(s[i:i+len(word)], word) {
			return true
		}
	}
	return false
}
