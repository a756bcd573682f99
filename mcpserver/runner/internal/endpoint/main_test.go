package endpoint

import (
	"flag"
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil { // the command line, parsed later, wins
			panic(err)
		}
	}
	os.Exit(m.Run())
}
