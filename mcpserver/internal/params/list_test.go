package params

import (
	"fmt"
	"strings"
	"testing"
)

func TestAListAsHostsAndModelsWriteIt(t *testing.T) {
	for given, want := range map[string]string{
		`["a", "b c"]`:     `["a" "b c"]`,
		`"[\"a\", \"b\"]"`: `["a" "b"]`,
		`"[id].tsx"`:       `["[id].tsx"]`,
		`"12"`:             `["12"]`,
		`[]`:               `[]`,
		`null`:             `[]`,
		`""`:               `[]`,
		`[1]`:              "must be a list of strings",
		`{}`:               "must be a list of strings",
		`["a", " "]`:       "item 2 of paths is empty",
		`["a", null]`:      "item 2 of paths is empty",
		`["a", "../b"]`:    `must not contain ".."`,
		`["a", "b", "c"]`:  "has 3 items, and may have 2",
	} {
		var paths []string
		err := Decode([]byte(`{"paths": `+given+`}`), []Param{{Name: "paths", Value: &paths, Kind: File, Max: 2}})
		got := fmt.Sprintf("%q", paths)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", given, got, want)
		}
	}
}
