package parallel

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
)

func TestAJobPanicsWhereThePoolIsAwaited(t *testing.T) {
	const jobs = 2000 // more than the queue holds, so some run inside Do
	p := NewPool()
	var ran atomic.Int64
	defer func() {
		if cause := fmt.Sprint(recover()); !strings.Contains(cause, "bad file") || ran.Load() != jobs {
			t.Errorf("recovered %q after %d jobs, want a job's own panic after %d", cause, ran.Load(), jobs)
		}
	}()
	for range jobs {
		p.Do(func() {
			ran.Add(1)
			panic("bad file")
		})
	}
	p.Stop()
}
