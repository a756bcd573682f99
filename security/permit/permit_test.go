package permit

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestPatterns(t *testing.T) {
	only := func(rule Rule) Rules { return Rules{Deny("*"), rule} }
	for _, test := range []struct {
		rules           Rules
		allowed, denied string
	}{
		{Rules{Deny("secrets/**")}, "a.go secrets.md mysecrets/a", "secrets/a secrets/a/b ./secrets/a x/../secrets/a SECRETS/a app/secrets/a"},
		{Rules{Deny("./secrets/")}, "secrets.md", "secrets secrets/a"},
		{Rules{Deny(`secrets\*`)}, "a", "secrets/a/b"},
		{Rules{Deny("*.env"), AllowWildcard("*test.env")}, "a.go a/test.env", ".env a/b.env"},
		{Rules{Deny("**/*.{pem,key}")}, "a.pub", "a.pem a/b.key"},
		{Rules{Deny("caf\u00e9/**")}, "cafe/a", "cafe\u0301/a"},
		{Rules{Deny("a(b[")}, "ab", "a(b["},
		{only(Allow("docs/**")), "docs/a docs/a/b", "a docs.md src/docs/a Docs/a docs/../a"},
		{only(Allow("docs/*.md")), "docs/a.md", "docs/a/b.md docs/a.go"},
		{only(AllowWildcard("docs/*.md")), "docs/a.md docs/a/b.md", "docs/a.go"},
		{only(Allow("app/[id]/?.ts")), "app/[id]/a.ts app/i/a.ts", "app/x/a.ts app/i/ab.ts"},
	} {
		paths := Paths{Read: []Rules{test.rules}}
		for name := range strings.FieldsSeq(test.allowed + " " + test.denied) {
			if want := slices.Contains(strings.Fields(test.allowed), name); paths.MayRead(name) != want || !paths.MayWrite(name) {
				t.Errorf("%s: MayRead(%q) = %t, MayWrite = %t", test.rules, name, !want, paths.MayWrite(name))
			}
		}
	}
}

func TestRulesStartAtTheProjectsTop(t *testing.T) {
	top := filepath.Join(t.TempDir(), "secrets", "shop")
	paths := Paths{
		Read:  []Rules{{Deny("secrets/**")}, {Deny(filepath.Join(top, "keys", "*"))}},
		Write: []Rules{{Deny("*"), Allow("docs/**")}},
	}
	in := func(folder string) Paths { return paths.In(top, filepath.Join(top, folder)) }
	got := []bool{in(".").MayRead("a"), in("secrets").MayRead("a"), in(".").MayRead("keys/a"), in("docs").MayWrite("a"), in("src").MayWrite("docs/a")}
	if want := []bool{true, false, false, true, false}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestEverySpellingOfAServer(t *testing.T) {
	whole := "mcp__my-docs mcp__my-docs__* mcp__plugin_kit_my-docs__* My-Docs/* my.docs @my-docs mcp_my-docs_* my-docs_* my-docs*"
	one := "mcp__my_docs__query my-docs/query @my-docs/query my-docs__query mcp_my-docs_query my-docs_query"
	for written := range strings.FieldsSeq(whole + " " + one) {
		isWhole := slices.Contains(strings.Fields(whole), written)
		uses := func(tools Tools) []bool {
			return []bool{tools.MayUse("my-docs", "", false), tools.MayUse("my-docs", "query", false), tools.MayUse("my-docs", "erase", false), tools.MayUse("bank", "", false)}
		}
		if got, want := uses(Tools{Listed: true, Named: []string{written}}), []bool{true, true, isWhole, false}; !slices.Equal(got, want) {
			t.Errorf("naming %s: got %v, want %v", written, got, want)
		}
		if got, want := uses(Tools{Denied: []string{written}}), []bool{!isWhole, false, !isWhole, true}; !slices.Equal(got, want) {
			t.Errorf("denying %s: got %v, want %v", written, got, want)
		}
	}
	named := Tools{Named: strings.Fields("mcp__b__x b/y @a create_issue microsoft.docs.mcp mcp_*")}
	if got, want := named.Servers(), []string{"a", "b", "microsoft.docs.mcp"}; !slices.Equal(got, want) {
		t.Errorf("Servers() = %q, want %q", got, want)
	}
}

func TestAServerThatStandsForTheWeb(t *testing.T) {
	for _, test := range []struct {
		tools Tools
		want  bool
	}{{Tools{}, true}, {Tools{NoWeb: true}, false}, {Tools{Listed: true}, false}, {Tools{Listed: true, Web: true}, true}} {
		if got := test.tools.MayUse("fetcher", "get", true); got != test.want {
			t.Errorf("%+v: got %t", test.tools, got)
		}
	}
}
