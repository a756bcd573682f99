package remote

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"roster/security/systemtest"
)

const sampleLock = "../../testdata/locks/v1.lock"

var samplePins = []Pin{
	{Name: "acme-agents", URL: "https://git.example.com/acme/agents", Commit: "0123456789abcdef0123456789abcdef01234567"},
	{Name: "team", URL: "git@git.example.com:team/tools.git", Ref: "release/v2", Path: "plugins/review", Commit: "89abcdef0123456789abcdef0123456789abcdef"},
}

func TestVersion1IsReadAndWritten(t *testing.T) {
	sample := string(get(os.ReadFile(sampleLock)))
	for form, text := range map[string]string{
		"as it is": sample,
		"CRLF":     "\uFEFF" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"UTF-16":   get(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)),
	} {
		if pins, err := parseLock([]byte(text)); err != nil || !samePins(pins, samplePins) {
			t.Errorf("%s: got %v, %v", form, pins, err)
		}
	}
	file := filepath.Join(t.TempDir(), "new", "catalogs.lock")
	must(writeLock(file, samplePins))
	if got := string(get(os.ReadFile(file))); got != sample {
		t.Errorf("it is written as:\n%s", got)
	}
}

func TestVersion2HoldsATeamsChoice(t *testing.T) {
	const sample = "../../testdata/locks/v2.lock"
	want := slices.Clone(samplePins)
	want[1].Choice = Choice{Only: []string{"code-reviewer", "deploy-*"}, Guard: []string{"deploy-*"}}
	if pins := get(ReadLock(sample)); !samePins(pins, want) {
		t.Errorf("got %v", pins)
	}
	file := filepath.Join(t.TempDir(), "catalogs.lock")
	must(writeLock(file, want))
	if got := string(get(os.ReadFile(file))); got != string(get(os.ReadFile(sample))) {
		t.Errorf("it is written as:\n%s", got)
	}
}

func TestALockFileIsNotTrusted(t *testing.T) {
	sample := string(get(os.ReadFile(sampleLock)))
	for _, c := range []struct{ old, new, want string }{
		{"\n[[catalog]]", "\n<<<<<<< HEAD\n[[catalog]]", "line 4 is a conflict marker"},
		{"version = 1", "version = 3\nsigned = true", "upgrade Roster"},
		{"version = 1", "version = '1'", "line 2: the version must be a number"},
		{"version = 1", "", "not a lock file"},
		{sample, "", "not a lock file"},
		{"version = 1", "version = 1\n#" + strings.Repeat("x", maxLockBytes), "1 MiB"},
		{"ref =", "only = []\nref =", "its only is empty"},
		{"ref =", "guard = 'a'\nref =", "only and guard are lists"},
		{"ref =", "hook =", `line 12 has the unknown key "catalog.hook"`},
		{"'team'", "hunter2", "line 10"},
		{"'team'", "'../hunter2'", "number 2: a name must be"},
		{"'team'", "'Team'", "a name must be"},
		{"'team'", "'user'", "reserved"},
		{"'team'", "'acme-agents'", "two catalogs"},
		{"plugins/review", "../review", "inside the repository"},
		{"plugins/review", "/etc", "inside the repository"},
		{"plugins/review", `a\..\..\b`, "inside the repository"},
		{"plugins/review", "a/.GIT", "inside the repository"},
		{"release/v2", "--upload-pack=x", "its ref"},
		{"'release/v2'", `"a\u001b[2J"`, "its ref"},
		{"89abcdef0123456789abcdef0123456789abcdef", "main", "whole id"},
		{"89abcdef0123456789abcdef0123456789abcdef", "89abcdef0123", "whole id"},
		{"89abcdef0123456789abcdef0123456789abcdef", "89abcdef0123456789/../0123456789abcdef00", "whole id"},
		{"https://git", "https://me:hunter2@git", "login or a token"},
		{"https://git", "https://hunter2@git", "login or a token"},
		{"acme/agents", "acme/agents?key=hunter2", "login or a token"},
		{"https://git", "http://git", "https, ssh or file"},
		{"https://git", "ext::https://git", "https, ssh or file"},
		{"https://git.example.com/acme/agents", "ext::sh -c x", "the address must be"},
		{"https://git.example.com/acme/agents", "../agents", "the address must be"},
		{"https://git.example.com/acme/agents", "--upload-pack=x:y", "the address must be"},
	} {
		_, err := parseLock([]byte(strings.Replace(sample, c.old, c.new, 1)))
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("with %.50q: got %v, want %q", c.new, err, c.want)
		}
	}
}

func TestALinkedLockFileStaysALink(t *testing.T) {
	target, link := filepath.Join(t.TempDir(), "team.lock"), filepath.Join(t.TempDir(), "catalogs.lock")
	must(writeLock(target, nil))
	systemtest.Link(t, target, link)
	must(writeLock(link, samplePins))
	if pins := get(ReadLock(target)); !samePins(pins, samplePins) {
		t.Errorf("the target has %v", pins)
	}
}
