package search

import (
	"fmt"
	"strings"
	"testing"
)

func TestBuildPanicsWhereItsCallerCanRecover(t *testing.T) {
	defer func() {
		if cause := fmt.Sprint(recover()); !strings.Contains(cause, "bad document") {
			t.Errorf("recovered %q, want the document's own panic", cause)
		}
	}()
	Build(100, func(i int) Document {
		if i == 57 {
			panic("bad document")
		}
		return Document{ID: fmt.Sprint("agent-", i)}
	})
}
