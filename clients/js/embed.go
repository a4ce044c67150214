// Package js holds the source of the browser client, which every server serves under /deemster/.
package js

import (
	"embed"
	"io/fs"
)

//go:embed src/*.js
var files embed.FS

// Source returns the client's ES modules. The entry point is deemster.js.
func Source() fs.FS {
	source, _ := fs.Sub(files, "src") // it fails only for a malformed name
	return source
}
