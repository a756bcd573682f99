package security

// A class is a set of bytes.
type class uint16

const (
	upper class = 1 << iota
	lower
	digit
	dash // - and _
	dot
	plusSlash
	equals
	tilde
	blank     // space and tab
	newline   // LF and CR
	bracket   // what ends a word without being white space
	quote     // " and '
	symbol    // what generators add to a password
	printable // ASCII that cleaning never changes

	letter     = upper | lower
	alnum      = letter | digit
	urlSafe    = alnum | dash
	base64Std  = alnum | plusSlash
	base64Any  = base64Std | dash
	valueBytes = base64Any | dot | tilde | symbol
	whitespace = blank | newline
	separator  = whitespace | bracket
)

var classes = func() (table [256]class) {
	for c, members := range map[class]string{
		upper: "ABCDEFGHIJKLMNOPQRSTUVWXYZ", lower: "abcdefghijklmnopqrstuvwxyz", digit: "0123456789",
		dash: "-_", dot: ".", plusSlash: "+/", equals: "=", tilde: "~",
		blank: " \t", newline: "\n\r", bracket: "<>(){}|`", quote: `"'`, symbol: "!@#$%^&*?", printable: "\t\n",
	} {
		for _, b := range []byte(members) {
			table[b] |= c
		}
	}
	for b := ' '; b <= '~'; b++ {
		table[b] |= printable
	}
	return table
}()

func (c class) has(b byte) bool { return classes[b]&c != 0 }

// skip returns the index of the first byte of s, from i on, that is not in c.
func (c class) skip(s string, i int) int {
	for i < len(s) && c.has(s[i]) {
		i++
	}
	return i
}

// skipBack returns the start of the run of c that ends at i.
func (c class) skipBack(s string, i int) int {
	for i > 0 && c.has(s[i-1]) {
		i--
	}
	return i
}

func (c class) all(s string) bool { return c.skip(s, 0) == len(s) }

func (c class) count(s string) (n int) {
	for i := range len(s) {
		if c.has(s[i]) {
			n++
		}
	}
	return n
}
