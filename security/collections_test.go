package security

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type file struct{ name, text string }

// collections reads the files of the public agent collections.
func collections(t testing.TB) (files []file) {
	t.Helper()
	data := os.Getenv("ROSTER_TEST_DATA")
	if data == "" {
		t.Skip("ROSTER_TEST_DATA is not set")
	}
	archives, err := filepath.Glob(filepath.Join(data, "collections", "*.tar.gz"))
	if err != nil || len(archives) == 0 {
		t.Fatalf("no archives in %s: %v", data, err)
	}
	for _, path := range archives {
		more, err := readArchive(path)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, more...)
	}
	return files
}

func readArchive(path string) (files []file, _ error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	unzipped, err := gzip.NewReader(f)
	if err != nil {
		return nil, err
	}
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return nil, err
		}
		text, err := io.ReadAll(archive)
		if err != nil {
			return nil, err
		}
		if header.Typeflag == tar.TypeReg {
			files = append(files, file{header.Name, string(text)})
		}
	}
}

func TestRedactionSparesTheCollections(t *testing.T) {
	files, changed := collections(t), 0
	for _, f := range files {
		if got := NewFilter().Clean(f.name); got != f.name {
			t.Errorf("the path %s became %s", f.name, got)
		}
		spans, _ := NewFilter().find(f.text)
		changed += min(len(spans), 1)
		for _, s := range spans {
			t.Logf("%s: %s: %.90q", f.name, s.name, f.text[s.from:s.to])
			if s.name == "base64 secret" && strings.Contains(f.text[strings.LastIndexAny(f.text[:s.start], " \n")+1:s.start], "://") {
				t.Errorf("%s: a URL changed", f.name)
			}
		}
	}
	t.Logf("redaction changes %d of %d files", changed, len(files))
	if changed*100 >= len(files) {
		t.Error("that is 1% or more")
	}
}

func TestTheMarkupFilterSparesTheCollections(t *testing.T) {
	files, changed := collections(t), 0
	for _, f := range files { // some have markup, but only in code
		if run(NewFilter(), StreamOptions{}, chunksOf(f.text, 509)...).text != NewFilter().Clean(f.text) {
			changed++
			t.Errorf("%s changes", f.name)
		}
	}
	t.Logf("the markup filter changes %d of %d files", changed, len(files))
}

// An agent's or a skill's file is as near as a test can get to a long answer in
// real Markdown.
func TestAnswersInRealMarkdownAreSpared(t *testing.T) {
	const mostChanged = 10 // at an example secret, or at a hidden character
	total, changed := 0, 0
	for _, f := range collections(t) {
		isAgent := strings.Contains(f.name, "agents/") || strings.Contains(f.name, "categories/")
		if !strings.HasSuffix(f.name, "/SKILL.md") && (!strings.HasSuffix(f.name, ".md") || !isAgent || strings.Contains(f.name, "/skills/")) {
			continue
		}
		total++
		got := run(NewFilter(), StreamOptions{}, chunksOf(f.text, 61)...)
		if got.text != strings.ReplaceAll(f.text, "\r\n", "\n") || got.notes != nil || got.calls != nil {
			changed++
			t.Logf("%s changes; by redaction: %v", f.name, strings.Count(got.text, Redacted) > strings.Count(f.text, Redacted))
		}
	}
	t.Logf("%d of %d files change", changed, total)
	if total < 1000 || changed > mostChanged {
		t.Errorf("want at most %d of over 1,000", mostChanged)
	}
}

func BenchmarkClean(b *testing.B) {
	files := collections(b)
	var secrets []string
	for seed := range uint64(10) {
		secrets = append(secrets, random(seed, alnumChars, 40))
	}
	for name, clean := range map[string]func(string) string{
		"formats":          NewFilter().Clean,
		"ten known values": NewFilter(secrets...).Clean,
		"with markup":      NewFilter().CleanOutput,
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				size := 0
				for _, f := range files {
					size += len(f.text)
					clean(f.text)
				}
				b.SetBytes(int64(size))
			}
		})
	}
}

func BenchmarkNewFilter(b *testing.B) {
	for b.Loop() {
		NewFilter(githubToken)
	}
}

// Time is linear if the two sizes of each flood show the same rate.
func BenchmarkFlood(b *testing.B) {
	for name, unit := range floods {
		for _, mebibytes := range []int{1, 8} {
			b.Run(fmt.Sprintf("%s/%dMiB", name, mebibytes), func(b *testing.B) {
				text := strings.Repeat(unit, mebibytes<<20/len(unit))
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					run(NewFilter(), StreamOptions{}, chunksOf(text, 64)...)
					NewFilter().Clean(text)
				}
			})
		}
	}
}
