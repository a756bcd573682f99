package cli

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"roster/mcpserver/runner/internal/backend"
	"roster/security"
	"roster/security/proc"
)

// versionTimeout allows for a first start, at which a CLI may unpack itself.
const versionTimeout = time.Minute

// A version is a CLI's major, minor and patch number.
type version []int

var versionText = pattern(`\d+\.\d+\.\d+`)

// parseVersion returns the first version in text, or nil.
func parseVersion(text string) version {
	var v version
	for part := range strings.SplitSeq(versionText().FindString(text), ".") {
		n, err := strconv.Atoi(part)
		if err != nil {
			return nil
		}
		v = append(v, n)
	}
	return v
}

func (v version) String() string { return fmt.Sprintf("%d.%d.%d", v[0], v[1], v[2]) }

// askVersion returns the version of the CLI at program, or nil if it names none.
func (c *runner) askVersion(ctx context.Context, program string, env []string) (version, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, versionTimeout, fmt.Errorf("%s --version gave no answer in %s", program, versionTimeout))
	defer cancel()
	var out bytes.Buffer
	err := proc.Run(ctx, proc.Spec{
		Path: program, Args: slices.Concat(c.config.Command[1:], c.kind.versionFlags, []string{"--version"}),
		Env: env, Dir: filepath.Dir(program), Stdout: &out, // in no project, whose settings it would read
	})
	return parseVersion(out.String()), err
}

func (c *runner) Check(ctx context.Context) (string, error) {
	if _, err := c.keys.Read(c.host.Environ); err != nil {
		return "", err
	}
	if err := c.checkBaseURL(ctx); err != nil {
		return "", err
	}
	path, err := backend.FindProgram(c.config.Command[0], c.host.Environ)
	if err != nil {
		return "", err
	}
	found, err := c.askVersion(ctx, path, c.kind.withoutDropped(security.ChildEnv(c.host.Environ, c.config.PassEnv...)))
	if err != nil {
		return "", fmt.Errorf("%s does not start: %w", c.kind.title, err)
	}
	if found != nil && c.kind.refuses != nil {
		if err := c.kind.refuses(found); err != nil {
			return "", fmt.Errorf("%s at %s: %w", c.kind.title, path, err)
		}
	}
	return fmt.Sprintf("%s at %s, %s", c.kind.title, path, c.kind.compare(found)), nil
}

// compare says how found stands to the tested version of its own line.
func (k *kind) compare(found version) string {
	if found == nil {
		return "which names no version; tested with " + strings.Join(k.tested, " and ")
	}
	tested := parseVersion(k.tested[0])
	for _, text := range k.tested[1:] {
		if next := parseVersion(text); next[0] <= found[0] {
			tested = next
		}
	}
	switch slices.Compare(found, tested) {
	case -1:
		return fmt.Sprintf("version %s, older than the tested %s; update it, or runs may fail", found, tested)
	case 1:
		return fmt.Sprintf("version %s, newer than the tested %s", found, tested)
	}
	return fmt.Sprintf("version %s, as tested", found)
}
