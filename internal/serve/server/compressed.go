package server

import (
	"bytes"
	"compress/gzip"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"sync"
)

// Files outside these sizes are sent as they are, and so are all once those that are kept came from maxCompressed bytes.
const minFile, maxFile, maxCompressed = 1 << 10, 128 << 20, 512 << 20

// A compressor keeps each file compressed until it changes. A game's web export takes a second to compress, which anyone could
// otherwise have the server spend again and again.
type compressor struct {
	files fs.FS

	mutex sync.Mutex
	kept  map[string]*compressed
	total int64
}

type compressed struct {
	tag  string
	size int64

	once sync.Once
	// data is nil if the file cannot be read, or if compression gains little.
	data        []byte
	contentType string
}

// get returns the version of a file that has a tag, or nil if it is to be sent as it is.
func (c *compressor) get(name, tag string, size int64) *compressed {
	file := c.entry(name, tag, size)
	if file == nil {
		return nil
	}
	file.once.Do(func() { file.read(c.files, name) })
	if file.data == nil {
		return nil
	}
	return file
}

func (c *compressor) entry(name, tag string, size int64) *compressed {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if old := c.kept[name]; old != nil {
		if old.tag == tag {
			return old
		}
		c.total -= old.size
		delete(c.kept, name)
	}
	if size < minFile || size > maxFile || c.total+size > maxCompressed {
		return nil
	}
	c.total += size
	c.kept[name] = &compressed{tag: tag, size: size}
	return c.kept[name]
}

func (c *compressed) read(files fs.FS, name string) {
	plain, err := fs.ReadFile(files, name)
	if err != nil {
		return
	}
	c.contentType = mime.TypeByExtension(path.Ext(name))
	if c.contentType == "" {
		c.contentType = http.DetectContentType(plain)
	}
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(plain) // a buffer takes everything
	_ = writer.Close()
	if packed.Len() < len(plain)*9/10 {
		c.data = bytes.Clone(packed.Bytes())
	}
}
