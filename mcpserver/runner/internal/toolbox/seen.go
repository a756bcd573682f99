package toolbox

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"github.com/goccy/go-json"
)

// What a model has not seen of a file, it cannot write back. So a Box keeps, by
// path, a digest of each file that the model knows whole: it has read every page
// with nothing removed, or has written it.

// plain returns a file's text without the marks that a write puts back.
func plain(text string) string { return toLF(strings.TrimPrefix(text, byteOrderMark)) }

// digest is only taken of text that the model has, so it gives no way to guess a secret.
func digest(text string) string {
	sum := sha256.Sum256([]byte("whole\x00" + plain(text)))
	return hex.EncodeToString(sum[:12])
}

// A reading is the pages of one version of a file that the model has been shown.
type reading struct {
	digest string
	pages  []span
}

// noteRead records that the model was shown a part of text, which is all of a file. The caller holds b.mu.
func (b *Box) noteRead(rel, text string, part span) {
	r := b.readings[rel]
	if now := digest(text); r.digest != now {
		r = reading{digest: now}
	}
	r.pages = append(r.pages, part)
	slices.SortFunc(r.pages, func(x, y span) int { return cmp.Compare(x.start, y.start) })
	b.readings[rel] = r

	covered := 0
	for _, page := range r.pages {
		if page.start <= covered {
			covered = max(covered, page.end)
		}
	}
	if covered == len(text) {
		b.seen[rel] = r.digest
	}
}

func (b *Box) hasSeen(f textFile) bool {
	now := digest(f.text)
	b.mu.Lock()
	defer b.mu.Unlock()
	return plain(f.text) == "" || b.seen[f.rel] == now
}

// Seen returns what a follow-up needs for [Box.Remember].
func (b *Box) Seen() map[string]string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return maps.Clone(b.seen)
}

// Remember takes what [Box.Seen] gave in the run that this one continues.
func (b *Box) Remember(seen map[string]string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.Copy(b.seen, seen)
}

// Forget tells the Box that a call has left the model's context. A file that the
// call read or wrote must be read again before write_file may replace it.
func (b *Box) Forget(name, arguments string) {
	var in readInput
	if name != readFileTool.Name && name != writeFileTool.Name || json.Unmarshal([]byte(arguments), &in) != nil {
		return
	}
	if p, err := b.locate(in.Path); err == nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.seen, p.rel)
		delete(b.readings, p.rel)
	}
}
