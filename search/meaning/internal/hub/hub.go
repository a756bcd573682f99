// Package hub downloads the files of a model from Hugging Face, or from
// a mirror of it, through the proxy that the environment names.
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A Repo is one model on a hub.
type Repo struct {
	Name string
	// Revision is a commit. If it is empty, the first Stat sets it to the
	// newest, so that all files are of one commit.
	Revision string
	Token    string // optional; it is sent to the hub alone

	endpoint *url.URL
	patience time.Duration // with a connection that has gone quiet
	backoff  time.Duration // before trying again
}

// A File is what a download is checked against.
type File struct {
	Path string
	Size int64
	Hash string // in hex: SHA-256, or for a small file the id of its git blob
}

// NewRepo names a model at an endpoint, which is Hugging Face's own if empty.
func NewRepo(endpoint, name string) (*Repo, error) {
	u, err := url.Parse(cmp.Or(strings.TrimSpace(endpoint), "https://huggingface.co"))
	if err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return nil, errors.New("HF_ENDPOINT must be an address that starts with https:// or http://")
	}
	if !regexp.MustCompile(`^\w[\w.-]*/\w[\w.-]*$`).MatchString(name) {
		return nil, fmt.Errorf("%q is neither a folder nor a model's name, which has the form OWNER/MODEL", name)
	}
	return &Repo{Name: name, endpoint: u, patience: time.Minute, backoff: time.Second}, nil
}

// Stat asks the hub about a file. The error for one that the model lacks is fs.ErrNotExist.
func (r *Repo) Stat(ctx context.Context, path string) (file File, err error) {
	err = r.retry(ctx, func() error {
		file, err = r.stat(ctx, path)
		return err
	})
	return file, err
}

func (r *Repo) stat(ctx context.Context, path string) (File, error) {
	ctx, cancel := context.WithTimeout(ctx, r.patience)
	defer cancel()
	// The hub describes a file in its redirect. The store that it redirects to
	// has another ETag, and no commit.
	var commit, etag, size string
	note := func(h http.Header) {
		commit, etag, size = cmp.Or(commit, h.Get("X-Repo-Commit")), cmp.Or(etag, h.Get("X-Linked-Etag")), h.Get("X-Linked-Size")
	}
	client := &http.Client{Transport: signer{r}, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if note(next.Response.Header); size != "" || len(via) == 10 {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	response, err := r.send(ctx, client, http.MethodHead, path, 0)
	if err != nil {
		return File{}, err
	}
	response.Body.Close()
	note(response.Header)

	file := File{Path: path, Hash: strings.Trim(strings.TrimPrefix(cmp.Or(etag, response.Header.Get("ETag")), "W/"), `"`)}
	file.Size, err = strconv.ParseInt(cmp.Or(size, response.Header.Get("Content-Length")), 10, 64)
	isHash := regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`).MatchString
	if err != nil || file.Size < 0 || !isHash(file.Hash) || !isHash(cmp.Or(r.Revision, commit)) {
		return File{}, fmt.Errorf("%s gave no size, hash and commit for %s, so it cannot be checked; is HF_ENDPOINT a Hugging Face mirror?", r.endpoint.Host, path)
	}
	r.Revision = cmp.Or(r.Revision, commit)
	return file, nil
}

// send asks for a file from an offset on. A refusal is an error.
func (r *Repo) send(ctx context.Context, client *http.Client, method, path string, offset int64) (*http.Response, error) {
	address := r.endpoint.JoinPath(r.Name, "resolve", cmp.Or(r.Revision, "main"), path)
	request, err := http.NewRequestWithContext(ctx, method, address.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "roster")
	request.Header.Set("Accept-Encoding", "identity") // or sizes and ranges would be of other bytes
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	response, err := client.Do(request)
	if err != nil {
		// Unwrapping drops the address, which after a redirect holds a signature.
		return nil, temporary{fmt.Errorf("cannot reach %s: %w", r.endpoint.Host, cmp.Or(errors.Unwrap(err), err))}
	}
	if response.StatusCode < http.StatusBadRequest {
		return response, nil
	}
	response.Body.Close()
	status := fmt.Sprintf("%s answered %d %s", r.endpoint.Host, response.StatusCode, http.StatusText(response.StatusCode))
	switch code := response.StatusCode; {
	case response.Header.Get("X-Error-Code") == "GatedRepo":
		return nil, fmt.Errorf("%s: the model is gated; accept its terms on the hub, and set HF_TOKEN to a token of that account", status)
	case code == http.StatusUnauthorized || response.Header.Get("X-Error-Code") == "RepoNotFound":
		return nil, fmt.Errorf("%s: there is no such model, or it is private and HF_TOKEN holds no token that may read it", status)
	case code == http.StatusNotFound:
		return nil, fmt.Errorf("%s for %s: %w", status, path, fs.ErrNotExist)
	case code == http.StatusTooManyRequests || code >= http.StatusInternalServerError:
		return nil, temporary{errors.New(status)}
	}
	return nil, fmt.Errorf("%s for %s", status, path)
}

// A temporary failure is worth another try.
type temporary struct{ error }

func (t temporary) Unwrap() error { return t.error }

func (r *Repo) retry(ctx context.Context, try func() error) error {
	const tries = 3
	for i := 1; ; i++ {
		err := try()
		if err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if _, ok := errors.AsType[temporary](err); !ok || i == tries {
			return err
		}
		select {
		case <-time.After(time.Duration(i) * r.backoff):
		case <-ctx.Done():
		}
	}
}
