package main

import (
	"fmt"
	"os"
	"time"
)

// scale measures what ten times the catalog costs the whole server.
func (b *bench) scale() error {
	const small, large = 10_000, 100_000
	before, err := b.serveGenerated(small)
	if err != nil {
		return err
	}
	after, err := b.serveGenerated(large)
	if err != nil {
		return err
	}
	growth := fmt.Sprintf("%s over %s", entries(large), entries(small))
	b.table.compare("Spawn to first answer, "+growth, "large", after.firstAnswer, "small", before.firstAnswer, atMost(12, times))
	b.table.add("Peak memory, "+growth, fmt.Sprintf("%.0f MiB / %.0f MiB", after.peak, before.peak), after.peak/before.peak, atMost(12, times))
	b.table.add("Peak memory, "+entries(large), fmt.Sprintf("%.0f MiB resident at the end", after.resident), after.peak, atMost(500, inMiB))
	b.table.compare("Search round trip, "+entries(large), "Roster", after.search, "floor", after.empty, atMost(100, times))
	return nil
}

type cost struct {
	firstAnswer, search, empty time.Duration
	peak, resident             float64
}

// serveGenerated measures a server on n generated agents, and adds its start-up rows.
func (b *bench) serveGenerated(n int) (cost cost, err error) {
	g, err := b.generator()
	if err != nil {
		return cost, err
	}
	tasks, err := b.tasks()
	if err != nil {
		return cost, err
	}
	dir, err := b.writeCatalog(n, g.document)
	if err != nil {
		return cost, err
	}
	defer os.RemoveAll(dir)
	if _, err := b.startUp(entries(n), func() (*client, error) { return b.startRoster(dir) }); err != nil {
		return cost, err
	}

	// One load alone may wait for the disk, which is still writing the catalog.
	const loads = 3
	var c *client
	var firstAnswers []time.Duration
	for i := range loads {
		if c, err = b.startRoster(dir); err != nil {
			return cost, err
		}
		if _, err := c.search(tasks[0]); err != nil {
			c.close()
			return cost, err
		}
		if firstAnswers = append(firstAnswers, c.age()); i < loads-1 {
			c.close()
		}
	}
	defer c.close()
	cost.firstAnswer = median(firstAnswers)
	if err := c.expectAgents(n); err != nil {
		return cost, err
	}
	if cost.search, cost.empty, err = b.roundTrips(c, tasks); err != nil {
		return cost, err
	}
	if cost.peak, err = c.memory(peakResident); err != nil {
		return cost, err
	}
	cost.resident, err = c.memory(resident)
	return cost, err
}
