package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"time"
)

type file struct {
	name string
	mode fs.FileMode
	data []byte
}

// pack returns an archive of one folder. It records no owner, and no time but the given one.
func pack(folder string, files []file, when time.Time, zipped bool) (name string, data []byte, err error) {
	var out bytes.Buffer
	if zipped {
		w := zip.NewWriter(&out)
		for _, f := range files {
			header := &zip.FileHeader{Name: folder + "/" + f.name, Method: zip.Deflate, Modified: when}
			header.SetMode(f.mode)
			entry, err := w.CreateHeader(header)
			if err == nil {
				_, err = entry.Write(f.data)
			}
			if err != nil {
				return "", nil, err
			}
		}
		err = w.Close()
		return folder + ".zip", out.Bytes(), err
	}
	compressed := gzip.NewWriter(&out)
	w := tar.NewWriter(compressed)
	for _, f := range files {
		err := w.WriteHeader(&tar.Header{Name: folder + "/" + f.name, Mode: int64(f.mode), Size: int64(len(f.data)), ModTime: when})
		if err == nil {
			_, err = w.Write(f.data)
		}
		if err != nil {
			return "", nil, err
		}
	}
	err = errors.Join(w.Close(), compressed.Close())
	return folder + ".tar.gz", out.Bytes(), err
}
