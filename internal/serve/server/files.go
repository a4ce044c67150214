package server

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"path"
	"strings"
	"time"

	"github.com/deemster/deemster/internal/util/wasmfile"
)

// serveFiles serves files compressed. A browser asks before it uses its copy, or it could load the last deploy's page,
// and the ETag spares it the download if nothing has changed.
func serveFiles(files fs.FS) http.Handler {
	plain := http.FileServerFS(files)
	compressor := &compressor{files: files, kept: map[string]*compressed{}}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := path.Clean("/" + r.URL.Path)
		if strings.HasSuffix(r.URL.Path, "/") {
			name = path.Join(name, "index.html")
		}
		header := w.Header()
		header.Set("Cache-Control", "no-cache")
		header.Set("Vary", "Accept-Encoding")
		tag, size := etag(files, name[1:])
		if tag != "" {
			header.Set("ETag", tag)
		}
		var file *compressed
		if tag != "" && wantsCompressed(r) {
			file = compressor.get(name[1:], tag, size)
		}
		if file == nil {
			plain.ServeHTTP(w, r)
			return
		}
		header.Set("Content-Encoding", "gzip")
		header.Set("Content-Type", file.contentType)
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(file.data))
	})
}

// wantsCompressed leaves ranges, and the redirect from an index.html to its folder, to the plain file server.
func wantsCompressed(r *http.Request) bool {
	return strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") && r.Header.Get("Range") == "" && path.Base(r.URL.Path) != "index.html"
}

// etag returns "" for what is no file. It is weak, so that one stands for a file in every encoding.
func etag(files fs.FS, name string) (tag string, size int64) {
	file, err := files.Open(name)
	if err != nil {
		return "", 0
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.IsDir() {
		return "", 0
	}
	if !info.ModTime().IsZero() {
		return fmt.Sprintf(`W/"%x-%x"`, info.ModTime().UnixNano(), info.Size()), info.Size()
	}
	sum := crc32.NewIEEE() // an embedded file has no time
	if _, err := io.Copy(sum, file); err != nil {
		return "", 0
	}
	return fmt.Sprintf(`W/"%x-%x"`, sum.Sum32(), info.Size()), info.Size()
}

// warnOfStaleSteps compares a page's WebAssembly with its source, if the server runs where that is.
func warnOfStaleSteps(files fs.FS, log *slog.Logger) {
	module, _ := fs.ReadFile(files, wasmfile.Name) // most games have none
	if changed, _ := wasmfile.Changed(module, os.DirFS(".")); len(changed) > 0 {
		log.Warn(wasmfile.Name+` is older than its source, so pages may predict wrongly: run "deemster gen"`, "changed", changed)
	}
}
