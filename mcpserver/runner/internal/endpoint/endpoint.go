// Package endpoint runs an agent against a model's HTTP API, hosted or local,
// with Roster's own tool loop.
//
// It decides which calls run, whether the model made them through the API or
// wrote them as text, fits the conversation to the model's context, and keeps it
// for a follow-up. Package chat
// speaks the wire formats, package toolbox confines the tools, and the run's
// sink hides markup.
package endpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/goccy/go-json"

	"roster/mcpserver/runner/internal/backend"
	"roster/mcpserver/runner/internal/endpoint/chat"
	"roster/mcpserver/runner/internal/habit"
	"roster/mcpserver/runner/internal/toolbox"
	"roster/security"
	"roster/security/cleartext"
)

// The kinds of endpoint.
var (
	OpenAI    = kind{openAIAPI, "api.openai.com", "OPENAI_API_KEY"}.row("openai")
	Anthropic = kind{anthropicAPI, "api.anthropic.com", "ANTHROPIC_API_KEY"}.row("anthropic")
)

// A kind is a vendor, and the wire formats that it defined.
type kind struct {
	api    func(setting string, base *url.URL, vendor bool) (func() chat.API, error)
	host   string // of the vendor's own API
	keyEnv string // the vendor's usual key variable
}

func (k kind) row(name string) backend.Kind {
	return backend.Kind{
		Name: name, New: k.newRunner, Recover: recoverHistory,
		ToolLoop: true, Resumes: true, Ignores: []string{"command", "pass_env", "allow_web"},
	}
}

// isVendor reports whether base is the vendor's own API, the only address that
// gets the vendor's key without the operator saying so.
func (k kind) isVendor(base *url.URL) bool {
	return base.Scheme == "https" && strings.ToLower(base.Hostname()) == k.host && (base.Port() == "" || base.Port() == "443")
}

// A runner is one configured endpoint.
type runner struct {
	config backend.Config
	host   backend.Host
	api    func() chat.API
	base   *url.URL
	vendor bool            // base is the vendor's own API
	body   json.RawMessage // the body setting
	key    backend.KeySource
	debug  *debugLog // nil unless asked for
}

func (k kind) newRunner(config backend.Config, host backend.Host) (backend.Backend, error) {
	base, err := url.Parse(cmp.Or(config.BaseURL, "https://"+k.host))
	switch {
	case err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "":
		// Not quoted, since a URL may hold a password.
		return nil, errors.New("base_url must be an http or https address, such as http://127.0.0.1:11434/v1")
	case config.Model == "" && !isLocal(base):
		return nil, fmt.Errorf("model is needed: name one that %s serves", base.Host)
	}
	key, keyErr := config.KeySource()
	api, apiErr := k.api(config.API, base, k.isVendor(base))
	body, bodyErr := encodeBody(config.Body)
	if err := cmp.Or(keyErr, apiErr, bodyErr, backend.CheckHeaders(config.Headers)); err != nil {
		return nil, err
	}
	if key == (backend.KeySource{}) && k.isVendor(base) && !hasKeyHeader(config.Headers) {
		key.Env = k.keyEnv
	}
	return &runner{config: config, host: host, api: api, base: base, vendor: k.isVendor(base), body: body, key: key, debug: newDebugLog(host)}, nil
}

// isLocal reports whether u names this machine or a private network, judging by
// the name alone.
func isLocal(u *url.URL) bool {
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	if ip, err := netip.ParseAddr(host); err == nil {
		return cleartext.IsPrivate(ip)
	}
	private := []string{".localhost", ".local", ".lan", ".internal", ".home.arpa", ".ts.net"}
	return !strings.Contains(host, ".") || slices.ContainsFunc(private, func(s string) bool { return strings.HasSuffix(host, s) })
}

// readKey fails on an empty variable, since there is no other login to fall back on.
func (r *runner) readKey() (string, error) {
	key, err := r.key.Read(r.host.Environ)
	if err == nil && key == "" && r.key.Env != "" {
		return "", fmt.Errorf("no API key: %s is not set where Roster runs; set it in the host's configuration, or use api_key_file", r.key.Env)
	}
	return key, err
}

