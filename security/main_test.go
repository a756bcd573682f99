package security

import (
	"flag"
	"math/rand/v2"
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil { // the command line, parsed later, wins
			panic(err)
		}
	}
	os.Exit(m.Run())
}

const (
	upperChars  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	alnumChars  = upperChars + "abcdefghijklmnopqrstuvwxyz" + "0123456789"
	base64Chars = alnumChars + "+/"
	hexChars    = "0123456789abcdef"
)

// random returns n characters of alphabet, the same for the same seed.
func random(seed uint64, alphabet string, n int) string {
	r := rand.New(rand.NewPCG(seed, uint64(n)))
	b := make([]byte, n)
	for i := range b {
		b[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(b)
}

var githubToken = "ghp" + "_" + random(1, alnumChars, 36)
