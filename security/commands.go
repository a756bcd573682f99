package security

import (
	"strings"
	"unicode/utf8"
)

// This file has the rules for a password in a command line.

const (
	maxCommand = 1 << 10
	// More words in a row than this, with no flag among them, are prose.
	maxOperands = 2
	// maxSureOperands is that limit after a flag, for a program whose password
	// prose cannot be taken for.
	maxSureOperands = 8
)

// A passwordFlag is a program's own way to take a password. A flag that is
// named for a secret, such as --password, needs no row.
type passwordFlag struct {
	program string // the start of its name
	flags   string // apart by spaces
	// attached is for a flag that asks at the terminal if a space follows it.
	attached bool
	prefix   string // the password is what follows this in the flag's value
	needs    string // one of these flags must come first
	cookies  string // the flag that takes cookies
}

var passwordFlags = []passwordFlag{
	{program: "mysql", flags: "-p", attached: true},
	{program: "mariadb", flags: "-p", attached: true},
	{program: "mongo", flags: "-p"},
	{program: "redis-cli", flags: "-a"},
	{program: "sqlcmd", flags: "-P"},
	{program: "ldap", flags: "-w"},
	{program: "sshpass", flags: "-p"},
	{program: "curl", flags: "-u -U --user --proxy-user", prefix: ":", cookies: "-b "},
	{program: "smbclient", flags: "-U --user", prefix: "%"},
	{program: "openssl", flags: "-pass -passin -passout -password", prefix: "pass:"},
	{program: "unzip", flags: "-P"},
	{program: "login", flags: "-p", needs: "-u --username"}, // of docker, podman, helm, az and oc
}

// findFlags follow a folder, which may be named for a program: /var/lib/mysql.
const findFlags = "-path -perm -print -print0 -printf -prune"

// command matches the password among the arguments of the program whose name
// starts at from.
func (s *scan) command(p *passwordFlag, from int) {
	text := s.text[:min(len(s.text), from+maxCommand)]
	i := p.nameEnd(text, from)
	if i == 0 {
		if s.text[urlSafe.skip(text[:min(len(text), from+maxGap)], from):] == "." { // of ".exe", perhaps
			s.wait(from)
		}
		return
	}
	defer func() { s.keepWhole(from, i) }()
	var open byte // the quotation mark that is open
	ready, operands, limit := p.needs == "", 0, maxOperands
	for ; i < len(text); i++ {
		c := text[i]
		if blank.has(text[i-1]) && open == 0 && !blank.has(c) && c != '\\' { // a word starts
			if operands++; c == '-' {
				if operands = 0; p.attached || p.prefix != "" {
					limit = maxSureOperands
				}
				if p.cookies != "" && strings.HasPrefix(text[i:], p.cookies) {
					s.cookieList(from, i+len(p.cookies))
				}
				if ready {
					s.ownFlag(p, from, i)
				}
				ready = ready || hasWord(p.needs, text[i:urlSafe.skip(text, i)])
			}
		}
		switch {
		case operands > limit, c == '`', c == '\n' && text[i-1] != '\\':
			return
		case open == 0 && (c == ';' || c == '|' || c == '&' && blank.has(text[i-1])):
			return
		case c == open:
			open = 0
		case open == 0 && quote.has(c):
			open = c
		case c == p.program[0] && p.nameEnd(text, i) > 0:
			return // the search starts again there, which keeps the work linear
		}
	}
	if i == len(s.text) {
		s.wait(from)
	}
}

// nameEnd returns the offset after the program's name and a blank, if they are
// at i, and otherwise 0.
func (p *passwordFlag) nameEnd(text string, i int) int {
	if !strings.HasPrefix(text[i:], p.program) || !startsWord(text, i) {
		return 0
	}
	end := urlSafe.skip(text[:min(len(text), i+maxGap)], i)
	if strings.HasPrefix(text[end:], ".exe") {
		end += len(".exe")
	}
	if end < len(text) && blank.has(text[end]) {
		return end + 1
	}
	return 0
}

