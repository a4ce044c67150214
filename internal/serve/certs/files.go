package certs

import (
	"crypto/tls"
	"log/slog"
	"os"
	"sync"
)

// Files is a certificate and its key in PEM files, which are read again when they change.
type Files struct {
	paths [2]string
	log   *slog.Logger

	mu      sync.Mutex
	seen    [2]os.FileInfo
	current *tls.Certificate
	// failed says that the files have changed and do not load. The cause may pass without another change, as with a wrong owner.
	failed bool
}

// Load reads the files for the first time.
func Load(certFile, keyFile string, log *slog.Logger) (*Files, error) {
	f := &Files{paths: [2]string{certFile, keyFile}, log: log}
	f.look()
	return f, f.read()
}

// Current returns the last pair that was good. Each handshake calls it, and looking at two files costs far less than that.
func (f *Files) Current() *tls.Certificate {
	f.mu.Lock()
	defer f.mu.Unlock()
	changed := f.look()
	if !changed && !f.failed {
		return f.current
	}
	err := f.read()
	f.failed = err != nil
	switch {
	case err == nil:
		f.log.Info("loaded a changed certificate", "file", f.paths[0])
	case changed: // as between the writes of the two
		f.log.Warn("keeping the old certificate, since the changed files do not load", "file", f.paths[0], "error", err)
	}
	return f.current
}

// look reports whether either file has changed since the last look. A pipe can be read only once, so it never has.
func (f *Files) look() (changed bool) {
	var seen [2]os.FileInfo
	for i, path := range f.paths {
		now, err := os.Stat(path)
		if err != nil || !now.Mode().IsRegular() {
			return false
		}
		last := f.seen[i]
		changed = changed || last == nil || !os.SameFile(last, now) || !last.ModTime().Equal(now.ModTime()) || last.Size() != now.Size() || last.Mode() != now.Mode()
		seen[i] = now
	}
	f.seen = seen
	return changed
}

func (f *Files) read() error {
	pair, err := tls.LoadX509KeyPair(f.paths[0], f.paths[1])
	if err == nil {
		f.current = &pair
	}
	return err
}
