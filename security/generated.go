package security

import "strings"

// This file tells a value that a generator made from a word or a name in code.

const shortestGenerated = 10

// The least oddness of a generated value. Of random runs of 10 to 20 letters and
// digits, about 99.9, 99 and 97 in 100 reach these. Names such as X509KeyPair
// come near them, and are likelier the more the place looks like code.
const (
	leastOddQuoted = -10
	leastOddBare   = -7
	leastOddInCode = -3
)

// followers lists, for each letter, those that commonly follow it in the words of
// source code: 260 of the 676 pairs.
var followers = [26]string{
	"bcdgiklmnprstuvxy", "aeilorsu", "acehiklorstu", "adeilorsu", "abcdefgilmnopqrstuvwx", "aefilorsu", "aehilnorsu",
	"aeiort", "abcdefglmnoprstvxz", "", "eis", "adeilostuy", "abeimopsu", "acdefgiklnoprstuv", "abcdfgiklmnoprstuvw",
	"aehiloprstu", "u", "acdefgiklmnoprstuvy", "acehilmopstuy", "acdehiloprstuy", "abcdefgilmnprst", "aei", "aeinor",
	"ceipt", "nps", "ae",
}

// oddness adds up, over each pair of neighbors in s, how much likelier the pair
// is in random text than in a name. Words come to about -3 for each letter.
func oddness(s string) (sum int) {
	for i := 1; i < len(s); i++ {
		switch a, b := s[i-1], s[i]; {
		case (dash | dot).has(b), b == '/':
			sum -= 4
		case digit.has(a) && digit.has(b):
			sum--
		case digit.has(a) && lower.has(b):
			sum += 5
		case digit.has(a) && upper.has(b):
			sum += 3
		case !letter.has(a) || !letter.has(b):
		case lower.has(a) && upper.has(b), strings.IndexByte(followers[a|0x20-'a'], b|0x20) < 0:
			sum++
		case lower.has(a):
			sum -= 3
		default:
			sum--
		}
	}
	return sum
}

// turns counts the places where a digit meets a letter, or a capital follows a
// small letter. Random text has four in ten, and a name one for each word.
func turns(s string) (n int) {
	for i := 1; i < len(s); i++ {
		a, b := s[i-1], s[i]
		if lower.has(a) && upper.has(b) || alnum.has(a) && alnum.has(b) && digit.has(a) != digit.has(b) || symbol.has(b) && alnum.has(a) {
			n++
		}
	}
	return n
}

// couldBeName reports whether a value that looks generated is still short or
// regular enough for a name such as YugabyteDB or X25519MLKEM768.
func couldBeName(value string) bool {
	const shortest = 12
	return len(value) < shortest || turns(value)*4 <= len(value) && (oddness(value) < 0 || lower.count(value)*4 < len(value)) ||
		longestRun(digit, value) >= 3 && oddness(value) < 0
}

// isGenerated reports whether value looks random, and is at least so odd.
func isGenerated(value string, least int) bool {
	if len(value) < shortestGenerated || oddness(value) < least || letter.count(value) < 3 || alnum.count(value)*5 < len(value)*3 {
		return false
	}
	// Without both cases it takes more, or constants and abbreviations would pass.
	mixed := upper.count(value) > 0 && lower.count(value) > 0
	if !mixed && (digit.count(value) == 0 || turns(value) < 3 && oddness(value) < leastOddInCode) {
		return false
	}
	if mixed && turns(value) < 2 || strings.Contains(value, "abcde") {
		return false
	}
	if !padded.all(value) && (strings.ContainsAny(value, `\`) || strings.Count(value, "%") > 2 || !mixed || !printable.all(value)) {
		return false // escapes and formats
	}
	for part := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune("./_-", r) }) {
		if len(part) < len(value) && len(part) >= 3 && lower.all(part) && oddness(part) <= -3*(len(part)-1) && len(value) < shortestBase64-1 {
			return false // a path, a field, or an id after its kind
		}
	}
	return !isFiller(value) && !hasPlaceholderWord(value) && (oddness(value) >= 0 || !namesSecret(value))
}

// namesSecret reports whether value has a part such as "Key", as names in code do.
func namesSecret(value string) bool {
	return containsFold(value, "key") || containsFold(value, "token") || containsFold(value, "secret") || strings.Contains(value, "Pwd") || containsFold(value, "passw")
}

// isIdentifier reports whether value has the form of a digest or of a generated
// name, such as a pod's. Those are everywhere, and seldom secret.
func isIdentifier(value string) bool {
	return isHex(value) || strings.HasPrefix(value, "0x") && isHex(value+"0000") || (dash|dot).count(value) > 0 && (upper.count(value) == 0 || lower.count(value) == 0)
}

// isHex reports whether value is a long number in hexadecimal, or a UUID.
func isHex(value string) bool {
	const shortest = 12
	value = strings.TrimPrefix(value, "0x")
	return len(value) >= shortest && strings.Trim(value, "0123456789abcdefABCDEF-") == "" &&
		letter.count(value) > 0 && digit.count(value) > 0 && !isFiller(value)
}
