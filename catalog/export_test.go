package catalog

import (
	"fmt"
	"strings"
	"testing"

	"roster/catalog/internal/format"
	"roster/security"
)

func exportOf(t *testing.T, files fileSet) (Export, error) {
	return files.load(t).Skills()[0].Export(security.NewFilter())
}

func TestAConformingSkillIsExportedAsWritten(t *testing.T) {
	export, err := exportOf(t, fileSet{"s/SKILL.md": markdown("s", "license: MIT"), "s/a.bin": "\x00\xff", "s/key.txt": "Use " + fakeToken, "s/.env": "x"})
	must(err)
	equal(t, "front matter", string(export.FrontMatter), `{"description":"About s.","license":"MIT","name":"s"}`)
	var got []string
	for _, file := range export.Files {
		got = append(got, fmt.Sprint(file.Path, " ", file.Text, " ", string(file.Data)))
	}
	equal(t, "files", strings.Join(got, "|"), "SKILL.md true "+markdown("s", "license: MIT")+"|a.bin false \x00\xff|key.txt true Use "+security.Redacted)
}

func TestOtherSkillsAreMadeToConform(t *testing.T) {
	for text, want := range map[string]string{
		"Only a body.": `{"description":"Only a body.","name":"folder"}`,
		"\ufeff---\r\nname: CI/CD Fixer\r\ndescription: Use when: red\r\n---\r\n": `{"description":"Use when: red","name":"ci-cd-fixer"}`,
		markdown("审查"): `{"description":"About 审查.","name":"folder"}`,
		markdown("s", "version: 1.0", "hooks: {Stop: x}", "allowed-tools: [Read, 'Bash(a, b)']"):              `{"allowed-tools":"Read Bash(a, b)","description":"About s.","name":"s","version":1.0}`,
		markdown("s", "disable-model-invocation: true", "paths: [a, 7, {b: 2020-01-02}]", "metadata: {v: 2}"): `{"description":"About s.","disable-model-invocation":true,"metadata":{"v":"2"},"name":"s","paths":["a",7,{"b":"2020-01-02"}]}`,
		"(c) Acme\n" + markdown("s", "Disable_Model_Invocation: yes"):                                         `{"description":"About s.","disable-model-invocation":true,"name":"s"}`,
		"---\ndescription: " + strings.Repeat("é", 2000) + "\n---\n":                                          `{"description":"` + strings.Repeat("é", 1023) + `…","name":"folder"}`,
	} {
		export, err := exportOf(t, fileSet{"folder/SKILL.md": text})
		must(err)
		equal(t, "front matter", string(export.FrontMatter), want)
		served := format.Markdown.Parse(export.Files[0].Data)
		if served.Warning != nil || served.Name != export.Name {
			t.Errorf("served %q as %s", export.Files[0].Data, export.Name)
		}
	}
}

func TestASkillWithTooManyFilesIsNotExported(t *testing.T) {
	files := fileSet{"s/SKILL.md": markdown("s")}
	for i := range maxExportFiles {
		files[fmt.Sprint("s/", i)] = ""
	}
	_, err := exportOf(t, files)
	wantError(t, err, "the limit is 512")
}

func TestASkillsMainFileIsExportedWithoutItsSecrets(t *testing.T) {
	export, err := exportOf(t, fileSet{"s/SKILL.md": markdown("s") + fakeToken})
	must(err)
	equal(t, "SKILL.md", string(export.Files[0].Data), markdown("s")+security.Redacted)
}
