// Package status is how a server tells the editor's dock what state it is in.
//
// A report is a line of the server's output, since that is the one channel which reaches the dock from a game under
// "deemster dev" on every system. It starts with a key that the dock has made up, so no other output can pass for one.
package status

import (
	"fmt"
	"io"
	"os"
	"strings"
)

// Variable has the key. Without it, nothing is reported.
const Variable = "DEEMSTER_STATUS_KEY"

// A Kind says what the text of a report is. The dock's scripts know these values.
type Kind string

// The kinds of report.
const (
	Players   Kind = "players"   // the address at which the server now takes players
	Inspector Kind = "inspector" // its URL, which is on loopback
	Trouble   Kind = "trouble"   // what is wrong with a server that may yet recover
	Down      Kind = "down"      // the same, when it has stopped taking players
)

// Report takes a text of one line.
func Report(output io.Writer, kind Kind, text string) {
	if key := os.Getenv(Variable); key != "" {
		fmt.Fprintln(output, key, kind, text)
	}
}

// Cut takes any report off a line of output. It need not be at the start, since a game may leave a line unfinished.
func Cut(line, key string) (rest string, kind Kind, text string) {
	rest, report, _ := strings.Cut(line, key+" ")
	word, text, _ := strings.Cut(report, " ")
	return rest, Kind(word), text
}
