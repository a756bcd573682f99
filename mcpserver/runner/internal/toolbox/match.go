package toolbox

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"regexp/syntax"
	"strings"
)

const (
	// These two keep compiling short. Either is far more than a search needs.
	maxPatternBytes = 4096
	maxPatternSteps = 100_000
	// maxBlindWork is the most steps of a pattern, times bytes, that a search may
	// take with no look at its context: some tens of milliseconds.
	maxBlindWork = 2_000_000
)

// A matcher is a regular expression whose search can be stopped.
type matcher struct {
	pattern *regexp.Regexp
	steps   int // the size of its program
}

// compileMatcher leaves out the optional ends of expr. They do not change which
// lines match, and make a search such as .{0,500}word.{0,500} a thousand times slower.
func compileMatcher(expr string) (matcher, error) {
	tooLarge := fmt.Errorf("the pattern is too large; use at most %d bytes, and smaller repeat counts", maxPatternBytes)
	if len(expr) > maxPatternBytes {
		return matcher{}, tooLarge
	}
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return matcher{}, err
	}
	optional := func(re *syntax.Regexp) bool {
		return re.Op == syntax.OpStar || re.Op == syntax.OpQuest || re.Op == syntax.OpRepeat && re.Min == 0
	}
	if tree.Op == syntax.OpConcat {
		for len(tree.Sub) > 1 && optional(tree.Sub[0]) {
			tree.Sub = tree.Sub[1:]
		}
		for len(tree.Sub) > 1 && optional(tree.Sub[len(tree.Sub)-1]) {
			tree.Sub = tree.Sub[:len(tree.Sub)-1]
		}
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil || len(program.Inst) > maxPatternSteps {
		return matcher{}, tooLarge
	}
	pattern, err := regexp.Compile(tree.String())
	return matcher{pattern, len(program.Inst)}, err
}

// find returns where the first match in line starts, or -1. The answer means
// nothing once ctx has ended.
func (m matcher) find(ctx context.Context, line string) int {
	var match []int
	if len(line) <= maxBlindWork/m.steps {
		match = m.pattern.FindStringIndex(line)
	} else {
		match = m.pattern.FindReaderIndex(stoppableReader{ctx, strings.NewReader(line)})
	}
	if match == nil {
		return -1
	}
	return match[0]
}

type stoppableReader struct {
	ctx   context.Context
	runes io.RuneReader
}

func (r stoppableReader) ReadRune() (rune, int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, 0, err
	}
	return r.runes.ReadRune()
}