// ownFlag matches the value of the flag at i, if that is one of p's.
func (s *scan) ownFlag(p *passwordFlag, from, i int) {
	word := s.text[i:alnum.skip(s.text[:min(len(s.text), i+maxGap)], i+1)]
	if hasWord(findFlags, word) {
		return
	}
	for flag := range strings.FieldsSeq(p.flags) {
		end, short := i+len(flag), len(flag) == len("-p")
		if !strings.HasPrefix(s.text[i:], flag) {
			// A short flag may also end a group, as in curl -su.
			if end = i + len(word); !short || !strings.HasSuffix(word, flag[1:]) || s.gap(end) == end {
				continue
			}
		}
		start := s.gap(end)
		switch {
		case start > end && p.attached:
			continue
		case start > end, short:
		case strings.HasPrefix(s.text[end:], "="):
			start++
		default:
			continue
		}
		a, ok := s.argument(from, start)
		if p.prefix != "" {
			user, _, found := strings.Cut(a.text, p.prefix)
			if !found {
				continue
			}
			a.start += len(user) + len(p.prefix)
			a.text = a.text[len(user)+len(p.prefix):]
			ok = ok && a.text != user
		}
		certain := start == end || a.quoted || p.prefix != ""
		if ok && (certain && isChosen(a.text) || s.isLoosePassword(a)) {
			s.addArgument("password in a command", from, a)
		}
	}
}

// namedFlag matches the value at start of a flag that is named for a password.
func (s *scan) namedFlag(from, start int, attached bool) {
	a, ok := s.argument(from, start)
	if ok && ((attached || a.quoted) && isChosen(a.text) || s.isLoosePassword(a)) {
		s.addArgument("password in a command", from, a)
	}
}

// flagStart returns the start of the flag that goes on at i, or -1.
func flagStart(text string, i int) int {
	limit := max(0, i-maxGap)
	start := limit + urlSafe.skipBack(text[limit:], i-limit)
	if text[start] != '-' || start > 0 && urlSafe.has(text[start-1]) {
		return -1
	}
	return start
}

// An argument is one word of a command line.
type argument struct {
	text       string // the part of it to judge by
	start, end int    // within any quotation marks
	to         int    // past them
	quoted     bool
}

// argument reads the word at i. The result is false if it is no literal.
func (s *scan) argument(from, i int) (a argument, ok bool) {
	text := s.text[:min(len(s.text), i+maxQuoted)]
	a.start = skipQuote(text, i)
	opener := text[i:a.start]
	a.quoted, a.end = opener != "", a.start
	for a.end < len(text) && text[a.end] != '\n' {
		c := text[a.end]
		if a.quoted && strings.HasPrefix(text[a.end:], opener) || !a.quoted && ((separator|quote).has(c) || c == '\\' || c == ';') {
			break
		}
		a.end++
	}
	a.to = min(len(text), a.end+len(opener))
	if a.to == len(s.text) || s.text[a.to:] == " " || s.text[a.to:] == `\` { // a flag may follow, or an escaped quote
		s.wait(from)
	}
	a.text = text[a.start:a.end]
	if a.quoted {
		return a, strings.HasPrefix(text[a.end:], opener)
	}
	if strings.HasPrefix(text[a.end:], "(") || strings.HasPrefix(text[a.end:], "{") {
		return a, false // as in $(cat file)
	}
	// A stream may be cut after any character that is not ASCII, so what
	// follows the first one must not change the verdict.
	if n := printable.skip(a.text, 0); n < len(a.text) {
		_, size := utf8.DecodeRuneInString(a.text[n:])
		a.text = a.text[:n+size]
		return a, n > 0
	}
	a.text = strings.TrimRight(a.text, ".,:")
	a.end = a.start + len(a.text)
	return a, true
}

func (s *scan) addArgument(name string, from int, a argument) {
	s.spans = append(s.spans, span{a.start, a.end, from, a.to + 1, name}) // what follows it counted too
}

// isLoosePassword judges a word after a flag and a space, where prose has words
// too. A plain word counts only if it ends the line or another flag follows.
func (s *scan) isLoosePassword(a argument) bool {
	const shortestWord = 6
	if !isChosen(a.text) || a.text[0] == '-' {
		return false
	}
	if len(a.text) > longestWord || !letter.all(a.text) || !lower.all(a.text[1:]) {
		return !strings.ContainsAny(a.text, "-./_") || !isName(a.text) || digit.count(a.text) > 0
	}
	rest := s.text[a.end:]
	return len(a.text) >= shortestWord && (rest == "" || rest[0] == '\n' || rest[0] == '`' || strings.HasPrefix(rest, " -"))
}

func hasWord(words, word string) bool {
	for w := range strings.FieldsSeq(words) {
		if w == word {
			return true
		}
	}
	return false
}
