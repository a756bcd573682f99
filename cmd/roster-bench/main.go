// Command roster-bench measures Roster beside its peers, in one run, and prints
// one Markdown table. Whatever it cannot measure is a row that says why.
//
// It is a module of its own, so that the peers stay out of the product's, and
// is run from its folder. A missed target is reported, and is not a failure.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"roster/security/proc"
)

// A section measures a few rows of the table.
type section struct {
	name    string
	measure func(*bench)
}

func sections() []section {
	return []section{
		{"quality", byWords.quality},
		{"meaning", byMeaning.quality},
		{"serve", (*bench).serve},
		{"vectors", (*bench).vectors},
		{"index", (*bench).index},
		{"reload", (*bench).reload},
		{"scale", (*bench).scale},
		{"filter", (*bench).filter},
		{"encoder", (*bench).encoder},
		{"changes", (*bench).changes},
		{"builds", (*bench).builds},
		{"review", (*bench).review},
	}
}

// A skip is the reason that something cannot be measured here.
type skip string

func (s skip) Error() string { return string(s) }

// check ends the section under way if err is set, as t.Fatal ends a test.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// attempt measures a section, and returns the error or skip that it panicked with.
func (s section) attempt(b *bench) (err error) {
	defer func() {
		cause := recover()
		if _, isBug := cause.(runtime.Error); isBug {
			panic(cause)
		} else if err, _ = cause.(error); err == nil && cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	s.measure(b)
	return nil
}

func main() {
	proc.Supervise()
	log.SetFlags(0)
	log.SetPrefix("roster-bench: ")
	var names []string
	for _, s := range sections() {
		names = append(names, s.name)
	}
	b := &bench{}
	only := flag.String("only", strings.Join(names, ","), "the `sections` to run")
	flag.StringVar(&b.data, "data", os.Getenv("ROSTER_TEST_DATA"), "the `folder` that holds collections/ and search/")
	flag.StringVar(&b.tools, "tools", os.Getenv("ROSTER_TOOLS"), "the `folder` that .ci/tools filled, for the peers and the model")
	flag.StringVar(&b.rosterPath, "roster", "", "the `binary` to measure (default: built from this checkout)")
	flag.Parse()
	chosen := append(strings.Split(*only, ","), flag.Args()...)
	for i, name := range chosen {
		if !slices.Contains(names, name) || i >= len(chosen)-flag.NArg() {
			log.Printf("unexpected %q; -only takes any of %s", name, strings.Join(names, ","))
			os.Exit(2)
		}
	}
	if err := b.run(chosen); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(chosen []string) (err error) {
	// An interrupt stops the servers and the writing of catalogs, so that their
	// gigabyte is removed.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	b.ctx = ctx
	if b.dir, err = os.MkdirTemp("", "roster-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)

	var failures []error
	for _, s := range sections() {
		if !slices.Contains(chosen, s.name) {
			b.table.skipped(s.name, "not chosen")
			continue
		}
		log.Println(s.name)
		err := s.attempt(b)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if reason, ok := errors.AsType[skip](err); ok {
			b.table.skipped(s.name, string(reason))
		} else if err != nil {
			b.table.skipped(s.name, "failed")
			failures = append(failures, fmt.Errorf("%s: %w", s.name, err))
		}
	}
	fmt.Printf("%s\n\n%s", describeMachine(), &b.table)
	return errors.Join(failures...)
}
