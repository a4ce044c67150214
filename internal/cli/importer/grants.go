package importer

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// A grant is a call of set_multiplayer_authority, as far as a script's text tells.
type grant struct {
	// call is where it is.
	call Finding
	// target is nil if the text does not tell.
	target            *target
	toHost, recursive bool
	// isDirect is false for a call that may run later, as through call_deferred.
	isDirect bool
	// toConstant says that the id is a constant whose value is not known. That may well be the host's.
	toConstant bool
	// function has the lines from the function's first to the call's.
	function []string
	// kept has the calls that are sure to follow this one, and give a node back to the host.
	kept []grant
}

// A target is a path from the script's own node, or else from a new instance of a scene, which a variable holds.
type target struct {
	scene, variable string
	steps           []string
}

var (
	authorityName = regexp.MustCompile(`set_multiplayer_authority|SetMultiplayerAuthority`)
	authorityCall = regexp.MustCompile(`^\s*(?:func \w+\(\)[^:]*:\s*)?(.*?)(?:` + authorityName.String() + `)(?:\((.*)\);?\s*$)?`)
	hostID        = regexp.MustCompile(`^(1|MultiplayerPeer\.(TARGET_PEER_SERVER|TargetPeerServer))$`)
	constantName  = regexp.MustCompile(`^(\w+\.)*[A-Z][A-Z0-9_]+$`)
	notRecursive  = regexp.MustCompile(`,\s*false\s*$`)
	functionStart = regexp.MustCompile(`^\s*(?:@\w+(?:\([^)]*\))?\s+|static\s+)*func\s+\w|^\s*(?:public|private|protected|internal)\b.*\(`)
	comment       = regexp.MustCompile(`("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|(?:#|//).*`)
	continuation  = regexp.MustCompile(`[\\.]\s*\n|\n\s*\.`)
	returns       = regexp.MustCompile(`\b(return|continue|break|await)\b`)
)

// grantsIn takes GDScript or C#.
func grantsIn(file, source string) (grants []grant) {
	if !authorityName.MatchString(source) {
		return nil
	}
	source = comment.ReplaceAllString(source, "$1")
	lines := strings.Split(source, "\n")
	start := 0
	for i, line := range lines {
		if functionStart.MatchString(line) {
			start = i
		}
		call := authorityCall.FindStringSubmatch(line)
		if call == nil {
			continue
		}
		isAlone := len(authorityName.FindAllString(line, 2)) == 1
		id, _, _ := strings.Cut(call[2], ",")
		id = constantIn(source, strings.TrimSpace(id))
		g := grant{
			call:      Finding{File: file, Line: i + 1, Text: printable(strings.TrimSpace(line))},
			toHost:    isAlone && hostID.MatchString(id),
			isDirect:  call[2] != "",
			recursive: !notRecursive.MatchString(call[2]),
			function:  lines[start : i+1],
		}
		g.toConstant = !g.toHost && constantName.MatchString(id)
		inInnerClass := path.Ext(file) == ".gd" && indentOf(lines[start]) > 0
		isContinued := continuation.MatchString(lines[max(i-1, 0)] + "\n" + line)
		if !inInnerClass && !isContinued && isAlone {
			g.target = scope{file, source, strings.Join(lines[start:i], "\n")}.resolve(call[1], 0)
		}
		for j, earlier := range grants {
			if g.toHost && earlier.isDirect && earlier.call.Line > start && alwaysReachesLast(lines[earlier.call.Line-1:i+1]) {
				grants[j].kept = append(grants[j].kept, g)
			}
		}
		grants = append(grants, g)
	}
	return grants
}

// constantIn returns the value of a constant that a script declares once, or else the name.
func constantIn(source, name string) string {
	if name == "" {
		return ""
	}
	declaration := regexp.MustCompile(`\bconst\s+(?:\w+\s+)?` + regexp.QuoteMeta(name) + `\s*(?::[\w ]*)?=\s*([^;\r\n]*)`)
	if found := declaration.FindAllStringSubmatch(source, 2); len(found) == 1 {
		return strings.TrimSpace(found[0][1])
	}
	return name
}

