package service

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"roster/catalog"
	"roster/mcpserver/runner"
	"roster/search"
	"roster/search/meaning"
	"roster/search/meaning/meaningtest"
)

// A site is a catalog and a model's folder, which several services may share.
// Its model is a tiny one, whose cosines mean nothing but for equal texts.
type site struct {
	t                 *testing.T
	catalog, modelDir string
}

func newSite(t *testing.T, agents int) site {
	s := site{t, t.TempDir(), filepath.Join(t.TempDir(), "model")}
	for i := range agents {
		s.save(i, fmt.Sprint("Checks ledger ", i), fmt.Sprint("Adds up column ", i))
	}
	return s
}

func (s site) save(i int, description, body string) {
	text := fmt.Sprintf("---\nname: agent-%d\ndescription: %s\ntools: Read\n---\n%s", i, description, body)
	must(s.t, os.WriteFile(filepath.Join(s.catalog, fmt.Sprintf("%d.md", i)), []byte(text), 0o600))
}

func (s site) install(seed uint64) {
	_, err := meaning.Get(s.t.Context(), s.modelDir, meaningtest.Model(seed).Folder(s.t), nil)
	must(s.t, err)
}

type logged struct {
	*Service
	t    *testing.T
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *logged) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logged) log() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// open returns a service as a terminal command has it.
func (s site) open() *logged {
	home, l := s.t.TempDir(), &logged{t: s.t}
	runs, err := runner.NewManager(runner.Options{HomeDir: home})
	must(s.t, err)
	l.Service = New(Options{Runs: runs, ModelDir: s.modelDir, Logger: slog.New(slog.NewTextHandler(l, nil)), Catalog: catalog.Options{Catalogs: []string{s.catalog}, HomeDir: home}})
	s.t.Cleanup(l.Close)
	return l
}

// serve returns a service as a server has it.
func (s site) serve() *logged {
	l := s.open()
	var maintaining sync.WaitGroup
	maintaining.Go(func() { l.Maintain(s.t.Context()) })
	s.t.Cleanup(maintaining.Wait)
	l.await("it is maintained", l.library.maintained.Load)
	return l
}

func (l *logged) ask(query string) SearchResult {
	result, err := l.SearchAgents(SearchRequest{Query: query, Limit: 1})
	must(l.t, err)
	return result
}

func (l *logged) await(what string, holds func() bool) {
	l.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			l.t.Fatalf("still not so: %s\n%s", what, l.log())
		}
	}
}

// embedded waits until the vectors have been ready so many times, and returns
// how many of the catalog's texts the service has embedded by then.
func (l *logged) embedded(times int) (texts int) {
	l.t.Helper()
	l.await("the vectors are ready", func() bool { return strings.Count(l.log(), "vectors ready") >= times })
	for _, match := range regexp.MustCompile(`texts=(\d+)`).FindAllStringSubmatch(l.log(), -1) {
		n, _ := strconv.Atoi(match[1])
		texts += n
	}
	return texts
}

func TestASecondStartEmbedsNothingAndAChangedFileOnlyItself(t *testing.T) {
	t.Parallel()
	s := newSite(t, 50)
	s.install(1)
	if n := s.serve().embedded(1); n != 100 {
		t.Errorf("the first start embedded %d texts, want 100", n)
	}
	second := s.serve()
	if got := second.ask("ledger"); got.Mode != "meaning" || second.embedded(1) != 0 {
		t.Errorf("a second start searched by %s, and logged:\n%s", got.Mode, second.log())
	}

	alone := newSite(t, 50)
	alone.modelDir = s.modelDir
	third := alone.serve()
	third.embedded(1)
	alone.save(7, "Tunes pianos", "Starts from A")
	third.await("the change shows", func() bool {
		got := third.ask("pianos")
		if got.Mode != "meaning" {
			t.Fatalf("during a reload it searched by %s", got.Mode)
		}
		return len(got.UnknownWords) == 0
	})
	if n := third.embedded(2); n != 2 {
		t.Errorf("one changed file embedded %d texts, want its head and its opening", n)
	}
}

func TestTwoServersShareTheWork(t *testing.T) {
	t.Parallel()
	s := newSite(t, 200)
	s.install(1)
	a, b := s.serve(), s.serve()
	if n := a.embedded(1) + b.embedded(1); n != 400 || a.ask("ledger").Mode != "meaning" || b.ask("ledger").Mode != "meaning" {
		t.Errorf("they embedded %d texts, want 400:\n%s%s", n, a.log(), b.log())
	}
}

func TestAServerFollowsItsModel(t *testing.T) {
	t.Parallel()
	s := newSite(t, 5)
	server := s.serve()
	if got := server.ask("ledger"); got.Mode != "words" || got.Hint != "" {
		t.Errorf("with no model it gave %+v", got)
	}
	for i := range 2 {
		s.install(uint64(i))
		if n := server.embedded(i + 1); n != 10*(i+1) || server.ask("ledger").Mode != "meaning" {
			t.Errorf("after model %d it has embedded %d texts, and logged:\n%s", i, n, server.log())
		}
	}
	must(t, meaning.Remove(s.modelDir))
	server.await("it goes by words", func() bool { return server.ask("ledger").Mode == "words" })
	if got := server.ask("ledger"); got.Hint != "" || strings.Contains(server.log(), "WARN") {
		t.Errorf("after removal it gave %+v, and logged:\n%s", got, server.log())
	}
}

