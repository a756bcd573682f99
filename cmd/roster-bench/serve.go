package main

import (
	"errors"
	"fmt"
	"time"
)

// serve measures the server on the public collections.
func (b *bench) serve() error {
	catalogs, err := b.collections()
	if err != nil {
		return err
	}
	tasks, err := b.tasks()
	if err != nil {
		return err
	}
	startRoster := func() (*client, error) { return b.startRoster(catalogs...) }
	c, err := startRoster()
	if err != nil {
		return err
	}
	defer c.close()
	overview, err := c.call("list_catalog", "")
	if err != nil {
		return err
	}
	size := entries(overview.Structured.AgentCount + overview.Structured.SkillCount)
	searching, empty, err := b.roundTrips(c, tasks)
	if err != nil {
		return err
	}
	b.table.compare("Search round trip, "+size, "Roster", searching, "floor", empty, atMost(10, times))

	nodeStart, err := b.startUp(size, startRoster)
	if err != nil {
		return err
	}
	if nodeStart == 0 {
		return skip("first answer and memory need the Node peer")
	}
	var firstAnswers []time.Duration
	for range spawns {
		fresh, err := startRoster()
		if err != nil {
			return err
		}
		if _, err := fresh.search(tasks[0]); err != nil {
			return err
		}
		firstAnswers = append(firstAnswers, fresh.age())
		fresh.close()
	}
	b.table.compare("Spawn to first answer, "+size, "Roster", median(firstAnswers), "Node's start", nodeStart, atMost(1, times))
	return b.memoryBesideNode(c, size)
}

// startUp compares Roster's start with the peers'. It returns the Node peer's,
// or 0 if that is not installed.
func (b *bench) startUp(size string, startRoster func() (*client, error)) (time.Duration, error) {
	what := "Spawn to `tools/list`, " + size
	took, err := startUps(startRoster, b.startFloor, b.startNode)
	noNode, skipped := errors.AsType[skip](err)
	if skipped {
		took, err = startUps(startRoster, b.startFloor)
	}
	if err != nil {
		return 0, err
	}
	b.table.compare(what, "Roster", took[0], "floor", took[1], atMost(1.5, times))
	if skipped {
		b.table.skipped(what, string(noNode))
		return 0, nil
	}
	b.table.compare(what, "Node", took[2], "Roster", took[0], atLeast(12, times))
	return took[2], nil
}

// memoryBesideNode compares a server that has been searching with a Node peer
// that has only listed its tools.
func (b *bench) memoryBesideNode(c *client, size string) error {
	node, err := b.startNode()
	if err != nil {
		return err
	}
	defer node.close()
	theirs, err := node.memory(resident)
	if err != nil {
		return err
	}
	ours, err := c.memory(resident)
	if err != nil {
		return err
	}
	b.table.add("Resident memory, "+size, fmt.Sprintf("Roster %.1f MiB / Node %.1f MiB", ours, theirs), ours/theirs, atMost(0.5, times))
	return nil
}

func entries(n int) string {
	if n < 1000 {
		return fmt.Sprintf("%d entries", n)
	}
	return fmt.Sprintf("%d,%03d entries", n/1000, n%1000)
}
