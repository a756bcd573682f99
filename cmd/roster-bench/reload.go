package main

import (
	"fmt"
	"os"
	"slices"
	"time"
)

const (
	idleSpan      = 30 * time.Second // long enough for several polls, and to read 1% from 10 ms ticks
	reloadTimeout = 3 * time.Minute
)

// reload watches an idle server, and then searches it while one file changes.
func (b *bench) reload() error {
	g, err := b.generator()
	if err != nil {
		return err
	}
	dir, err := b.writeCatalog(mediumCatalog, g.document)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	c, err := b.startRoster(dir)
	if err != nil {
		return err
	}
	defer c.close()
	if err := c.expectAgents(mediumCatalog); err != nil {
		return err
	}
	const newWord = "quokkaherding"
	changed := g.document(mediumCatalog / 2)
	if a, err := c.search(newWord); err != nil {
		return err
	} else if slices.Contains(a.ids(), changed.ID) {
		return fmt.Errorf("%q finds %s before it is changed", newWord, changed.ID)
	}
	idle, idleErr := b.idleShare(c)

	changed.Summary += " " + newWord
	if err := writeAgent(dir, mediumCatalog/2, changed); err != nil {
		return err
	}
	var took []time.Duration
	start := time.Now()
	for seen := false; !seen; time.Sleep(5 * time.Millisecond) {
		a, err := c.search(newWord)
		if err != nil {
			return err
		}
		if time.Since(start) > reloadTimeout {
			return fmt.Errorf("a changed file was not searchable after %s", reloadTimeout)
		}
		took, seen = append(took, a.took), slices.Contains(a.ids(), changed.ID)
	}
	// A search that waited for the new index would take seconds.
	b.table.add("Slowest search during a reload, "+entries(mediumCatalog),
		fmt.Sprintf("%d searches, median %s; the change showed after %s", len(took), short(median(took)), short(time.Since(start))),
		slices.Max(took).Seconds()*1000, atMost(250, "%.0f ms"))
	if idleErr == nil {
		b.table.add("Idle share of a core, "+entries(mediumCatalog), "over "+idleSpan.String(), idle, atMost(1, "%.2f%%"))
	}
	return idleErr
}

// idleShare returns the percentage of a core that a server uses when left alone.
func (b *bench) idleShare(c *client) (float64, error) {
	var used [2]time.Duration
	for i, wait := range []time.Duration{3 * time.Second, idleSpan} { // first let its start-up end
		select {
		case <-time.After(wait):
		case <-b.ctx.Done():
			return 0, b.ctx.Err()
		}
		var err error
		if used[i], err = c.processorTime(); err != nil {
			return 0, err
		}
	}
	return 100 * float64(used[1]-used[0]) / float64(idleSpan), nil
}