func TestSearchSaysWhyItGoesByWords(t *testing.T) {
	s := newSite(t, fewTexts+1)
	s.install(1)
	server := s.open()
	server.library.maintained.Store(true) // and has not got round to it
	for l, want := range map[*logged]string{server: "still being embedded", s.open(): "33 agents must be embedded first, which 'roster model get' does, with the same --catalog"} {
		if got := l.ask("ledger"); got.Mode != "words" || !strings.Contains(got.Hint, want) || len(got.Results) == 0 {
			t.Errorf("got %+v, want the hint %q", got, want)
		}
	}

	var shares []float64
	if n, err := s.open().Embed(t.Context(), func(share float64) { shares = append(shares, share) }); n != 66+search.NewPhrasebook().Len() || err != nil || shares[len(shares)-1] != 1 {
		t.Errorf("Embed gave %d and %v after %v", n, err, shares)
	}
	s.save(99, "Tunes pianos", "Starts from A")
	if status, err := s.open().ModelStatus(); err != nil || status.Embedded != 33 || status.Entries != 34 {
		t.Errorf("the status is %+v, %v", status, err)
	}
	if got := s.open().ask("ledger"); got.Mode != "meaning" {
		t.Errorf("with one new file a terminal gave %+v", got)
	}
}

func TestAFaultyModelOrCacheIsNamedAndSearchGoesOn(t *testing.T) {
	for name, test := range map[string]struct {
		file, want string
		spoil      func([]byte) []byte
	}{
		"a cut-off model":   {"model.bin", "roster model get", func(b []byte) []byte { return b[:len(b)/2] }},
		"another file":      {"model.bin", "cannot be used", func([]byte) []byte { return []byte("<html>Sign in</html>") }},
		"damaged weights":   {"model.bin", "damaged", func(b []byte) []byte { b[len(b)-100] ^= 1; return b }},
		"a cut-off cache":   {"vectors/*.v?", "cut off", func(b []byte) []byte { return b[:50] }},
		"a different cache": {"vectors/*.v?", "not a file of vectors", func(b []byte) []byte { return bytes.Repeat([]byte("x"), len(b)) }},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, fewTexts+1)
			s.install(1)
			first := s.open()
			_, err := first.Embed(t.Context(), func(float64) {})
			must(t, err)
			first.Close() // Windows lets no mapped file be replaced
			paths, _ := filepath.Glob(filepath.Join(s.modelDir, test.file))
			data, err := os.ReadFile(paths[0])
			must(t, err)
			must(t, os.Remove(paths[0]))
			must(t, os.WriteFile(paths[0], test.spoil(data), 0o600))

			l := s.open()
			if got := l.ask("ledger 3"); got.Mode != "words" || got.Results[0].ID != "agent-3" || !strings.Contains(got.Hint+l.log(), test.want) {
				t.Errorf("got %+v, and the log:\n%s", got, l.log())
			}
			if server := s.serve(); test.file != "model.bin" && (server.embedded(1) != 66 || server.ask("ledger").Mode != "meaning") {
				t.Errorf("a server did not mend the cache:\n%s", server.log())
			}
		})
	}
}

func TestAModelFolderWithoutThePhrasebookStillServes(t *testing.T) {
	s := newSite(t, 1)
	s.save(1, "Code reviewer, for bugs and quality", "Reviews code changes.")
	s.install(1)
	for _, embedded := range []bool{false, true} {
		l := s.open()
		got := l.ask("look over my changes before I merge")
		if status, err := l.ModelStatus(); err != nil || status.HasPhrasebook != embedded || got.Mode != "meaning" || !strings.HasPrefix(got.ReadAs, "code reviewer:") {
			t.Errorf("with the status %+v and %v it gave %+v", status, err, got)
		}
		_, err := l.Embed(t.Context(), func(float64) {})
		must(t, err)
	}
}

func TestSecretsAreNotEmbedded(t *testing.T) {
	s := newSite(t, 0)
	s.install(1)
	for i, want := range []int{2 + search.NewPhrasebook().Len(), 0} { // with the secrets redacted, the second file is the first
		token := "gh" + "p_" + strings.Repeat(fmt.Sprint("a1B2c", i), 6)
		s.save(0, "Signs in with "+token, "Then uses "+token)
		if n, err := s.open().Embed(t.Context(), func(float64) {}); n != want || err != nil {
			t.Errorf("file %d embedded %d texts, want %d: %v", i, n, want, err)
		}
	}
}

func TestAHugePoolIsSearchedByItsHeads(t *testing.T) {
	s := newSite(t, 1)
	s.install(1)
	l := s.open()
	snap := l.library.current()
	snap.agents = l.library.newPool(snap.Store, "agent", maxOpenings+1, func(int) member { return member{Entry: &catalog.Entry{ID: "clerk", Name: "clerk"}} })
	if n, err := l.Embed(t.Context(), func(float64) {}); n != 1+search.NewPhrasebook().Len() || err != nil || l.ask("clerk").Mode != "meaning" {
		t.Errorf("it embedded %d texts, want one head and the phrasebook: %v", n, err)
	}
}
