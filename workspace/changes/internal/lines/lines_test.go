package lines

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func TestMerge(t *testing.T) {
	text := func(words string) []byte { return []byte(strings.ReplaceAll(words, " ", "\n")) }
	shorten := strings.NewReplacer(OursMarker, "<", divider, "=", theirsMarker, ">", "\n", " ")
	for _, test := range [][4]string{ // base, ours, theirs, merged
		{"a b c ", "A b c ", "a b C ", "A b C "},
		{"a b c ", "b c ", "a b c d", "b c d"},
		{"a b c ", "A b c ", "A b C ", "A b C "},
		{"a b c ", "A b c ", "a B c ", "< A b = a B > c "},
		{"a ", "a x ", "a y ", "a < x = y > "},
		{"a", "x", "y", "< x = y > "},
		{"", "x ", "y ", "< x = y > "},
		{"a b c ", "", "a B c ", "< = a B c > "},
		{"a\r ", "x\r ", "y\r ", "<\r x\r =\r y\r >\r "},
	} {
		merged, clean := Merge(text(test[0]), text(test[1]), text(test[2]))
		if got := shorten.Replace(string(merged)); got != test[3] || clean == strings.Contains(got, "<") {
			t.Errorf("%q: got %q, clean %v", test, got, clean)
		}
	}
}

func TestMergeWithOneSideGivesThatSide(t *testing.T) {
	anyText := rapid.StringOf(rapid.SampledFrom([]rune("ab+-@\\\n\n\n")))
	rapid.Check(t, func(t *rapid.T) {
		base, side := anyText.Draw(t, "base"), anyText.Draw(t, "side")
		for _, sides := range [][2]string{{base, side}, {side, base}, {side, side}} {
			if merged, clean := Merge([]byte(base), []byte(sides[0]), []byte(sides[1])); string(merged) != side || !clean {
				t.Fatalf("%q: got %q", sides, merged)
			}
		}
		added, removed := Count([]byte(base), []byte(side))
		if want := len(split([]byte(side))) - len(split([]byte(base))); added-removed != want {
			t.Fatalf("+%d -%d does not come to %d", added, removed, want)
		}
	})
}

// Where no two lines are alike there is only one right answer.
func TestMergeAgreesWithGit(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("needs git")
	}
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		texts := make(map[string][]byte)
		for _, side := range []string{"base", "ours", "theirs"} {
			for i := range 20 {
				line := fmt.Sprintln(i)
				if side != "base" && rapid.IntRange(0, 7).Draw(t, "edit") == 5 {
					line = rapid.SampledFrom([]string{"", side + line, "both" + line, side + line + line}).Draw(t, "line")
				}
				texts[side] = append(texts[side], line...)
			}
			if err := os.WriteFile(filepath.Join(dir, side), texts[side], 0o600); err != nil {
				t.Fatal(err)
			}
		}
		cmd := exec.Command("git", "merge-file", "-p", "ours", "base", "theirs")
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir}
		want, err := cmd.Output()
		if got, clean := Merge(texts["base"], texts["ours"], texts["theirs"]); clean != (err == nil) || clean && string(got) != string(want) {
			t.Fatalf("got\n%s\ngit gives (%v)\n%s", got, err, want)
		}
	})
}

// records returns repetitive JSON: n entries that differ only in their numbers,
// and every fourth not even in that.
func records(n int) (list []string) {
	for i := range n {
		list = append(list, "  {\n", fmt.Sprintf("    \"id\": %d,\n", i%4), "    \"enabled\": true,\n", "    \"retries\": 3\n", "  },\n")
	}
	return list
}

func join(list []string) []byte { return []byte(strings.Join(list, "")) }

func TestTheDiffStaysSmall(t *testing.T) {
	var unique []string
	for i := range 3000 {
		unique = append(unique, fmt.Sprintln("line", i), "}\n")
	}
	every := func(list []string, step int, line string) []string {
		list = slices.Clone(list)
		for i := 2; i < len(list); i += step {
			list[i] = line
		}
		return list
	}
	for title, test := range map[string]struct {
		before, after []string
		want          int
	}{
		"two edits in JSON":      {records(40), every(records(40), 195, "    \"enabled\": false,\n"), 2},
		"many edits in JSON":     {records(400), every(records(400), 10, "    \"enabled\": false,\n"), 200},
		"many edits":             {unique, every(unique, 10, "new\n"), 600},
		"many with a known line": {unique, every(unique, 10, "}\n"), 600},
		"a block moved":          {unique, slices.Concat(unique[400:], unique[:400]), 400},
	} {
		if added, removed := Count(join(test.before), join(test.after)); added != test.want || removed != test.want {
			t.Errorf("%s: +%d -%d, want %d of each", title, added, removed, test.want)
		}
	}
}

// Where lines repeat, several diffs can be as short, and then git too only picks
// one. Edits that are well apart must still come out as its do.
func TestMergeAgreesWithGitOnRepetitiveText(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("needs git")
	}
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		base := records(40)
		sides := map[string][]string{"base": base, "ours": slices.Clone(base), "theirs": slices.Clone(base)}
		for _, part := range rapid.SliceOfNDistinct(rapid.IntRange(0, 9), 2, 6, rapid.ID).Draw(t, "parts") {
			at := 20*part + rapid.IntRange(5, 14).Draw(t, "line")
			line := rapid.SampledFrom([]string{"", "new\n", "new\n" + base[at], base[at] + base[at], "    \"enabled\": false,\n"}).Draw(t, "edit")
			for _, side := range rapid.SampledFrom([][]string{{"ours"}, {"theirs"}, {"ours", "theirs"}}).Draw(t, "who") {
				sides[side][at] = line
			}
		}
		for side, list := range sides {
			if err := os.WriteFile(filepath.Join(dir, side), join(list), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		cmd := exec.Command("git", "merge-file", "-p", "ours", "base", "theirs")
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir}
		want, err := cmd.Output()
		if got, clean := Merge(join(base), join(sides["ours"]), join(sides["theirs"])); err == nil && (!clean || string(got) != string(want)) {
			t.Fatalf("clean: %v; from git's to ours is\n%s", clean, Hunks(want, got, nil))
		}
	})
}

func TestHunksCompareTheRealTextAndPrintWhatIsShown(t *testing.T) {
	hide := strings.NewReplacer("one", "X", "two", "X").Replace
	if got := string(Hunks([]byte("a\none\n"), []byte("a\ntwo"), hide)); got != "@@ -1,2 +1,2 @@\n a\n-X\n+X\n\\ No newline at end of file\n" {
		t.Errorf("got %q", got)
	}
}
