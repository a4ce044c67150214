package importer

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// problem is something that the scripts found wrong with a file of the project.
type problem struct {
	File, Text string
	User       string // what needs the file, if anything does
	Fatal      bool
}

// report is an error that the engine logged about a line of a file. Scripts are not told why a load failed.
type report struct {
	script           bool
	file, line, text string
}

var (
	scriptReport = regexp.MustCompile(`(?m)^SCRIPT ERROR: (.*)\n\s*at: .*?\((res://.*):(\d+)\)$`)
	sceneReport  = regexp.MustCompile(`(?m)^ERROR: (res://.*?):(\d+) - (.*)$`)
)

func readReports(log string) []report {
	var reports []report
	for _, m := range scriptReport.FindAllStringSubmatch(log, -1) {
		reports = append(reports, report{script: true, text: m[1], file: m[2], line: m[3]})
	}
	for _, m := range sceneReport.FindAllStringSubmatch(log, -1) {
		reports = append(reports, report{file: m[1], line: m[2], text: m[3]})
	}
	return reports
}

func (r report) inOurScript() bool { return r.script && strings.HasPrefix(r.file, script("")) }

// judge words the problems, each once, as warnings and an error.
func judge(problems []problem, reports []report) ([]string, error) {
	var warnings []string
	var failures LoadError
	failed := map[string]bool{}
	for _, p := range problems {
		if p.Fatal && !failed[p.File] {
			failed[p.File] = true
			failures = append(failures, p.explain(reports))
		}
	}
	for _, p := range problems {
		if text := p.explain(reports).Text; !p.Fatal && !failed[p.File] && !slices.Contains(warnings, text) {
			warnings = append(warnings, text)
		}
	}
	if failures == nil {
		return warnings, nil
	}
	// The mistake may be in a script that the failed ones only extend or name.
	for _, r := range reports {
		if !failed[r.file] && !slices.ContainsFunc(problems, func(p problem) bool { return p.File == r.file }) {
			failed[r.file] = true
			failures = append(failures, problem{File: r.file, Text: "has an error"}.explain(reports))
		}
	}
	return warnings, failures
}

// LoadError lists the files that keep a project from loading.
type LoadError []Finding

func (e LoadError) Error() string {
	lines := []string{"the project does not load, so its manifest would be incomplete:"}
	for _, failure := range e {
		lines = append(lines, "  "+failure.Text)
	}
	return strings.Join(append(lines, "A scene that the game does not use can be left out with --exclude"), "\n")
}

func (p problem) explain(reports []report) Finding {
	text, line := p.File, 0
	if p.User != "" {
		text += " (used by " + p.User + ")"
	}
	text += " " + p.Text
	if i := slices.IndexFunc(reports, func(r report) bool { return r.file == p.File }); i >= 0 {
		text += ": line " + reports[i].line + ": " + reports[i].text
		line, _ = strconv.Atoi(reports[i].line) // it is all digits
	}
	return Finding{File: p.File, Text: printable(text), Line: line}
}

// printable keeps a project's text from steering a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) || r == '\t' {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}
