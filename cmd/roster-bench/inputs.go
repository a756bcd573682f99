package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/goccy/go-json"

	"roster/search"
)

const noData = skip("no data: pass its folder as -data")

// A labelledSet is a public corpus, with queries and their right answers.
type labelledSet struct {
	docs    []search.Document
	queries []labelledQuery
}

type labelledQuery struct {
	Text     string   `json:"query"`
	Relevant []string `json:"relevant"`
}

func (b *bench) labelledSet(name string) (set labelledSet, err error) {
	if b.data == "" {
		return set, noData
	}
	dir := filepath.Join(b.data, "search", name)
	if set.docs, err = decodeAll[search.Document](filepath.Join(dir, "corpus.jsonl")); err != nil {
		return set, err
	}
	set.queries, err = decodeAll[labelledQuery](filepath.Join(dir, "dev.jsonl"))
	return set, err
}

func decodeAll[T any](path string) (values []T, err error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	for decoder := json.NewDecoder(f); ; {
		var value T
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return values, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		values = append(values, value)
	}
}

// tasks returns the queries that are timed: whole sentences, as users type them.
func (b *bench) tasks() ([]string, error) {
	set, err := b.labelledSet("agent-examples")
	var tasks []string
	for _, q := range set.queries {
		tasks = append(tasks, q.Text)
	}
	return tasks, err
}

// collections unpacks the public collections, once, and returns their folders.
func (b *bench) collections() ([]string, error) {
	archives, _ := filepath.Glob(filepath.Join(b.data, "collections", "*.tar.gz"))
	if b.data == "" || len(archives) == 0 {
		return nil, noData
	}
	dir := filepath.Join(b.dir, "collections")
	if os.Mkdir(dir, 0o700) == nil {
		for _, archive := range archives {
			if output, err := exec.CommandContext(b.ctx, "tar", "-xzf", archive, "-C", dir).CombinedOutput(); err != nil {
				return nil, fmt.Errorf("unpacking %s: %w\n%s", archive, err, output)
			}
		}
	}
	return filepath.Glob(filepath.Join(dir, "*"))
}

// writeCatalog writes n documents as agent files, and returns their folder.
func (b *bench) writeCatalog(n int, document func(i int) search.Document) (string, error) {
	dir, err := os.MkdirTemp(b.dir, "catalog-")
	for i := 0; i < n && err == nil; i++ {
		if err = b.ctx.Err(); err == nil {
			err = writeAgent(dir, i, document(i))
		}
	}
	return dir, err
}

func writeAgent(catalog string, i int, d search.Document) error {
	const perFolder = 500
	dir := filepath.Join(catalog, "agents", fmt.Sprintf("%03d", i/perFolder))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	description, err := json.Marshal(d.Summary) // a JSON string is a YAML one
	if err != nil {
		return err
	}
	text := fmt.Appendf(nil, "---\nname: %s\ndescription: %s\n---\n%s\n", d.ID, description, d.Body)
	return os.WriteFile(filepath.Join(dir, d.ID+".md"), text, 0o600)
}
