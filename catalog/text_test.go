package catalog

import (
	"strings"
	"testing"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"pgregory.net/rapid"

	"roster/security"
)

func TestSlug(t *testing.T) {
	for name, want := range map[string]string{
		"Ledger Checker": "ledger-checker", "CI/CD Fixer": "ci-cd-fixer", "shell-5.1_expert": "shell-5-1-expert",
		"../../etc": "etc", "C++ Pro": "cpp-pro", "C# Pro": "csharp-pro", "Café": "cafe", "🚀 Launch": "launch",
		"代码 审查": "代码-审查", "Ревью": "ревью", "समीक्षा": "समीक्षा", "?!": "",
	} {
		equal(t, name, slug(name), want)
	}
}

func TestASlugIsAStableAndUsableArgument(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.OneOf(rapid.String(), rapid.StringMatching(`[a-c1-]{0,6}`), rapid.StringMatching(`[é字a -]{70,90}`)).Draw(t, "name")
		id := slug(name)
		equal(t, "made again", slug(id), id)
		equal(t, "without the shortcut for slugs", slug(" "+name), id)
		if err := security.ValidateArgument("id", id); id != "" && err != nil || len(id) > maxSlugBytes || id != strings.ToLower(id) {
			t.Fatalf("%q: %v", id, err)
		}
	})
}

func TestDecodeTextEqualsTheLibrary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := rapid.SampledFrom([]string{"", "\xef\xbb\xbf", "\xff\xfe", "\xfe\xff", "\xef"}).Draw(t, "mark") + string(rapid.SliceOf(rapid.Byte()).Draw(t, "rest"))
		want, _, err := transform.String(encoding.BOMOverride(transform.Nop), data)
		must(err)
		equal(t, "text", string(decodeText([]byte(data))), want)
	})
}