// mayReachAdded reports whether the call may reach nodes that its function has just added, which no scene has there.
func (g grant) mayReachAdded() bool {
	adds := regexp.MustCompile(`\b` + g.target.variable + `.*\b(add_child|AddChild)\(`)
	return g.recursive && slices.ContainsFunc(g.function, adds.MatchString)
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// alwaysReachesLast reports whether the last of some lines runs at once whenever the first has.
func alwaysReachesLast(lines []string) bool {
	depth := indentOf(lines[len(lines)-1])
	for _, line := range lines {
		if strings.TrimSpace(line) != "" && indentOf(line) < depth || returns.MatchString(line) {
			return false
		}
	}
	return true
}

// A scope is the text in which a name is looked up. Function is the part of one that comes before the call.
type scope struct{ file, source, function string }

var (
	cast = regexp.MustCompile(`\s+as\s+[\w.]+`)
	// link is the next part of an expression such as $Body.get_node("Sync").
	link = regexp.MustCompile(`^(?:[().]|self\b|this\b|instantiate\(\)` +
		`|\$"([^"]*)"|\$([%\w/]+)|(%[\w/]+)|(?:get_node|get_node_or_null|GetNode(?:<\w+>)?)\(\^?"([^"]*)"\)` +
		`|(?P<parent>get_parent|GetParent)\(\)|(?:pre)?load\("(?P<scene>[^"]*)"\)|(?P<name>\w+))`)
)

// resolve returns nil for an expression that it cannot follow. Depth counts the variables that have led to it.
func (s scope) resolve(expression string, depth int) *target {
	const deepest = 8
	t := &target{}
	for rest := cast.ReplaceAllString(strings.TrimSpace(expression), ""); rest != ""; {
		found := link.FindStringSubmatch(rest)
		if found == nil || depth > deepest {
			return nil
		}
		rest = rest[len(found[0]):]
		nodePath := strings.Join(found[1:5], "")
		scene, name := found[link.SubexpIndex("scene")], found[link.SubexpIndex("name")]
		switch {
		case strings.HasPrefix(nodePath, "/"), scene+name != "" && (t.scene != "" || t.steps != nil):
			return nil
		case nodePath != "":
			t.steps = append(t.steps, strings.Split(nodePath, "/")...)
		case found[link.SubexpIndex("parent")] != "":
			t.steps = append(t.steps, "..")
		case scene != "":
			t.scene = locate(scene, s.file)
		case name != "":
			if t = s.resolve(s.valueOf(name), depth+1); t == nil {
				return nil
			}
			if t.scene != "" && t.steps == nil {
				t.variable = name
			}
		}
	}
	return t
}

// valueOf returns the one expression that a variable is given, or else something that does not resolve.
func (s scope) valueOf(name string) string {
	const unknown = "?"
	if regexp.MustCompile(`\bfor\s+` + name + `\b|\bfunc\b.*[(,]\s*` + name + `\b|[(,]\s*[\w<>]+\s+` + name + `\b`).MatchString(s.function) {
		return unknown // it is a loop's variable or an argument
	}
	if regexp.MustCompile(`(@export|\[Export)[^\n=]*\s+[^\n=]*\b` + name + `\b`).MatchString(s.source) {
		return unknown // a scene may give it another value
	}
	text := s.source
	if regexp.MustCompile(`\bvar\s+` + name + `\b`).MatchString(s.function) {
		text = s.function
	}
	values := regexp.MustCompile(`(?m)^.*?\b`+name+`\s*(?::[\w. ]*)?=([^=].*)`).FindAllStringSubmatch(text, 2)
	if len(values) != 1 {
		return unknown
	}
	return strings.TrimRight(values[0][1], ";\r ")
}

// locate returns the res:// path that a script means by a path, which may start at its folder.
func locate(name, script string) string {
	if strings.Contains(name, "://") {
		return name
	}
	return "res://" + path.Join(path.Dir(strings.TrimPrefix(script, "res://")), name)
}
