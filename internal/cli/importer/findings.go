package importer

import (
	"io/fs"
	"regexp"
	"strings"

	"github.com/deemster/deemster/internal/protocol/godot/manifest"
)

// Findings is [Exposure] as data, with the line of each RPC that its script declares itself. One that it inherits has
// its line where it is listed under the script that it comes from.
func Findings(m *manifest.Manifest, project fs.FS) []Section {
	sections := exposed(m)
	for _, section := range sections {
		for i, finding := range section.Findings {
			if finding.rpc != "" {
				file, class, _ := strings.Cut(finding.File, "::")
				source, _ := fs.ReadFile(project, strings.TrimPrefix(file, "res://")) // without it, there is no line
				section.Findings[i].Line = lineOfMethod(string(source), class, finding.rpc)
			}
		}
	}
	return sections
}

var (
	gdDeclaration = regexp.MustCompile(`^([ \t]*)(?:@\w+(?:\([^)]*\))?\s+)*(class|func)\s+([\pL\pN_]+)`)
	csMethod      = regexp.MustCompile(`\b(?:void|Task)\s+([\pL\pN_]+)\s*\(`)
)

// lineOfMethod takes GDScript or C#, and an inner class such as "Outer.Inner" or else "". It returns 0 if it finds none.
func lineOfMethod(source, class, method string) int {
	var classes []string
	var indents []int
	for i, line := range strings.Split(source, "\n") {
		if found := csMethod.FindStringSubmatch(line); found != nil && found[1] == method {
			return i + 1
		}
		found := gdDeclaration.FindStringSubmatch(line)
		if found == nil {
			continue
		}
		indent, keyword, name := len(found[1]), found[2], found[3]
		for len(indents) > 0 && indents[len(indents)-1] >= indent {
			classes, indents = classes[:len(classes)-1], indents[:len(indents)-1]
		}
		if keyword == "class" {
			classes, indents = append(classes, name), append(indents, indent)
		} else if name == method && strings.Join(classes, ".") == class {
			return i + 1
		}
	}
	return 0
}
