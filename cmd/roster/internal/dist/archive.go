package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"time"
)

// A member is a file in an archive.
type member struct {
	name string
	mode fs.FileMode
	data []byte
}

// memberTime dates every member, so that a rebuild gives the same checksums.
var memberTime = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

// readDocuments returns the licence and the manual, which go in every package.
func readDocuments(root fs.FS) ([]member, error) {
	pages, err := fs.Glob(root, "docs/*.md")
	if err != nil {
		return nil, err
	}
	var members []member
	for _, name := range append([]string{"LICENSE", "README.md"}, pages...) {
		data, err := fs.ReadFile(root, name)
		if err != nil {
			return nil, err
		}
		members = append(members, member{name, 0o644, data})
	}
	return members, nil
}

func writeTarGz(w io.Writer, members []member) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	for _, m := range members {
		header := tar.Header{Name: m.name, Mode: int64(m.mode), Size: int64(len(m.data)), ModTime: memberTime}
		if err := archive.WriteHeader(&header); err != nil {
			return err
		}
		if _, err := archive.Write(m.data); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}

func writeZip(w io.Writer, members []member) error {
	archive := zip.NewWriter(w)
	for _, m := range members {
		header := zip.FileHeader{Name: m.name, Method: zip.Deflate, Modified: memberTime}
		header.SetMode(m.mode)
		file, err := archive.CreateHeader(&header)
		if err != nil {
			return err
		}
		if _, err := file.Write(m.data); err != nil {
			return err
		}
	}
	return archive.Close()
}
