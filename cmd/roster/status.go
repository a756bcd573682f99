package main

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

// statusInterval is how long work goes on before it is worth a word, and how
// often that word is brought up to date.
const statusInterval = time.Second

// status tells a person on stderr that work is going on. On a terminal it is
// one line that is redrawn and finally erased; elsewhere it is said once.
type status struct {
	out   io.Writer
	style style
	stop  chan struct{}
	ended sync.WaitGroup

	mu      sync.Mutex
	drawn   int  // columns now on the screen
	said    bool // where lines cannot be redrawn
	midLine bool // the command's own output has not finished its line
}

// showStatus shows what describe returns until the status is ended.
func (a *app) showStatus(describe func() string) *status {
	return a.showProgress(func(*status) string { return describe() })
}

// showProgress is showStatus for a describe that may also print lines which stay.
func (a *app) showProgress(describe func(*status) string) *status {
	s := &status{out: a.stderr, style: a.styleFor(a.stderr), stop: make(chan struct{})}
	began := time.Now()
	s.ended.Go(func() {
		ticker := time.NewTicker(statusInterval)
		defer ticker.Stop()
		for {
			select {
			case <-s.stop:
				return
			case <-ticker.C:
			}
			if text := describe(s); s.style.columns == 0 {
				s.sayOnce(text)
			} else {
				s.draw(fmt.Sprintf("%s (%s)", text, time.Since(began).Round(time.Second)))
			}
		}
	})
	return s
}

func (s *status) sayOnce(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.midLine && !s.said && text != "" {
		fmt.Fprintln(s.out, text)
	}
	s.said = true
}

func (s *status) draw(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.midLine {
		return
	}
	s.erase()
	text = fit(text, s.style.columns-1)
	fmt.Fprint(s.out, s.style.dim(text))
	s.drawn = cells(text)
}

func (s *status) erase() {
	if s.drawn > 0 {
		fmt.Fprint(s.out, "\r", strings.Repeat(" ", s.drawn), "\r")
		s.drawn = 0
	}
}

// print writes the command's own output without running into the status line.
func (s *status) print(out io.Writer, text string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.erase()
	if text != "" {
		s.midLine = !strings.HasSuffix(text, "\n")
	}
	_, err := io.WriteString(out, text)
	return err
}

// end removes the status line, and reports whether the output stopped mid-line.
func (s *status) end() (midLine bool) {
	close(s.stop)
	s.ended.Wait()
	s.erase()
	return s.midLine
}

func loading() string { return "Loading the catalog…" }
