package endpoint

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/term"

	"roster/mcpserver/runner/internal/backend"
	"roster/security"
	"roster/security/proc"
)

// DebugPathEnv is the variable that names the file of request payloads.
const DebugPathEnv = "ROSTER_DEBUG_PAYLOAD_PATH"

const (
	debugEnv  = "ROSTER_DEBUG_PAYLOAD"
	debugFile = "debug-payloads.jsonl" // in the state folder
)

// A debugLog records each request's JSON, redacted, one to a line. On a terminal
// that would bury the answer, so there it goes to a file.
type debugLog struct {
	stderr io.Writer
	path   string // empty: write to stderr

	mu   sync.Mutex
	told string // the last line about the file
}

// newDebugLog returns nil unless the environment asks for payloads.
func newDebugLog(host backend.Host) *debugLog {
	if proc.Getenv(host.Environ, debugEnv) != "1" {
		return nil
	}
	d := &debugLog{stderr: host.Stderr}
	if f, ok := host.Stderr.(interface{ Fd() uintptr }); ok && term.IsTerminal(int(f.Fd())) {
		d.path = cmp.Or(proc.Getenv(host.Environ, DebugPathEnv), filepath.Join(host.StateDir, debugFile))
	}
	return d
}

// write never fails the run: a file that cannot be written is reported on stderr.
func (d *debugLog) write(body []byte, filter *security.Filter) {
	clean := rewriteWithArguments(body, nil, func(path []string, s string) string {
		if secretByName(path, s, filter) {
			return security.Redacted
		}
		return filter.Clean(s)
	})
	line := string(clean) + "\n"
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.path == "" {
		fmt.Fprint(d.stderr, line)
		return
	}
	news := "request payloads are appended to " + d.path
	if err := appendPrivate(d.path, line); err != nil {
		news = "request payloads cannot be logged: " + err.Error()
	}
	if news != d.told {
		d.told = news
		fmt.Fprintln(d.stderr, "roster:", filter.Clean(news))
	}
}

func appendPrivate(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	return cmp.Or(err, f.Close())
}
