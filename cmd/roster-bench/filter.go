package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/zricethezav/gitleaks/v8/detect"

	"roster/security"
)

// filter compares the whole outgoing filter with gitleaks' scan for secrets.
func (b *bench) filter() {
	texts := b.markdownSample()
	detector := must(detect.NewDetectorDefaultConfig())
	filter := security.NewFilter()
	ours := throughput(texts, func(text string) { filter.Clean(text) })
	theirs := throughput(texts, func(text string) { detector.DetectString(text) })
	b.table.add("Outgoing filter on real Markdown", fmt.Sprintf("Roster %.0f MB/s / gitleaks %.2f MB/s", ours, theirs), ours/theirs, atLeast(100, times))

	clean, allocations := 0, 0.0
	for _, text := range texts {
		if filter.Clean(text) == text {
			clean++
			allocations += testing.AllocsPerRun(3, func() { filter.Clean(text) })
		}
	}
	if clean == 0 {
		panic(fmt.Errorf("the filter changed all %d files", len(texts)))
	}
	b.table.add("Allocations for clean text", fmt.Sprintf("%d of %d files are clean", clean, len(texts)), allocations, atMost(0, "%.0f"))
}

// markdownSample returns every tenth Markdown file of the collections.
func (b *bench) markdownSample() (texts []string) {
	dirs := b.collections()
	seen := 0
	check(filepath.WalkDir(filepath.Dir(dirs[0]), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || filepath.Ext(path) != ".md" {
			return err
		}
		if seen++; seen%10 != 0 {
			return nil
		}
		data, err := os.ReadFile(path)
		texts = append(texts, string(data))
		return err
	}))
	return texts
}

// throughput returns the MB/s of the fastest of three passes over texts.
func throughput(texts []string, scan func(string)) (best float64) {
	for range 3 {
		runtime.GC()
		size, start := 0, time.Now()
		for _, text := range texts {
			scan(text)
			size += len(text)
		}
		best = max(best, float64(size)/1e6/time.Since(start).Seconds())
	}
	return best
}
