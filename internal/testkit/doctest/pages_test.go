package doctest

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

// planted is checked in the same run as the real pages, so a check that has stopped working cannot pass them. Each of
// its mistakes is on a line that says WRONG and the name of the check that has to find it.
const planted = "internal/testkit/doctest/testdata/planted.md"

// A report tells of one mistake.
type report func(at place, what string)

var checks = map[string]func(t *testing.T, pages []*page, wrong report){
	"go":       checkGo,
	"js":       checkJavaScript,
	"gdscript": checkGDScript,
	"csharp":   checkCSharp,
	"sh":       checkShell,
	"json":     checkJSON,
	"language": checkLanguages,
	"link":     checkLinks,
}

func TestPages(t *testing.T) {
	t.Parallel()
	pages := readPages(t)
	if !slices.ContainsFunc(pages, func(p *page) bool { return p.name == "README.md" }) {
		t.Fatal("the README is not among the pages")
	}
	for name, check := range checks {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			found := map[int]bool{}
			for i, line := range strings.Split(string(pages[0].source), "\n") {
				if strings.Contains(line+" ", "WRONG "+name+" ") {
					found[i+1] = false
				}
			}
			if len(found) == 0 {
				t.Errorf("%s has no mistake for this check", planted)
			}
			check(t, pages, func(at place, what string) {
				if _, meant := found[at.line]; meant && at.page == planted {
					found[at.line] = true
				} else {
					t.Errorf("%s:%d: %s", at.page, at.line, what)
				}
			})
			for line, seen := range found {
				if !seen {
					t.Errorf("%s:%d: the planted mistake was not found", planted, line)
				}
			}
		})
	}
}

func checkLanguages(_ *testing.T, pages []*page, wrong report) {
	known := []string{"go", "js", "gdscript", "csharp", "sh", "json", "text", "ini"}
	for _, p := range pages {
		for _, b := range p.blocks {
			if !slices.Contains(known, b.language) {
				wrong(b.place, fmt.Sprintf("the block's language is %q: fence it as one of %v", b.language, known))
			}
		}
	}
}

func checkShell(_ *testing.T, pages []*page, wrong report) {
	for _, script := range scripts(pages, "sh") {
		parse := exec.Command("bash", "-n")
		parse.Stdin = strings.NewReader(script.code)
		if out, err := parse.CombinedOutput(); err != nil {
			wrong(script.place, fmt.Sprintf("%v: %s", err, out))
		}
	}
}

func checkJSON(_ *testing.T, pages []*page, wrong report) {
	for _, script := range scripts(pages, "json") {
		if err := json.Unmarshal([]byte(script.code), new(any)); err != nil {
			wrong(script.place, err.Error())
		}
	}
}

func checkLinks(_ *testing.T, pages []*page, wrong report) {
	anchors := map[string]map[string]bool{}
	for _, p := range pages {
		anchors[p.name] = p.anchors
	}
	for _, p := range pages {
		for _, l := range p.links {
			if err := follow(l, anchors); err != nil {
				wrong(l.place, fmt.Sprintf("the link to %s: %v", l.target, err))
			}
		}
	}
}

func follow(l link, anchors map[string]map[string]bool) error {
	to, err := url.Parse(l.target)
	if err != nil || to.IsAbs() {
		return err
	}
	name := l.page
	if to.Path != "" {
		name = path.Join(path.Dir(l.page), to.Path)
	}
	file, err := os.Stat(path.Join(root, name))
	if err != nil {
		return err
	}
	if file.IsDir() {
		name = path.Join(name, "README.md")
	}
	if to.Fragment != "" && !anchors[name][to.Fragment] {
		return fmt.Errorf("%s has no such heading", name)
	}
	return nil
}
