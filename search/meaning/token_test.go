package meaning

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"roster/search/meaning/meaningtest"
)

func TestTheTokenGoesToTheHubAlone(t *testing.T) {
	hub := newHub(t)
	hub.Publish("acme/tiny", meaningtest.Model(1))
	public, err := url.Parse(hub.URL)
	if err != nil {
		t.Fatal(err)
	}
	var downloads atomic.Int32
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if downloads.Add(1); r.Header.Get("Authorization") != "" {
			t.Error("the store of files was sent the token")
		}
		httputil.NewSingleHostReverseProxy(public).ServeHTTP(w, r)
	}))
	defer store.Close()
	token := "hf_" + strings.Repeat("made", 3) + "up"
	private := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer "+token:
			w.WriteHeader(http.StatusUnauthorized)
		case r.Method == http.MethodGet:
			http.Redirect(w, r, store.URL+r.URL.Path, http.StatusFound)
		default:
			httputil.NewSingleHostReverseProxy(public).ServeHTTP(w, r)
		}
	}))
	defer private.Close()
	t.Setenv("HF_ENDPOINT", private.URL)

	t.Setenv("HF_TOKEN", "")
	_, err = Get(t.Context(), t.TempDir(), "acme/tiny", nil)
	wantError(t, err, "HF_TOKEN")
	t.Setenv("HF_TOKEN", token+"\r\n")
	if _, err := Get(t.Context(), t.TempDir(), "acme/tiny", nil); err != nil || downloads.Load() == 0 {
		t.Errorf("with the token: %d downloads, %v", downloads.Load(), err)
	}
}
