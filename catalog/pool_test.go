package catalog

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
)

func TestAJobPanicsWhereThePoolIsAwaited(t *testing.T) {
	const jobs = 2000 // more than the queue holds, so some run inside do
	var p pool
	var ran atomic.Int64
	defer func() {
		if cause := fmt.Sprint(recover()); !strings.Contains(cause, "bad file") || ran.Load() != jobs {
			t.Errorf("recovered %q after %d jobs, want a job's own panic after %d", cause, ran.Load(), jobs)
		}
	}()
	p.start()
	for range jobs {
		p.do(func() {
			ran.Add(1)
			panic("bad file")
		})
	}
	p.stop()
}
