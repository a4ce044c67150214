package dock

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/deemster/deemster/internal/cli/importer"
	"github.com/deemster/deemster/internal/serve/status"
)

const (
	// longestLine bounds a line of output. A longer one is split.
	longestLine = 4096
	// Output is left out while this many events wait, so that a busy editor never holds up the server.
	backlog = 1000
	// partingPatience is how long a stopped task waits for an editor to read the rest.
	partingPatience = 2 * time.Second
)

// An Event is what the dock is told.
type Event struct {
	// Kind says what Text is:
	//
	//	server     what Start would run
	//	output     a line that the task has printed
	//	findings   what the import has written, if anything
	//	failed     why the task has ended
	//
	// Any other is a [status.Kind].
	Kind     string             `json:"kind"`
	Text     string             `json:"text"`
	CanLearn bool               `json:"can_learn,omitempty"`
	Sections []importer.Section `json:"sections,omitempty"`
}

// A stream writes events without making their senders wait.
type stream struct {
	queue   chan Event
	written chan struct{}
}

func newStream(out io.Writer) *stream {
	s := &stream{make(chan Event, 2*backlog), make(chan struct{})}
	go func() {
		defer close(s.written)
		encoder := json.NewEncoder(out)
		for event := range s.queue {
			_ = encoder.Encode(event) // it fails only if the editor has gone
		}
	}()
	return s
}

func (s *stream) send(event Event) {
	select {
	case s.queue <- event:
	default:
	}
}

// close waits for the editor to read what is left, but not for long once ctx has ended.
func (s *stream) close(ctx context.Context) {
	close(s.queue)
	select {
	case <-s.written:
	case <-ctx.Done():
	}
	select {
	case <-s.written:
	case <-time.After(partingPatience):
	}
}

// An output makes events of what a server prints. Any goroutine may write to it.
type output struct {
	*io.PipeWriter
	read chan struct{}
}

func (s *stream) output(key string) output {
	reader, writer := io.Pipe()
	o := output{writer, make(chan struct{})}
	go func() {
		defer close(o.read)
		s.sendLines(bufio.NewReaderSize(reader, longestLine), key)
	}()
	return o
}

func (o output) Close() error {
	err := o.PipeWriter.Close()
	<-o.read
	return err
}

func (s *stream) sendLines(lines *bufio.Reader, key string) {
	leftOut := 0
	admit := func() {
		if leftOut > 0 {
			s.send(Event{Kind: "output", Text: fmt.Sprintf("(%d lines came too fast, and are left out)", leftOut)})
			leftOut = 0
		}
	}
	defer admit()
	for {
		line, _, err := lines.ReadLine()
		if err != nil {
			return
		}
		text, kind, report := status.Cut(printable(string(line)), key)
		if kind != "" {
			s.send(Event{Kind: string(kind), Text: report})
		}
		switch {
		case kind != "" && text == "":
		case len(s.queue) < backlog:
			admit()
			s.send(Event{Kind: "output", Text: shorten(text)})
		default:
			leftOut++
		}
	}
}

var (
	logTime = regexp.MustCompile(`^time=\S+T(\d\d:\d\d:\d\d)\S* level=`)
	colour  = regexp.MustCompile("\x1b\\[[0-9;]*m")
)

// shorten leaves out a log's date, and advice that holds only in a terminal.
func shorten(line string) string {
	return strings.TrimSuffix(logTime.ReplaceAllString(line, "$1 "), " Ctrl+C stops it.")
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) || r == '\t' || r == '\n' {
			return r
		}
		return unicode.ReplacementChar
	}, colour.ReplaceAllString(text, ""))
}
