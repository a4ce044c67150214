package dock

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/netip"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/deemster/deemster/internal/cli/importer"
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
	//	players    the address at which the server now takes players
	//	inspector  its URL, which is on loopback
	//	trouble    what is wrong with a server that may yet recover
	//	down       the same, when it has stopped taking players
	//	failed     why the task has ended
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

func (s *stream) output() output {
	reader, writer := io.Pipe()
	o := output{writer, make(chan struct{})}
	go func() {
		defer close(o.read)
		s.sendLines(bufio.NewReaderSize(reader, longestLine))
	}()
	return o
}

func (o output) Close() error {
	err := o.PipeWriter.Close()
	<-o.read
	return err
}

func (s *stream) sendLines(lines *bufio.Reader) {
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
		text := printable(string(line))
		if len(s.queue) < backlog {
			admit()
			s.send(Event{Kind: "output", Text: shorten(text)})
		} else {
			leftOut++
		}
		if event, is := Recognize(text); is {
			s.send(event)
		}
	}
}

var (
	inspectorLine = regexp.MustCompile(`^The inspector is at http://(\S+)$`)
	playersLine   = regexp.MustCompile(`^(?:Players|Deemster's own clients) connect to (\S+) or `)
	stockLine     = regexp.MustCompile(`^  ENetMultiplayerPeer\.create_client\("(\S+)", (\d+)\)`)
	logTime       = regexp.MustCompile(`^time=\S+T(\d\d:\d\d:\d\d)\S* level=`)
	colour        = regexp.MustCompile("\x1b\\[[0-9;]*m")
)

// Recognize returns the event that a line of a server's output stands for. It goes by what a person is told, since a Go server
// is a program of its own, which may be built with another version of the library.
func Recognize(line string) (Event, bool) {
	if found := inspectorLine.FindStringSubmatch(line); found != nil {
		addr, err := netip.ParseAddrPort(found[1])
		return Event{Kind: "inspector", Text: "http://" + addr.String()}, err == nil && addr.Addr().IsLoopback() && addr.Addr().Zone() == ""
	}
	if found := playersLine.FindStringSubmatch(line); found != nil {
		return Event{Kind: "players", Text: found[1]}, true
	}
	if found := stockLine.FindStringSubmatch(line); found != nil {
		return Event{Kind: "players", Text: found[1] + ":" + found[2]}, true
	}
	if strings.HasPrefix(line, "deemster dev: the build has failed") {
		return Event{Kind: "trouble", Text: "the Go code does not build. It is tried again when you save it"}, true
	}
	if strings.HasPrefix(line, "deemster dev: the game has ended") {
		return Event{Kind: "down", Text: "the server has ended, and its output says why. It starts again when you save a Go file"}, true
	}
	return Event{}, false
}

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
