package search

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxWordBytes leaves out hashes and encoded data, which nobody searches for.
const maxWordBytes = 64

// normalize gives full-width, decomposed and other variant characters their
// usual form. Text goes through it before it is split into words.
func normalize(text string) string { return norm.NFKC.String(text) }

// splitWords calls emit with the bounds of each word of normalized text.
//
// A word is a run of letters and digits, or one of the likes of C++, C# and
// .NET. In scripts that are written without spaces, each pair of neighbouring
// characters is a word, and so is each ideograph and each lone character.
func splitWords(text string, emit func(start, end int)) {
	for i := 0; i < len(text); {
		if c := text[i]; c < utf8.RuneSelf {
			if !isAlphanumeric(c) {
				i++
				continue
			}
		} else if r, size := utf8.DecodeRuneInString(text[i:]); !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			i += size
			continue
		} else if isUnspaced(r) {
			i = splitUnspaced(text, i, emit)
			continue
		}
		start, end := i, wordEnd(text, i)
		switch end - start {
		case 1:
			end += languageSuffix(text[start], text[end:])
		case len("net"):
			if isDotNet(text, start) {
				start--
			}
		}
		if end-start <= maxWordBytes {
			emit(start, end)
		}
		i = end
	}
}

func isAlphanumeric(c byte) bool { return (c|0x20)-'a' < 26 || c-'0' < 10 }

// wordEnd returns the end of the run of letters, marks and digits at text[i].
func wordEnd(text string, i int) int {
	for i < len(text) {
		if isAlphanumeric(text[i]) {
			i++
			continue
		}
		if text[i] < utf8.RuneSelf {
			break
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		if !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) || isUnspaced(r) {
			break
		}
		i += size
	}
	return i
}

// languageSuffix returns how much of rest belongs to a one-letter word, as in
// C++ and F#.
func languageSuffix(letter byte, rest string) int {
	switch letter |= 0x20; {
	case letter == 'c' && strings.HasPrefix(rest, "++"):
		return len("++")
	case (letter == 'c' || letter == 'f') && strings.HasPrefix(rest, "#"):
		return len("#")
	}
	return 0
}

// isDotNet reports whether the three-letter word at text[i] ends ".NET" or
// "asp.net", as opposed to a host name.
func isDotNet(text string, i int) bool {
	if i == 0 || text[i-1] != '.' || !strings.EqualFold(text[i:i+3], "net") {
		return false
	}
	before := text[:i-1]
	if before == "" || !isAlphanumeric(before[len(before)-1]) || text[i] == 'N' {
		return true
	}
	return strings.EqualFold(before[max(0, len(before)-3):], "asp")
}

// isUnspaced reports whether r is of a script whose words, or in Korean whose
// endings, are not set apart by spaces.
func isUnspaced(r rune) bool {
	const firstThai, longVowel = 0x0E00, 'ー'
	return r >= firstThai && (r == longVowel ||
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai))
}

// splitUnspaced emits the words of the unspaced run at text[start] and returns
// the run's end.
func splitUnspaced(text string, start int, emit func(start, end int)) int {
	previous, i := start, start
	for i < len(text) {
		r, size := utf8.DecodeRuneInString(text[i:])
		if !isUnspaced(r) {
			break
		}
		if i > start {
			emit(previous, i+size)
		}
		next, _ := utf8.DecodeRuneInString(text[i+size:])
		if unicode.Is(unicode.Han, r) || i == start && !isUnspaced(next) {
			emit(i, i+size)
		}
		previous, i = i, i+size
	}
	return i
}

// fold removes case and accents.
func fold(s string) string {
	if isASCII(s) {
		return strings.ToLower(s)
	}
	var b strings.Builder
	for _, r := range norm.NFD.String(s) {
		// Only this block holds accents. Other marks, as in Hindi or kana, spell.
		if 0x0300 <= r && r <= 0x036F {
			continue
		}
		switch r = unicode.ToLower(unicode.ToUpper(r)); r {
		case 'ß':
			b.WriteString("ss")
		case 'æ':
			b.WriteString("ae")
		case 'œ':
			b.WriteString("oe")
		case 'ø':
			b.WriteByte('o')
		case 'ł':
			b.WriteByte('l')
		case 'đ':
			b.WriteByte('d')
		default:
			b.WriteRune(r)
		}
	}
	return norm.NFC.String(b.String())
}

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// appendParts appends the parts of a word such as "parseHTTPHeader" or
// "python3", and nothing for a word that has only one.
func appendParts(parts []string, word string) []string {
	if word == "JavaScript" || word == "TypeScript" { // not about Java, or types
		return parts
	}
	isLower := func(i int) bool { return i < len(word) && word[i]-'a' < 26 }
	isUpper := func(i int) bool { return word[i]-'A' < 26 }
	start := 0
	for i := 1; i < len(word); i++ {
		hump := isUpper(i) && (isLower(i-1) || isUpper(i-1) && isLower(i+1) && isLower(i+2))
		version := word[i]-'0' < 10 && word[i-1] >= 'A' && i-start >= 3
		if hump || version {
			if i-start > 1 {
				parts = append(parts, word[start:i])
			}
			start = i
		}
	}
	if start > 0 && len(word)-start > 1 {
		parts = append(parts, word[start:])
	}
	return parts
}
