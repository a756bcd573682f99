package security

import "strings"

// This file decides what a name says of its value, in the environment, in a
// settings file and in text alike.

const maxName = 64 // on each side of the word that makes it a label

// A grade is how surely a secret is near a name.
type grade uint8

const (
	gradeNone     grade = iota
	gradeFlag           // a short flag that many programs take a password with
	gradeAccount        // its own value is a user's name, and a password may follow
	gradeHint           // something that is given a password, as in login("me", V)
	gradePublic         // it reads as a secret name, but programs use it for other things
	gradeSecret         // a secret name that goes on: SECRET_KEY_BASE, tokenCache
	gradeKey            // one that ends in the secret: API_KEY
	gradePassword       // likewise, and a person may have made the secret up
)

// A place is where in a name a word counts.
type place uint8

const (
	anywhere  place = iota
	startPart       // at the start of a part: user_name, addUser
	endPart         // at the end of a part, or at the start of one after "_"
	lastPart        // as the last part. As an earlier one it is a hint.
	startName
)

// A label is a word that gives a name its grade.
type label struct {
	words string // apart by spaces
	grade grade
	place place
}

var labels = []label{
	{"password passwd passphrase passcode passwort", gradePassword, anywhere},
	{"pass pwd pw", gradePassword, lastPart},
	{"secret credential connection_string connectionstring", gradeKey, anywhere},
	{"token key", gradeKey, endPart},
	{"auth pat jwt psk creds cookie dsn webhook_url database_url auth_sock", gradeKey, lastPart},
	{"sql crypt hmac securestring", gradeHint, anywhere},
	{"login logon signin connect identified authenticat authoriz unlock bind echo smtp ldap ftp redis mongo jdbc sequelize wifi salt community", gradeHint, startPart},
	{"user admin root", gradeAccount, startPart},
	{"-p -a -u -w -k", gradeFlag, startName},
}

var (
	// joinedWords make one part with a label's word, as in APIKEY but not in MONKEY.
	joinedWords = wordSet("api access private master auth app license signing encryption account db pg ssh store key require user root admin")
	// publicWords stand before a key or a token that is no secret.
	publicWords = wordSet("public publishable pub primary foreign unique sort partition range hash row cache storage object routing topology " +
		"idempotency translation message label lookup group page next continuation publickey max eos bos pad unk")
	// aboutWords end a name whose value identifies or describes something.
	aboutWords = wordSet("id ids uid uuid guid arn name names username ref file filename path dir url uri endpoint host domain issuer audience " +
		"sha md h hash digest checksum integrity fingerprint etag nonce commit rev revision version " +
		"type kind class method mode algorithm format encoding policy provider header field param prefix pattern regex label title message " +
		"length size count limit ttl timeout expiry lifetime enabled required")
)

// IsSecretName reports whether a variable or a setting of this name is likely to
// hold a credential or give access to one.
func IsSecretName(name string) bool { return gradeName(name) >= gradePublic && name != "PWD" }

// gradeName returns the highest grade that a word in name gives it.
func gradeName(name string) (highest grade) {
	x := anchors()
	for at, group := x.next(name, 0); group != nil; at, group = x.next(name, at+1) {
		for _, a := range group {
			if a.label != nil && a.isAt(name[at:]) {
				highest = max(highest, a.label.gradeOf(name, at, at+len(a.text)))
			}
		}
	}
	return highest
}

// gradeOf grades a name that has one of l's words from start to end.
func (l *label) gradeOf(name string, start, end int) grade {
	before, after := name[:start], strings.TrimRight(name[end:], "0123456789_")
	starts, ends := startsPart(name, start), startsPart(name, end)
	switch {
	case l.place == startName && start > 0, l.place == startPart && !starts:
		return gradeNone
	case l.grade < gradePublic:
		return l.grade
	case l.place == endPart:
		joined := starts || end-start > len("key") || joinedWords.has(finalPart(before))
		isWord := joined && (ends || name[end]|0x20 == 's' && startsPart(name, end+1))
		if !isWord && !strings.HasSuffix(before, "_") {
			return gradeNone
		}
		if publicWords.has(finalPart(before)) || hasSuffixFold(before, "publickey") {
			return gradePublic
		}
	case l.place == lastPart:
		if !ends || !starts && !joinedWords.has(finalPart(before)) {
			return gradeNone
		}
		if after != "" {
			return gradeHint
		}
	}
	if after != "" {
		return gradeSecret
	}
	return l.grade
}

// startsPart reports whether one part of a name ends at i, and any next begins.
func startsPart(name string, i int) bool {
	if i == 0 || i == len(name) || !letter.has(name[i-1]) || !letter.has(name[i]) {
		return true
	}
	return upper.has(name[i]) && (lower.has(name[i-1]) || i+1 < len(name) && lower.has(name[i+1]))
}

// finalPart returns the last word of a name.
func finalPart(name string) string {
	end := (digit | dash | dot).skipBack(name, len(name))
	start := max(0, end-1)
	for !startsPart(name, start) {
		start--
	}
	return name[start:end]
}

func hasSuffixFold(s, suffix string) bool {
	return len(s) >= len(suffix) && strings.EqualFold(s[len(s)-len(suffix):], suffix)
}

// A set holds words in lower case.
type set map[string]bool

func wordSet(words string) set {
	s := set{}
	for word := range strings.FieldsSeq(words) {
		s[word] = true
	}
	return s
}

// has ignores case, and does not allocate.
func (s set) has(word string) bool {
	var folded [maxGap]byte
	if len(word) > len(folded) {
		return false
	}
	for i := range len(word) {
		if folded[i] = word[i]; upper.has(word[i]) {
			folded[i] |= 0x20
		}
	}
	return s[string(folded[:len(word)])]
}
