package hub

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Matches reports whether data is the file.
func (f File) Matches(data []byte) bool {
	if int64(len(data)) != f.Size {
		return false
	}
	h := sha256.New()
	if len(f.Hash) == 2*sha1.Size {
		h = sha1.New()
		fmt.Fprintf(h, "blob %d\x00", len(data))
	}
	h.Write(data)
	return hex.EncodeToString(h.Sum(nil)) == f.Hash
}

// Download returns a file, checked against its hash. What arrives is kept in
// dir, where a later call goes on from it. progress is told the bytes so far.
func (r *Repo) Download(ctx context.Context, file File, dir string, progress func(int64)) (data []byte, err error) {
	part, err := os.OpenFile(filepath.Join(dir, file.Hash), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	defer part.Close()
	d := &download{Repo: r, file: file, part: part, progress: progress}
	err = r.retry(ctx, func() error {
		if d.have, err = part.Seek(0, io.SeekEnd); err != nil {
			return err
		}
		resumed := d.have > 0
		// A connection that got further than any before it does not count as a try.
		for progress(min(d.have, file.Size)); d.have < file.Size; {
			before := d.have
			err := d.receive(ctx)
			if _, again := errors.AsType[temporary](err); err != nil && (!again || d.have <= before) {
				return err
			}
		}
		if data, err = os.ReadFile(part.Name()); err != nil || file.Matches(data) {
			return err
		}
		if err := part.Truncate(0); err != nil {
			return err
		}
		err := fmt.Errorf("%s from %s does not match its hash, and was thrown away", file.Path, r.endpoint.Host)
		if resumed {
			return temporary{err} // the fault may have been in the part that was kept
		}
		return err
	})
	return data, err
}

type download struct {
	*Repo
	file     File
	part     *os.File
	have     int64
	progress func(int64)
}

// receive asks once for the rest of the file, and keeps what comes.
func (d *download) receive(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	quiet := time.AfterFunc(d.patience, func() { cancel(fmt.Errorf("nothing came for %v", d.patience)) })
	defer quiet.Stop()
	response, err := d.send(ctx, &http.Client{Transport: signer{d.Repo}}, http.MethodGet, d.file.Path, d.have)
	if err != nil {
		return err
	}
	defer response.Body.Close()

	at := int64(0) // a server may ignore the range, and send it all
	if strings.HasPrefix(response.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", d.have)) {
		at = d.have
	}
	if size := at + response.ContentLength; response.ContentLength >= 0 && size != d.file.Size {
		return fmt.Errorf("%s from %s has %d bytes, and should have %d", d.file.Path, d.endpoint.Host, size, d.file.Size)
	}
	buffer := make([]byte, 256<<10)
	for body := io.LimitReader(response.Body, d.file.Size-at); at < d.file.Size; {
		n, readErr := body.Read(buffer)
		quiet.Reset(d.patience)
		if _, err := d.part.WriteAt(buffer[:n], at); err != nil {
			return err
		}
		at += int64(n)
		d.have = max(d.have, at)
		d.progress(d.have)
		if readErr != nil && at < d.file.Size {
			return temporary{fmt.Errorf("%s stopped at %d of %d bytes, which are kept for the next try: %w", d.file.Path, d.have, d.file.Size, readErr)}
		}
	}
	return nil
}
