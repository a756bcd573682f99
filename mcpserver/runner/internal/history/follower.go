package history

import "strings"

// A Follower passes a run's output on in pieces.
type Follower struct {
	OnOutput func(delta string) // may be nil
	shown    string
}

// Show takes all of the output so far, and passes on what is new. If reasoning
// was taken out of it, what replaced that follows a blank line.
func (f *Follower) Show(output string) {
	if f.OnOutput == nil || strings.HasPrefix(f.shown, output) {
		return
	}
	delta, grew := strings.CutPrefix(output, f.shown)
	if !grew {
		same := 0
		for f.shown[same] == output[same] {
			same++
		}
		delta = "\n\n" + output[strings.LastIndexByte(output[:same], '\n')+1:]
	}
	f.shown = output
	f.OnOutput(delta)
}