// KeepEnv is empty, since no process is started.
func (*runner) KeepEnv() []string { return nil }

// Secrets includes a key from the environment, whose variable may have any name.
func (r *runner) Secrets() []string {
	key, _ := r.readKey() // Check and Run report the failure
	password, _ := r.base.User.Password()
	return slices.DeleteFunc(append([]string{key, password}, r.possibleKeys()...), func(s string) bool { return s == "" })
}

// sendsSecret reports whether requests carry a key, in any of the places for one.
func (r *runner) sendsSecret() bool { return len(r.Secrets()) > 0 || r.base.User != nil }

func (r *runner) Check(ctx context.Context) (string, error) {
	if _, err := r.readKey(); err != nil {
		return "", err
	}
	if r.sendsSecret() {
		if err := cleartext.Check(ctx, r.base); err != nil {
			return "", fmt.Errorf("base_url: %w", err)
		}
	}
	client := chat.Client{API: r.api(), BaseURL: r.base}
	return fmt.Sprintf("%s, %s", client.Address(), r.key), nil
}

func (r *runner) Run(ctx context.Context, job *backend.Job, sink backend.Sink) error {
	client, err := r.newClient(job.Filter, sink)
	if err != nil {
		return err
	}
	history, err := loadHistory(job.Resume, job.Filter)
	if err != nil {
		return err
	}
	job.Tools.Remember(history.stored.Seen)
	l := loop{
		client: client, box: job.Tools, tools: usefulTools(job), history: history, sink: sink, filter: job.Filter, config: r.config, local: isLocal(r.base),
		brief:   brief{text: job.Brief, within: job.BriefWithin},
		voice:   voice{sink: sink, filter: job.Filter, habit: habit.Plain},
		turns:   newTurns(r.config.MaxTurns, job.MaxTurns),
		repeats: newRepeats(),
	}
	history.taskAt = len(history.live)
	l.remember(chat.Message{Role: chat.User, Text: job.Task})

	// A vendor's own API keeps reasoning apart, and names its context when that is full.
	var traits chat.Traits
	if !r.vendor {
		traits = client.Discover(ctx, r.config.Model)
		l.voice.file = habit.FileOf(r.host.StateDir, client.Address(), r.config.Model, traits.Weights, string(r.body))
		l.voice.habit = l.voice.file.Read()
	}
	if l.room = newRoom(traits, r.config.MaxTokens); traits.NoTools {
		l.goWithoutTools(ctx, "The model's chat template has no place for them.")
	}
	return l.run(ctx)
}

// usefulTools leaves out the reader of skills where there are none. A small model
// would try it, with an id of its own making.
func usefulTools(job *backend.Job) []toolbox.Tool {
	return slices.DeleteFunc(job.Tools.Offered(), func(t toolbox.Tool) bool { return t.Name == "read_skill_file" && len(job.Skills) == 0 })
}

func (r *runner) newClient(filter *security.Filter, sink backend.Sink) (*chat.Client, error) {
	key, err := r.readKey()
	if err != nil {
		return nil, err
	}
	client := &chat.Client{API: r.api(), BaseURL: r.base, Key: key, Headers: r.config.Headers, Body: r.body, OnFallback: sink.Note}
	if r.sendsSecret() {
		client.Transport = cleartext.Transport()
	}
	var noted sync.Once // the causes differ only in their figures
	client.OnRetry = func(cause error) {
		noted.Do(func() {
			sink.Note("The endpoint was busy or failing, so a request waited and was sent again: " + cause.Error())
		})
		r.host.Logger.Info("retrying a model request", "endpoint", client.Address(), "cause", filter.Clean(cause.Error()))
	}
	if r.debug != nil {
		client.OnRequest = func(body []byte) { r.debug.write(body, filter) }
	}
	return client, nil
}
