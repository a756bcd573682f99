package main

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/lmittmann/tint"

	"roster/mcpserver/runner"
	"roster/mcpserver/service"
	"roster/security"
	"roster/security/proc"
)

// app is one invocation: its flags and its view of the world.
type app struct {
	flags          flags
	stdin          io.Reader
	stdout, stderr io.Writer
	environ        []string

	filter  *security.Filter            // set before anything runs concurrently
	log     *slog.Logger                // set by open
	typed   func(args ...string) string // byHand; set by open
	started bool                        // the command line was accepted
}

func newApp() *app {
	return &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, environ: os.Environ()}
}

func (a *app) getenv(name string) string { return proc.Getenv(a.environ, name) }

// secrets returns the filter for all that the process prints.
func (a *app) secrets() *security.Filter {
	if a.filter == nil {
		a.filter = security.NewFilter(security.SecretValues(a.environ)...)
	}
	return a.filter
}

func (a *app) clean(text string) string { return a.secrets().Clean(text) }

// open returns the service. A caller that starts runs closes it.
func (a *app) open(s settings) (*service.Service, error) {
	a.log = a.logger(s.logLevel)
	s.runs.Filter, s.runs.Logger = a.secrets(), a.log
	a.typed = func(args ...string) string { return a.byHand(s, args...) }
	s.runs.ByHand = a.typed
	runs, err := runner.NewManager(s.runs)
	switch {
	case err != nil && a.flags.runner != "":
		return nil, usageError{err}
	case err != nil:
		return nil, fmt.Errorf("%s: %w", s.runs.ConfigPath, err)
	}
	a.filter = runs.Filter() // it also knows the runners' keys
	for _, warning := range runs.Warnings() {
		a.log.Warn(warning)
	}
	return service.New(service.Options{Catalog: s.catalog, Prefer: s.prefer, ModelDir: s.modelDir(), Runs: runs, Logger: a.log}), nil
}

// openDefault is open with the settings as they are given.
func (a *app) openDefault() (*service.Service, error) {
	s, err := a.settings()
	if err != nil {
		return nil, err
	}
	return a.open(s)
}

// logger writes to stderr, with every message and value cleaned.
func (a *app) logger(level slog.Level) *slog.Logger {
	return slog.New(tint.NewTextHandler(a.stderr, &tint.Options{
		Level:      level,
		TimeFormat: time.TimeOnly,
		NoColor:    !a.styleFor(a.stderr).color,
		ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
			if kind := attr.Value.Kind(); attr.Key != slog.LevelKey && (kind == slog.KindString || kind == slog.KindAny) {
				attr.Value = slog.StringValue(a.clean(attr.Value.String()))
			}
			return attr
		},
	}))
}
