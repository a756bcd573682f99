package meaning

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"roster/search/meaning/meaningtest"
)

func newHub(t *testing.T) *meaningtest.Hub {
	hub := meaningtest.NewHub(t)
	t.Setenv("HF_ENDPOINT", hub.URL+"/")
	return hub
}

func list(dir string) (names []string) {
	for _, entry := range must(os.ReadDir(dir)) {
		names = append(names, entry.Name())
	}
	return names
}

func TestGetByName(t *testing.T) {
	hub, dir, files := newHub(t), filepath.Join(t.TempDir(), "new", "models"), meaningtest.Model(1)
	delete(files, "sentence_bert_config.json") // which is optional
	commit := hub.Publish("acme/tiny", files)
	var done, total int64
	info, err := Get(t.Context(), dir, "acme/tiny", func(d, t int64) { done, total = d, t })
	check(t, err)
	if info.Name != "acme/tiny" || info.Revision != commit || info.Dimensions != 32 || info.MaxTokens != 96 {
		t.Errorf("got %+v", info)
	}
	if size := int64(len(files[weightsName])); done != size || total != size {
		t.Errorf("progress ended at %d of %d, want %d", done, total, size)
	}
	if got := list(dir); !slices.Equal(got, []string{modelName, lockName}) {
		t.Errorf("the folder holds %v", got)
	}
	if open(t, installed(t, files)).file.ID != open(t, dir).file.ID {
		t.Error("the same files from a folder are another model")
	}
}

func TestGetDownloadsOnlyWhatIsNeeded(t *testing.T) {
	hub, dir := newHub(t), t.TempDir()
	downloads := func() bool {
		must(Get(t.Context(), dir, "acme/tiny", nil))
		return len(hub.Downloads()) > 0
	}
	hub.Publish("acme/tiny", meaningtest.Model(1))
	if !downloads() || downloads() {
		t.Error("want a download the first time only")
	}
	damage(t, dir, func(b []byte) []byte { b[len(b)-1] ^= 1; return b })
	if !downloads() {
		t.Error("a damaged model was kept")
	}
	hub.Publish("acme/tiny", meaningtest.Model(2))
	if !downloads() {
		t.Error("an old revision was kept")
	}
}

func TestTwoGetsDownloadOnce(t *testing.T) {
	hub, dir := newHub(t), t.TempDir()
	hub.Publish("acme/tiny", meaningtest.Model(1))
	var both sync.WaitGroup
	for range 2 {
		both.Go(func() { must(Get(t.Context(), dir, "acme/tiny", nil)) })
	}
	both.Wait()
	if got := hub.Downloads(); len(got) != len(meaningtest.Model(1)) {
		t.Errorf("downloaded %v", got)
	}
}

func TestInterruptedGetKeepsTheOldModelAndGoesOn(t *testing.T) {
	hub, dir, files := newHub(t), installed(t, meaningtest.Model(1)), meaningtest.Model(2)
	old := must(Status(dir))
	hub.Publish("acme/tiny", files)
	hub.AroundWeights(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		must(w.Write(files[weightsName][:5000]))
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := Get(ctx, dir, "acme/tiny", func(done, _ int64) {
		if done == 5000 {
			cancel()
		}
	})
	if !errors.Is(err, context.Canceled) || must(Status(dir)) != old {
		t.Fatalf("got %v, and the model %+v", err, must(Status(dir)))
	}
	hub.AroundWeights(nil)
	hub.Downloads()
	must(Get(t.Context(), dir, "acme/tiny", nil))
	if got := hub.Downloads(); !slices.Equal(got, []string{weightsName + " bytes=5000-"}) {
		t.Errorf("the second time downloaded %v", got)
	}
}

func TestDefaultModelIsPinned(t *testing.T) {
	var asked string
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked = r.URL.Path
		file, _ := pinned("config.json")
		fmt.Fprintf(w, "%-*s", file.Size, meaningtest.Model(1)["config.json"])
	}))
	defer mirror.Close()
	t.Setenv("HF_ENDPOINT", mirror.URL+"/mirror")
	t.Chdir(t.TempDir())
	check(t, os.CopyFS(DefaultModel, os.DirFS(meaningtest.Model(1).Folder(t)))) // a project's folder of that name
	_, err := Get(t.Context(), t.TempDir(), "", nil)
	wantError(t, err, DefaultModel, "config.json", "does not match its hash")
	if want := "/mirror/" + DefaultModel + "/resolve/" + defaultRevision + "/config.json"; asked != want {
		t.Errorf("asked for %s, want %s", asked, want)
	}
}

