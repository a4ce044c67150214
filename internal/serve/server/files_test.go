package server_test

import (
	"io"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/internal/testkit/servetest"
	"github.com/deemster/deemster/internal/util/wasmfile"
)

func TestWebFilesAreCompressedAndSentAgainOnlyIfChanged(t *testing.T) {
	serve := func(text string, modified time.Time) string {
		data := []byte(strings.Repeat(text, 2000))
		web := fstest.MapFS{"index.html": {Data: data}, "steps.wasm": {Data: data}, "on-disk.js": {Data: data, ModTime: modified}}
		return "http://" + servetest.Start(t, deemster.NewGame("g"), deemster.Config{Web: web}).Addr.String()
	}
	fetch := func(url, tag string) *http.Response {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
		noError(t, err)
		request.Header.Set("If-None-Match", tag)
		response, err := http.DefaultClient.Do(request) // which asks for gzip
		noError(t, err)
		noError(t, response.Body.Close())
		return response
	}
	old, deployed := serve("a", time.Unix(1, 0)), serve("b", time.Unix(2, 0))
	for path, afterDeploy := range map[string]int{"/": 200, "/steps.wasm": 200, "/on-disk.js": 200, "/deemster/room.js": 304} {
		first := fetch(old+path, "")
		tag := first.Header.Get("ETag")
		if !first.Uncompressed || tag == "" || first.Header.Get("Cache-Control") != "no-cache" {
			t.Errorf("%s came with %v, and compressed: %v", path, first.Header, first.Uncompressed)
		}
		if same, later := fetch(old+path, tag).StatusCode, fetch(deployed+path, tag).StatusCode; same != 304 || later != afterDeploy {
			t.Errorf("%s gives %d, and %d after a deploy", path, same, later)
		}
	}
	if _, body := get(t, old+"/steps.wasm"); body != strings.Repeat("a", 2000) {
		t.Errorf("the file arrived as %q", body)
	}
}

// readCounter counts how often its files are read whole.
type readCounter struct {
	fs.FS
	reads atomic.Int32
}

func (c *readCounter) Open(name string) (fs.File, error) {
	file, err := c.FS.Open(name)
	if plain, ok := file.(*os.File); ok && name == "game.js" {
		return countedFile{plain, &c.reads}, nil
	}
	return file, err
}

type countedFile struct {
	*os.File
	reads *atomic.Int32
}

func (f countedFile) Read(into []byte) (int, error) {
	n, err := f.File.Read(into)
	if err == io.EOF {
		f.reads.Add(1)
	}
	return n, err
}

func TestAFileIsCompressedOnceForEachVersion(t *testing.T) {
	dir := t.TempDir()
	web := &readCounter{FS: os.DirFS(dir)}
	noError(t, os.WriteFile(dir+"/index.html", nil, 0o600))
	url := "http://" + servetest.Start(t, deemster.NewGame("g"), deemster.Config{Web: web}).Addr.String() + "/game.js"
	for version, text := range []string{strings.Repeat("a", 20_000), strings.Repeat("b", 30_000)} {
		noError(t, os.WriteFile(dir+"/game.js", []byte(text), 0o600))
		for range 3 {
			if _, body := get(t, url); body != text {
				t.Fatalf("version %d arrived as %d other bytes", version, len(body))
			}
		}
		if reads := int(web.reads.Load()); reads != version+1 {
			t.Errorf("%d versions were read %d times", version+1, reads)
		}
	}
}

func TestAServerWarnsOfStaleSteps(t *testing.T) {
	t.Chdir(t.TempDir())
	noError(t, os.WriteFile("move.go", []byte("old"), 0o600))
	module, err := wasmfile.Stamp([]byte("\x00asm\x01\x00\x00\x00"), os.DirFS("."), []string{"move.go"})
	noError(t, err)
	for source, wantWarning := range map[string]bool{"old": false, "new": true} {
		noError(t, os.WriteFile("move.go", []byte(source), 0o600))
		s := servetest.Start(t, deemster.NewGame("g"), deemster.Config{Web: fstest.MapFS{"index.html": {}, wasmfile.Name: {Data: module}}})
		if strings.Contains(s.Log(), "older than its source") != wantWarning {
			t.Errorf("with the %s source, the log has:\n%s", source, s.Log())
		}
	}
}
