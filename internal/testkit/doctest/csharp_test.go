package doctest

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"testing"

	"github.com/deemster/deemster/internal/testkit/dotnettest"
)

var (
	csharpUsing = regexp.MustCompile(`(?m)^using [\w.]+;$`)
	// csharpTypes is a block up to the end of its last type, if it has any.
	csharpTypes = regexp.MustCompile(`(?ms)\A.*^public struct [^\n]*?(\}$|$.*?^\}$)`)
	csharpError = regexp.MustCompile(`(\d+)\.cs\((\d+),\d+\): error (.*?) \[`)
)

// csharpFile takes a number, types and statements, and keeps their lines where they are.
const csharpFile = "#pragma warning disable CS0649, CS1998, CS8321\n" +
	"using System; using System.Collections.Generic; using System.Threading; using System.Threading.Tasks;\n" +
	"using Deemster; using TreasureHunt;\n#line 1\n" +
	"static class Block%d { %s static async Task Run() { %s } }"

func checkCSharp(t *testing.T, pages []*page, wrong report) {
	game, err := os.ReadFile(path.Join(root, "clients/csharp/Deemster/Samples~/Unity/GameTypes.cs"))
	must(t, err)
	files := scripts(pages, "csharp")
	sources := map[string][]byte{"GameTypes.cs": game, "Program.cs": []byte("return;")}
	for i, file := range files {
		code := csharpUsing.ReplaceAllString(file.code, "")
		types := csharpTypes.FindString(code)
		sources[fmt.Sprintf("%d.cs", i)] = fmt.Appendf(nil, csharpFile, i, types, code[len(types):])
	}
	_, err = dotnettest.TryCompile(t, sources) // it fails on the planted mistake
	for _, found := range csharpError.FindAllStringSubmatch(fmt.Sprint(err), -1) {
		wrong(locate(t, files, found[1], found[2]), found[3])
	}
}
