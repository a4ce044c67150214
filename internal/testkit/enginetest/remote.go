package enginetest

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
)

// Do runs the body of a GDScript function inside the game, and waits for it to end. The body may be
// indented as a whole, and may await. It runs on a Node in the tree, even while the game is paused, and
// besides Node's own members (multiplayer, get_tree) and the autoloads it can use:
//
//	root        the root window
//	scene       the current scene
//	node(path)  the node at a path from the root, such as "Main/Players/2", or null
//	vars        a Dictionary that lasts from one snippet to the next
func (g *Godot) Do(body string) {
	g.t.Helper()
	g.call(body, "await body()\n\treturn [null]\nfunc body() -> Variant:\n"+indent(body)+"\n\treturn null", true)
}

// Eval returns the value of a GDScript expression, which sees what [Godot.Do] does, as encoding/json
// would decode it. Vectors, quaternions and colours are lists of numbers, a node is its path, and what
// JSON has no form for (NaN too) is the text of var_to_str. Wrap the expression in var_to_str to compare
// types as well as values.
func (g *Godot) Eval(expr string) any {
	g.t.Helper()
	var value any
	g.EvalInto(expr, &value)
	return value
}

// EvalInto is like [Godot.Eval], but decodes into what the pointer points to.
func (g *Godot) EvalInto(expr string, pointer any) {
	g.t.Helper()
	value := g.call(expr, "return [("+expr+")]", false)
	if err := json.Unmarshal(value, pointer); err != nil {
		g.t.Fatalf("%s is %s: %v", expr, value, err)
	}
}

// Wait returns once a GDScript expression is true, trying it on every frame. One that fails, on a node
// that is not there yet, say, counts as false and logs nothing.
func (g *Godot) Wait(expr string) {
	g.t.Helper()
	loop := fmt.Sprintf("return [await wait(holds, %d)]\nfunc holds() -> Variant:\n\treturn true if (%s) else false", patience.Milliseconds()/2, expr)
	if string(g.call(expr, loop, false)) != "true" {
		g.t.Fatalf("never true: %s\n%s", expr, g.tail())
	}
}

// Add puts a node with the given script under the root, to walk, record or cheat from its own _process.
// The source starts with its extends line and may be indented as a whole. Add returns a GDScript
// expression for the node.
func (g *Godot) Add(source string) string {
	g.t.Helper()
	g.added++
	name := "Added" + strconv.Itoa(g.added)
	quoted, err := json.Marshal(dedent(source))
	must(g.t, err)
	g.call(source, fmt.Sprintf("return get_tree().add(%q, %s)", name, quoted), false)
	return fmt.Sprintf("node(%q)", name)
}

// prelude begins every snippet. A script error makes the function that it happens in return null, so run
// wraps its result in an array to tell the two apart.
const prelude = `@tool
extends Node
var root: Window:
	get: return get_tree().root
var scene: Variant:
	get: return get_tree().current_scene
var vars: Dictionary:
	get: return get_tree().vars
func node(path: String) -> Variant:
	return root.get_node_or_null(path)
func wait(condition: Callable, milliseconds: int) -> bool:
	return await get_tree().wait(condition, milliseconds)
func run() -> Variant:
	`

// call has the game run a snippet, and returns its result.
func (g *Godot) call(what, run string, watchLog bool) json.RawMessage {
	g.t.Helper()
	logged := 0
	if watchLog {
		logged = len(g.Log())
	}
	reply, err := g.exchange(prelude + run + "\n")
	if err != nil {
		g.t.Fatalf("Godot did not answer (%v) to: %s\n%s", err, what, g.tail())
	}
	var result []json.RawMessage
	if json.Unmarshal(reply, &result) != nil || len(result) != 1 || watchLog && failedInBody(g.Log()[logged:]) {
		g.t.Fatalf("Godot could not run: %s\n%s", what, g.tail())
	}
	return result[0]
}

// failedInBody reports whether a log shows a script error in the body that Do was given. The body may
// return early, so its result cannot tell.
func failedInBody(log string) bool {
	for _, report := range strings.Split(log, "SCRIPT ERROR:")[1:] {
		if lines := strings.SplitN(report, "\n", 3); len(lines) > 1 && strings.Contains(lines[1], "at: body (") {
			return true
		}
	}
	return false
}

// exchange sends and receives one string in the form of StreamPeer.put_utf8_string.
func (g *Godot) exchange(source string) ([]byte, error) {
	if err := g.remote.SetDeadline(time.Now().Add(patience)); err != nil {
		return nil, err
	}
	if _, err := g.remote.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(len(source))), source...)); err != nil {
		return nil, err
	}
	var size uint32
	if err := binary.Read(g.remote, binary.LittleEndian, &size); err != nil {
		return nil, err
	}
	reply := make([]byte, size)
	_, err := io.ReadFull(g.remote, reply)
	return reply, err
}

// dedent removes the first line's indentation from every line.
func dedent(source string) string {
	source = strings.TrimRight(strings.TrimLeft(source, "\n"), " \t\n")
	margin := source[:len(source)-len(strings.TrimLeft(source, " \t"))]
	return strings.ReplaceAll("\n"+source, "\n"+margin, "\n")[1:]
}

func indent(body string) string { return "\t" + strings.ReplaceAll(dedent(body), "\n", "\n\t") }
