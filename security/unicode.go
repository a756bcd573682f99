package security

import "unicode"

type runeKind uint8

const (
	runePlain   runeKind = iota
	runeControl          // C0 but for tab, LF and CR; DEL; C1
	runeBreak            // CR and Unicode's line and paragraph separators
	runeHidden           // never shown, and never needed
	runeJoiner           // never shown, but part of some spellings: see joins
)

const (
	zeroWidthNonJoiner = 0x200C
	zeroWidthJoiner    = 0x200D
	textSelector       = 0xFE0E
	emojiSelector      = 0xFE0F
	keycap             = 0x20E3
	byteOrderMark      = "\uFEFF"
	replacement        = "\uFFFD"
)

// classify does not use unicode.Cf, which includes visible Arabic signs and
// leaves out variation selectors and Hangul fillers.
func classify(r rune) runeKind {
	switch {
	case r == '\t', r == '\n', ' ' <= r && r <= '~':
		return runePlain
	case r == '\r', r == 0x2028, r == 0x2029:
		return runeBreak
	case r < 0xA0:
		return runeControl
	case 0x2070 <= r && r < 0x3164: // arrows, box drawing, symbols, kana: the usual case
		return runePlain
	case r == zeroWidthNonJoiner, r == zeroWidthJoiner, isDirectionMark(r),
		0xFE00 <= r && r <= emojiSelector, 0xE0100 <= r && r <= 0xE01EF:
		return runeJoiner
	case r == 0xAD, r == 0x34F, r == 0x180E, r == 0x200B, r == 0xFEFF,
		r == 0x115F, r == 0x1160, r == 0x3164, r == 0xFFA0, // Hangul fillers
		0x202A <= r && r <= 0x202E,   // bidirectional embeddings and overrides
		0x2060 <= r && r <= 0x206F,   // invisible operators, isolates
		0xFFF9 <= r && r <= 0xFFFB,   // interlinear annotation
		0x1D173 <= r && r <= 0x1D17A, // musical formatting
		0xE0000 <= r && r <= 0xE0FFF: // tags
		return runeHidden
	}
	return runePlain
}

// joins reports whether the joiner r is part of the spelling between prev and
// next. Elsewhere it could only split a token or, in a run, carry hidden data.
// A next of 0 stands for one that is not known yet.
func joins(prev, r, next rune) bool {
	switch {
	case r == zeroWidthJoiner:
		return shapes(prev) || (isEmoji(prev) || prev == emojiSelector) && isEmoji(next)
	case r == zeroWidthNonJoiner:
		return shapes(prev)
	case isDirectionMark(r):
		return isRightToLeft(prev) || isRightToLeft(next) && !isDirectionMark(prev)
	case r == textSelector, r == emojiSelector:
		return isEmoji(prev) || next == keycap && (prev == '#' || prev == '*' || '0' <= prev && prev <= '9')
	case r >= 0xE0100:
		return unicode.Is(unicode.Han, prev)
	}
	return prev >= 0xA0 && classify(prev) == runePlain && !unicode.IsPunct(prev)
}

// takesJoiner reports whether any joiner may depend on r coming before it.
func takesJoiner(r rune) bool {
	return !unicode.IsPunct(r) || isEmoji(r) || isRightToLeft(r)
}

func isDirectionMark(r rune) bool { return r == 0x200E || r == 0x200F || r == 0x61C }

// shapes reports whether r is a letter or mark of an Arabic or Indic script.
func shapes(r rune) bool {
	inScript := 0x600 <= r && r <= 0xDFF || 0x1000 <= r && r <= 0x109F || 0x1780 <= r && r <= 0x17FF ||
		0xFB50 <= r && r <= 0xFDFF || 0xFE70 <= r && r <= 0xFEFC
	return inScript && (unicode.IsLetter(r) || unicode.IsMark(r))
}

func isRightToLeft(r rune) bool {
	return 0x590 <= r && r <= 0x8FF && !isDirectionMark(r) || 0xFB1D <= r && r <= 0xFDFF || 0xFE70 <= r && r <= 0xFEFC
}

// isEmoji goes by whole blocks, so that next year's emoji are covered too.
func isEmoji(r rune) bool {
	switch r {
	case 0xA9, 0xAE, 0x203C, 0x2049, 0x2122, 0x2139, 0x24C2, 0x2934, 0x2935, 0x3030, 0x303D, 0x3297, 0x3299:
		return true
	}
	return 0x2190 <= r && r <= 0x21FF || 0x2300 <= r && r <= 0x23FF || 0x25A0 <= r && r <= 0x27BF ||
		0x2B00 <= r && r <= 0x2BFF || 0x1F000 <= r && r <= 0x1FAFF
}