// In a child, since Go reads the proxy variables only once.
func TestGetUsesTheProxy(t *testing.T) {
	const variable = "MEANING_TEST_GET"
	if dir := os.Getenv(variable); dir != "" {
		must(Get(t.Context(), dir, "acme/tiny", nil))
		return
	}
	hub, dir := meaningtest.NewHub(t), t.TempDir()
	hub.Publish("acme/tiny", meaningtest.Model(1))
	proxy := httptest.NewServer(httputil.NewSingleHostReverseProxy(must(url.Parse(hub.URL))))
	defer proxy.Close()
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"="+dir, "HF_ENDPOINT=http://hub.invalid", "HTTP_PROXY="+proxy.URL, "NO_PROXY=", "no_proxy=")
	if output, err := child.CombinedOutput(); err != nil || must(Status(dir)).Name != "acme/tiny" {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestGetExplainsAWrongName(t *testing.T) {
	newHub(t)
	for name, want := range map[string]string{
		"acme/none":     "no such model, or it is private",
		"tiny":          "OWNER/MODEL",
		"./no/folder":   "neither a folder nor",
		"acme/../x":     "neither a folder nor",
		"acme/tiny?a=b": "neither a folder nor",
		t.TempDir():     "config.json",
	} {
		_, err := Get(t.Context(), t.TempDir(), name, nil)
		wantError(t, err, name, want)
	}
	t.Setenv("HF_ENDPOINT", "mirror.invalid")
	_, err := Get(t.Context(), t.TempDir(), "acme/tiny", nil)
	wantError(t, err, "HF_ENDPOINT")
}

func edited(file, old, with string) meaningtest.Files {
	files := meaningtest.Model(1)
	if !bytes.Contains(files[file], []byte(old)) {
		panic(file + " has no " + old)
	}
	files[file] = bytes.Replace(files[file], []byte(old), []byte(with), 1)
	return files
}

func replaced(file string, data []byte) meaningtest.Files {
	files := meaningtest.Model(1)
	if files[file] = data; data == nil {
		delete(files, file)
	}
	return files
}

func TestOtherModelsAreRefused(t *testing.T) {
	weights := meaningtest.Model(1)[weightsName]
	for _, test := range []struct {
		want         string
		files        meaningtest.Files
		needsWeights bool
	}{
		{`architecture is "mpnet"`, edited("config.json", `"bert"`, `"mpnet"`), false},
		{`activation is "relu"`, edited("config.json", `"gelu"`, `"relu"`), false},
		{`positions are "rotary"`, edited("config.json", `{`, `{"position_embedding_type":"rotary",`), false},
		{"decoder", edited("config.json", `{`, `{"is_decoder":true,`), false},
		{"multiples of 32", edited("config.json", `heads":1`, `heads":2`), false},
		{"lacks a size", edited("config.json", `heads":1`, `heads":0`), false},
		{"config.json: ", replaced("config.json", []byte("<html>")), false},
		{"not a sentence-transformers model", replaced("modules.json", nil), false},
		{"Transformer, Pooling, Dense", edited("modules.json", `]`, `,{"type":"sentence_transformers.models.Dense"}]`), false},
		{"not a folder of the model", edited("modules.json", `1_Pooling`, `../other`), false},
		{`"cls_token and mean_tokens"`, edited("1_Pooling/config.json", `false`, `true`), false},
		{`"lasttoken"`, replaced("1_Pooling/config.json", []byte(`{"pooling_mode":"lasttoken"}`)), false},
		{`"Unigram"`, replaced("tokenizer.json", []byte(`{"model":{"type":"Unigram","vocab":[["a",-1.5]]}}`)), false},
		{"as BERT's does", edited("tokenizer.json", "BertPreTokenizer", "Whitespace"), false},
		{`no "[CLS]"`, edited("tokenizer.json", "[CLS]", "<s>"), false},
		{"ids run from 0 to 999", edited("tokenizer.json", `"a":4`, `"a":999`), false},
		{"tokenizer.json", replaced("tokenizer.json", nil), false},
		{weightsName, replaced(weightsName, nil), false},
		{"cut off", replaced(weightsName, weights[:len(weights)-1]), true},
		{"cut off", replaced(weightsName, weights[:100]), true},
		{"git lfs pull", replaced(weightsName, []byte("version https://git-lfs.github.com/spec/v1\n")), true},
		{"holds NaN", replaced(weightsName, append(slices.Clone(weights[:len(weights)-2]), 0xFF, 0xFF)), true},
		{"holds I32", edited(weightsName, "F32", "I32"), true},
		{"has no encoder.layer.1.", edited("config.json", `layers":1`, `layers":2000000000`), true},
		{"calls for [64 32]", edited("config.json", `intermediate_size":32`, `intermediate_size":64`), true},
	} {
		t.Run(test.want, func(t *testing.T) {
			hub, dir := newHub(t), t.TempDir()
			hub.Publish("acme/other", test.files)
			for _, from := range []string{"acme/other", test.files.Folder(t)} {
				_, err := Get(t.Context(), dir, from, nil)
				wantError(t, err, from, test.want)
			}
			if _, err := Open(dir); !errors.Is(err, ErrNoModel) {
				t.Errorf("afterwards, Open gives %v", err)
			}
			if slices.Contains(hub.Downloads(), weightsName) != test.needsWeights {
				t.Errorf("want the weights downloaded: %v", test.needsWeights)
			}
		})
	}
}

func TestPoolingIsTheModelsOwn(t *testing.T) {
	for config, want := range map[string]string{
		`{"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}`: "cls",
		`{"pooling_mode_max_tokens": true, "include_prompt": true}`:           "max",
		`{"embedding_dimension": 32, "pooling_mode": "mean"}`:                 "mean",
		`{"pooling_mode": [ "cls" ]}`:                                         "cls",
	} {
		if got := open(t, installed(t, replaced("1_Pooling/config.json", []byte(config)))).file.Config.Pooling; got != want {
			t.Errorf("%s: got %s, want %s", config, got, want)
		}
	}
}

func TestFilesSavedOnWindowsAreTheSameModel(t *testing.T) {
	files := meaningtest.Model(1)
	for name, data := range files {
		if strings.HasSuffix(name, ".json") {
			files[name] = []byte("\uFEFF" + strings.ReplaceAll(string(data), ",", "\r\n,") + "\r\n")
		}
	}
	if open(t, installed(t, files)).file.ID != tiny(t).file.ID {
		t.Error("it is another model")
	}
}

func TestGetFromAnotherModelsFolder(t *testing.T) {
	from, dir := installed(t, meaningtest.Model(1)), t.TempDir()
	if got, want := must(Get(t.Context(), dir, from, nil)), must(Status(from)); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	damage(t, from, func(b []byte) []byte { b[len(b)-1] ^= 1; return b })
	_, err := Get(t.Context(), dir, from, nil)
	wantError(t, err, "weights are damaged")
	damage(t, from, func(b []byte) []byte { return b[:len(b)/2] })
	_, err = Get(t.Context(), dir, from, nil)
	wantError(t, err, "cut off")
}

func TestRemove(t *testing.T) {
	m := tiny(t)
	fill(t, m, 2, numbered)
	check(t, m.Close())
	check(t, os.WriteFile(filepath.Join(m.dir, "notes.txt"), nil, 0o600))
	check(t, Remove(m.dir))
	if got := list(m.dir); !slices.Equal(got, []string{lockName, "notes.txt"}) {
		t.Errorf("the folder holds %v", got)
	}
	if err := Remove(m.dir); !errors.Is(err, ErrNoModel) {
		t.Errorf("a second Remove gives %v", err)
	}
}

func TestAFillPutsNothingBackAfterRemove(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot remove the lock that a fill holds")
	}
	m := tiny(t)
	remove := sync.OnceFunc(func() { check(t, Remove(m.dir)) })
	for range 2 { // one that is under way, and a later one
		_, err := m.Fill(t.Context(), chunk(), numbered, func(done, _ int) {
			if done > 0 {
				remove()
			}
		})
		if got := list(m.dir); !errors.Is(err, ErrNoModel) || !slices.Equal(got, []string{lockName}) {
			t.Errorf("Fill gave %v, and the folder holds %v", err, got)
		}
	}
}
