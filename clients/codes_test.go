package clients_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/deemster/deemster/internal/core/ending"
)

// listIn returns what a pattern's group matches in a file.
func listIn(t *testing.T, file, pattern string) (found []string) {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(text, -1) {
		found = append(found, string(match[1]))
	}
	return found
}

func TestEveryClientHasTheServersCloseCodes(t *testing.T) {
	const source, addon = "../internal/core/ending/ending.go", "godot/addons/deemster/close.gd"
	codes, names := listIn(t, source, `Code = "(\w+)"`), listIn(t, source, `(\w+) +Code = "`)
	var upper, passing []string
	for _, code := range codes {
		upper = append(upper, strings.ToUpper(code))
		if ending.Code(code).Passing() {
			passing = append(passing, code)
		}
	}
	for _, c := range []struct {
		file, pattern string
		want          []string
	}{
		{"../docs/internals/protocol.md", "(?m)^\\| `(\\w+)` \\| [^|]+ \\| (?:Yes)? \\|$", codes},
		{"../docs/internals/protocol.md", "(?m)^\\| `(\\w+)` \\| [^|]+ \\| Yes \\|$", passing},
		{"../client/close.go", `Close(\w+) = `, names},
		{"../client/close.go", `CloseCode\(ending\.(\w+)\)`, names},
		{"js/src/closing.js", `[A-Z]: "(\w+)",`, codes},
		{"js/src/closing.js", `([A-Z_]+): "`, upper},
		{"csharp/Deemster/Runtime/CloseCode.cs", `const string \w+ = "(\w+)"`, codes},
		{addon, `StringName = &"(\w+)"`, codes},
		{addon, `const (\w+):`, upper},
	} {
		if diff := cmp.Diff(c.want, listIn(t, c.file, c.pattern)); diff != "" || len(c.want) == 0 {
			t.Errorf("%s, by %s (-want +got):\n%s", c.file, c.pattern, diff)
		}
	}
}
