package catalog

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	json "github.com/goccy/go-json"
	"pgregory.net/rapid"
)

func TestLoadedPlusSkippedIsTheTotal(t *testing.T) {
	type flaw struct{ entry, cause string }
	flaws := []flaw{
		{`{"id": "ID", "path": "a"}`, ""},
		{`{"id": "ID", "path": "a/", "provider": "new", "harnesses": "codex", "name": null}`, ""},
		{`{"id": "FIRST", "path": "a"}`, "same id"},
		{`{"path": "a"}`, `no "id"`},
		{`{"id": "ID"}`, `no "path"`},
		{`{"id": "ID;x", "path": "a"}`, "cannot be used as an argument"},
		{`{"id": "ID", "path": "a/../../a"}`, "outside the catalog"},
		{`{"id": "ID", "path": "/a"}`, "outside the catalog"},
		{`{"id": "ID", "path": "a", "summary": 7}`, `"summary" is not a string`},
		{`{"id": "ID", "path": "a", "extra": [{"x": "\u001b"}]}`, "control character"},
		{`{"id": "ID" "path": "a"}`, "not valid JSON"},
		{`{"id": "ID", "path": nope}`, "not valid JSON"},
		{`null`, "not a JSON object"},
	}
	checkOnDisk(t, func(t *rapid.T, dir string) {
		entries, loaded := []string{`{"id": "first", "path": "a"}`}, 1
		var skipped []string
		for i, f := range rapid.SliceOfN(rapid.SampledFrom(flaws), 0, 8).Draw(t, "entries") {
			entries = append(entries, strings.Replace(f.entry, "ID", fmt.Sprint("e", i), 1))
			if f.cause == "" {
				loaded++
			} else {
				skipped = append(skipped, fmt.Sprintf("%s:%d skipped: %s", vfaAgents, len(entries), f.cause))
			}
		}
		s := loadFrom(fileSet{vfaAgents: "[" + strings.Join(entries, ",\n") + "]", "a/AGENT.md": "Body."}.writeTo(t, dir))
		equal(t, "loaded", len(s.Agents()), loaded)
		wantProblems(t, s.Problems(), skipped...)
	})
}

func TestUnknownFieldsLoadAndCheckReportsThem(t *testing.T) {
	checkOnDisk(t, func(t *rapid.T, dir string) {
		key := rapid.StringMatching(`x_[a-z]{1,8}`).Draw(t, "key")
		field := fmt.Sprintf("%q: %s", key, rapid.SampledFrom([]string{`1`, `null`, `"text"`, `[{"a": []}]`}).Draw(t, "value"))
		s := loadFrom(
			fileSet{vfaAgents: `[{"id": "v", "path": "a", ` + field + `}]`, "a/AGENT.md": "Body."}.writeTo(t, dir+"/vfa"),
			fileSet{"agents/m.md": markdown("m", field)}.writeTo(t, dir+"/folder"))
		equal(t, "agents", idsOf(s.Agents()), "m v")
		wantProblems(t, s.Problems())
		unknown := fmt.Sprintf(" warning: unknown field %q", key)
		wantProblems(t, checkOf(s).Problems, vfaAgents+":1"+unknown, "agents/m.md:4"+unknown)
	})
}

func TestTheOrderOfAnIndexDoesNotMatter(t *testing.T) {
	sorted := []string{"a", "A-b", "a1", "B", "ba", "Z"}
	checkOnDisk(t, func(t *rapid.T, dir string) {
		var entries []string
		for _, id := range rapid.Permutation(sorted).Draw(t, "ids") {
			entries = append(entries, `{"id": "`+id+`", "path": "a"}`)
		}
		s := loadFrom(fileSet{vfaAgents: "[" + strings.Join(entries, ",") + "]", "a/AGENT.md": "Body."}.writeTo(t, dir))
		equal(t, "agents", idsOf(s.Agents()), strings.Join(sorted, " "))
	})
}

func TestDamagedJSONIsRefusedWithoutPanic(t *testing.T) {
	parsers := map[string]func([]byte) error{
		vfaRoles:  func(data []byte) error { _, err := parseVFARoles(data); return err },
		vfaAssets: func(data []byte) error { _, err := parseManifest(data); return err },
		vfaRouting + "/acme-maestro-routing/taxonomy.json":    func(data []byte) error { _, err := parseVFATaxonomy(data); return err },
		"agents/hr/hr-risk-triage-review-agent/metadata.json": func(data []byte) error { _, err := parseVFAMetadata(data); return err },
		"package.json": func(data []byte) error { _, err := parsePluginManifest(data); return err },
		vfaReferences: func(data []byte) error {
			index, err := parseVFAIndex(data)
			if err == nil {
				if i := slices.IndexFunc(index.records, func(r *vfaRecord) bool { return r.fault != nil }); i >= 0 {
					return index.records[i].fault
				}
			}
			return err
		},
	}
	for name, parse := range parsers {
		sound := strings.TrimSpace(textOf(vfaFixture, name))
		must(parse([]byte(sound)))
		rapid.Check(t, func(t *rapid.T) {
			at := rapid.IntRange(0, len(sound)-1).Draw(t, "at")
			if parse([]byte(sound[:at])) == nil {
				t.Fatal("a file cut short was accepted")
			}
			damage := rapid.OneOf(rapid.StringMatching(`[\[\]{}",:\\/*\x00u1]{1,4}`), rapid.String()).Draw(t, "damage")
			data := []byte(sound[:at] + damage + sound[min(at+rapid.IntRange(0, 3).Draw(t, "lost"), len(sound)):])
			_, _ = parseOpenCode(data)
			parseKiro(data)
			if err := parse(data); err != nil && explain(err).mend == "" {
				t.Fatalf("%v has no mend", err)
			}
		})
	}
}

func TestOutlineEqualsTheDecoder(t *testing.T) {
	value := rapid.Map(rapid.StringMatching(`([\[\]{}",\\/*\n ]|a){0,6}`), func(s string) any { return s })
	nested := rapid.OneOf(value, rapid.SliceOfN(value, 0, 2).AsAny(), rapid.MapOfN(rapid.StringMatching(`[a"\]]`), value, 0, 2).AsAny())
	rapid.Check(t, func(t *rapid.T) {
		text, err := json.MarshalIndent(append([]any{}, rapid.SliceOfN(nested, 0, 4).Draw(t, "list")...), "", " ")
		must(err)
		var want []json.RawMessage
		must(json.Unmarshal(text, &want))
		got, err := outline(text)
		if err != nil || !slices.EqualFunc(got, want, func(a element, b json.RawMessage) bool { return strings.TrimSpace(string(a.text)) == string(b) }) {
			t.Fatalf("%s: got %d members, %v", text, len(got), err)
		}
	})
}
