package importer

import (
	"io/fs"
	"os"
	"regexp"
	"strings"

	"github.com/deemster/deemster/internal/protocol/godot/manifest"
)

// Findings returns what a modified client could do under a Godot host: the RPCs that any peer may call, and the synced
// properties that it may have the authority over. Dir is what [Import] was given.
//
// An RPC has a line if its script declares it. One that is inherited has its line under the script that it comes from.
func Findings(m *manifest.Manifest, dir string) []Section {
	project := os.DirFS(folderOf(dir))
	sections := exposed(m, project)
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
