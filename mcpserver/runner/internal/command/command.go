// Package command is the back end for any program that reads a prompt on
// standard input and answers on standard output.
//
// It cannot hold the program to read access, give it tools, or resume.
package command

import (
	"context"
	"errors"
	"strings"

	"roster/mcpserver/runner/internal/backend"
	"roster/security/proc"
)

// Kind runs the program that a runner's command names.
var Kind = backend.Kind{
	Name: "command", New: newProgram, OwnShell: true, OwnFileTools: true,
	Ignores: []string{"model", "base_url", "api_key_file", "allow_commands", "sandbox_reads", "servers", "allow_web"},
}

type program struct {
	name    string
	args    []string
	environ []string
	keyEnv  string
}

func newProgram(config backend.Config, host backend.Host) (backend.Backend, error) {
	if len(config.Command) == 0 || config.Command[0] == "" {
		return nil, errors.New(`kind "command" needs a program: set command = ["/path/to/program", "argument"] or --runner-command`)
	}
	return &program{name: config.Command[0], args: config.Command[1:], environ: host.Environ, keyEnv: config.APIKeyEnv}, nil
}

func (p *program) Run(ctx context.Context, job *backend.Job, sink backend.Sink) error {
	path, err := backend.FindProgram(p.name, p.environ)
	if err != nil {
		return err
	}
	return proc.Run(ctx, proc.Spec{
		Path:   path,
		Args:   p.args,
		Env:    job.Env,
		Dir:    job.Workdir,
		Stdin:  strings.NewReader(job.Brief + "\n# Task\n\n" + job.Task + "\n"),
		Stdout: textWriter{sink},
	})
}

func (p *program) Check(context.Context) (string, error) {
	return backend.FindProgram(p.name, p.environ)
}
func (p *program) Secrets() []string { return nil }

// KeepEnv passes on the variable named by api_key_env, if there is one.
func (p *program) KeepEnv() []string { return strings.Fields(p.keyEnv) }

type textWriter struct{ sink backend.Sink }

func (w textWriter) Write(p []byte) (int, error) {
	w.sink.Text(string(p))
	return len(p), nil
}
