package typegen

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/deemster/deemster/internal/protocol/native/wire"
)

// gdScriptBase is the base of the generated classes of values.
//
//go:embed struct.gd.txt
var gdScriptBase string

// mathTypes are the structs that the add-on decodes as Godot's own.
var mathTypes = strings.Fields(`Vector2 Vector2i Vector3 Vector3i Vector4 Vector4i Quaternion Color Plane Rect2 Rect2i AABB
	Transform2D Basis Transform3D Projection`)

const ignoreShadows = `@warning_ignore_start("shadowed_variable", "shadowed_variable_base_class", "shadowed_global_identifier")`

var className = regexp.MustCompile(`^[A-Z]\w*$`)

// GDScript returns a script whose class extends DeemsterRoom with the game's own methods and signals, and has the game's
// types as inner classes. Each member has a prefix and each class a suffix, which keeps them clear of the engine's and
// of most projects' own. For a gateway it extends DeemsterWorld.
func GDScript(schema wire.Schema, class string) ([]byte, error) {
	if !className.MatchString(class) {
		return nil, fmt.Errorf("%q cannot name a class: start with a capital, and go on with letters and digits", class)
	}
	g, err := read(schema)
	if err != nil {
		return nil, err
	}
	w := &gdScript{classNames: scopeWithout(takenByClasses + " " + class), members: scope{}, rows: map[string]string{}, events: map[string]string{}}
	if g.objects != nil {
		return w.world(g.objects, class, expectation("room", wire.Schema{Objects: g.objects})), nil
	}
	for _, table := range g.tables {
		w.table(table)
	}
	for _, input := range g.inputs {
		w.input(input)
	}
	for _, event := range g.events {
		w.event(event)
	}
	for _, request := range g.requests {
		w.request(request)
	}
	var out source
	out.line("# %s\nclass_name %s\nextends DeemsterRoom\n## A [DeemsterRoom] with the types of one game.\n", Mark, class)
	out.line(ignoreShadows)
	out.line("\n%s", &w.signals)
	out.line("# Unlike _init, this still runs when a script that extends the room has its own.")
	out.line("@warning_ignore(\"unused_private_class_variable\")\nvar _connected: int = event_received.connect(_on_event)")
	out.line("%s", expectation("self", wire.Schema{Tables: asSent(g.tables), Requests: asSent(slices.Concat(g.inputs, g.requests)), Events: asSent(g.events)}))
	out.line("%s\n\nfunc _on_event(_event: StringName, _values: Dictionary, _from: int) -> void:", &w.methods)
	out.line("\tmatch _event:\n%s\t\t_:\n\t\t\tpass # the server is newer than this file", &w.dispatch)
	return []byte(out.String() + w.classes.String() + "\n\n" + gdScriptBase), nil
}

// expectation is the line that has the room close as outdated, if what the game uses has changed since. JSON is GDScript too.
func expectation(room string, schema wire.Schema) string {
	text, _ := json.Marshal(schema) // it has come from JSON
	return "@warning_ignore(\"unused_private_class_variable\")\nvar _expected: bool = " + room + "._fit.expect(" + string(text) + ")"
}

// asSent returns a copy without what only a game's source tells, so that a running server gives the same script.
func asSent(structs []wire.Struct) []wire.Struct {
	structs = slices.Clone(structs)
	for i := range structs {
		structs[i].Fields = typeAsSent(wire.Type{Fields: structs[i].Fields}).Fields
	}
	return structs
}

func typeAsSent(t wire.Type) wire.Type {
	t.Name, t.Time, t.Fields = "", false, slices.Clone(t.Fields)
	for i := range t.Fields {
		t.Fields[i].Type = typeAsSent(t.Fields[i].Type)
	}
	if t.Item != nil {
		t.Item = new(typeAsSent(*t.Item))
	}
	return t
}

type gdScript struct {
	signals, methods, dispatch, classes source

	classNames, members scope
	// The class for each table and event.
	rows, events map[string]string
}

func (w *gdScript) table(table wire.Struct) {
	entity, name := w.classNames.take(pascal(table.Name)+"Entity"), quote(table.Name)
	row, fields := w.class(table.Name, "Row", table.Fields)
	w.rows[table.Name] = row

	w.methods.line("\n\nfunc %s() -> Array[%s]:", w.members.take("all_"+snake(table.Name)), entity)
	w.methods.line("\tvar found: Array[%s] = []\n\tfound.assign(all(&%s).map(%[1]s.new))\n\treturn found", entity, name)
	w.methods.line("\n\n## The one that this player owns, or null.\nfunc %s() -> %s:", w.members.take("my_"+snake(table.Name)), entity)
	w.methods.line("\tvar found: DeemsterEntity = mine(&%s)\n\treturn null if found == null else %s.new(found)", name, entity)

	c := &w.classes
	c.line("\n\n## An entity with its table's types. Each read of [member state] or [member shown] makes a copy.")
	c.line("class %s:\n\tvar entity: DeemsterEntity", entity)
	c.line("\tvar state: %s:\n\t\tget:\n\t\t\treturn %[1]s.new(entity.state)", row)
	c.line("\tvar shown: %s:\n\t\tget:\n\t\t\treturn %[1]s.new(entity.shown)", row)
	c.line("\n\tfunc _init(of: DeemsterEntity) -> void:\n\t\tentity = of")
	reports := scope{}
	for _, f := range fields {
		if isReported(f.Field) {
			c.line("\n\tfunc %s(value: %s) -> Error:", reports.take("report_"+snake(f.Name)), f.declared)
			c.line("\t\treturn entity.report(&%s, %s)", quote(f.Name), f.encode("value"))
		}
	}
}

func (w *gdScript) input(input wire.Struct) {
	class, fields := w.class(input.Name, "Input", input.Fields)
	name, row, m := quote(input.Name), w.rows[input.Drives], &w.methods
	m.line("\n\n## Holds this input until another replaces it.")
	m.line("func %s(%s) -> Error:", w.members.take("input_"+snake(input.Name)), strings.Join(parameters(fields), ", "))
	m.line("\treturn self.input(&%s, %s)", name, dictionary(fields))
	m.line("\n\n## [param step] is called as [code]step(state: %s, input: %s, delta: float)[/code], and edits the state.", row, class)
	m.line("## It may take a [DeemsterTick] as a fourth argument.")
	m.line("func %s(step: Callable) -> void:", w.members.take("predict_"+snake(input.Name)))
	m.line("\tvar untyped: Callable = func(state: Dictionary, values: Dictionary, delta: float, tick: DeemsterTick) -> void:")
	m.line("\t\tvar row: %s = %[1]s.new(state)\n\t\tstep.callv([row, %s.new(values), delta, tick].slice(0, maxi(step.get_argument_count(), 3)))", row, class)
	m.line("\t\tstate.merge(row._encode(), true)\n\tpredict(&%s, untyped)", name)
}

func (w *gdScript) event(event wire.Struct) {
	class, _ := w.class(event.Name, "Event", event.Fields)
	signal := w.members.take("on_" + snake(event.Name))
	w.events[event.Name] = class
	// Only a relayed event has a sender, and Godot refuses a callback that leaves out an argument.
	from, sender := "", ""
	if event.Relay {
		from, sender = ", from: int", ", _from"
	}
	w.signals.line("signal %s(event: %s%s)", signal, class, from)
	w.dispatch.line("\t\t&%s:\n\t\t\t%s.emit(%s.new(_values)%s)", quote(event.Name), signal, class, sender)
}

func (w *gdScript) request(request wire.Struct) {
	fields := w.fields(request.Name, request.Fields)
	takes, ask := parameters(fields), fmt.Sprintf("await self.ask(&%s, %s)", quote(request.Name), dictionary(fields))
	if request.Relay {
		takes, ask = append(takes, "_to: int = 0"), strings.TrimSuffix(ask, ")")+", _to)"
	}
	answer := "DeemsterAnswer"
	if event := w.events[request.Answer]; event != "" {
		answer = w.classNames.take(pascal(request.Name) + "Answer")
		ask = answer + ".new(" + ask + ")"
		c := &w.classes
		c.line("\n\nclass %s:\n\tvar ok: bool\n\tvar code: String\n\t## Null unless it is ok.\n\tvar value: %s", answer, event)
		c.line("\n\tfunc _init(of: DeemsterAnswer) -> void:\n\t\tok = of.ok\n\t\tcode = of.code\n\t\tvalue = %s.new(of.value) if ok else null", event)
	}
	w.methods.line("\n\nfunc %s(%s) -> %s:\n\treturn %s", w.members.take("ask_"+snake(request.Name)), strings.Join(takes, ", "), answer, ask)
}

// class writes a class of values, and returns its name.
func (w *gdScript) class(stem, suffix string, of []wire.Field) (string, []gdField) {
	name := w.classNames.take(pascal(stem) + suffix)
	fields, c := w.fields(stem, of), &w.classes
	c.line("\n\nclass %s extends _Struct:", name)
	for _, f := range fields {
		if text := note(f.Field); text != "" {
			c.line("\t## %s", text)
		}
		if f.Type.Kind == "struct" && f.class != "" {
			c.line("\tvar %s: %s = %[2]s.new()", f.id, f.declared)
		} else {
			c.line("\tvar %s: %s", f.id, f.declared)
		}
	}
	c.line("\n\tfunc _init(_values: Dictionary = {}) -> void:\n\t\tif _values.is_empty():\n\t\t\treturn")
	for _, f := range fields {
		value := decode(&f.Type, f.class, "_values["+quote(f.Name)+"]", 0)
		if content(&f.Type) != nil {
			c.line("\t\t%s.assign(%s)", f.id, value)
		} else {
			c.line("\t\t%s = %s", f.id, value)
		}
	}
	c.line("\n\tfunc _encode() -> Dictionary:\n\t\treturn %s", dictionary(fields))
	return name, fields
}

type gdField struct {
	wire.Field
	id, declared string
	// class is for the struct that it is or holds, if that is none of Godot's.
	class string
}

// fields names some fields, and writes the classes that they need.
func (w *gdScript) fields(stem string, of []wire.Field) (fields []gdField) {
	ids := scopeWithout(takenByLanguage + " " + takenByObjects)
	for _, field := range of {
		f := gdField{Field: field, id: ids.take(snake(field.Name))}
		inner := &f.Type
		for content(inner) != nil {
			inner = content(inner)
		}
		if inner.Kind == "struct" && !slices.Contains(mathTypes, inner.As) {
			f.class, _ = w.class(pascal(stem)+pascal(f.Name), "Value", inner.Fields)
		}
		// Typed containers do not nest.
		f.declared = typeName(&f.Type, f.class)
		switch f.declared {
		case "Array":
			f.declared += "[" + typeName(content(&f.Type), f.class) + "]"
		case "Dictionary":
			f.declared += "[" + typeName(&f.Type.Item.Fields[0].Type, "Dictionary") + ", " + typeName(content(&f.Type), f.class) + "]"
		}
		fields = append(fields, f)
	}
	return fields
}

// content is the type of an array's items or a map's values, and nil for the rest.
func content(t *wire.Type) *wire.Type {
	switch t.Kind {
	case "array", "list":
		return t.Item
	case "map":
		return &t.Item.Fields[1].Type
	}
	return nil
}

func typeName(t *wire.Type, class string) string {
	switch {
	case t.Kind == "array" || t.Kind == "list":
		return "Array"
	case t.Kind == "map":
		return "Dictionary"
	case t.Kind != "struct":
		return scalars[t.Kind].gdScript
	case slices.Contains(mathTypes, t.As):
		return t.As
	}
	return class
}

// decode is the expression that turns the add-on's value into a field's, and shares no container with it.
func decode(t *wire.Type, class, value string, depth int) string {
	switch inner := content(t); {
	case inner != nil:
		item := fmt.Sprint("_item", depth)
		return fmt.Sprintf("_each(%s, func(%s: Variant) -> Variant: return %s)", value, item, decode(inner, class, item, depth+1))
	case t.Kind == "struct" && class != "":
		return class + ".new(" + value + ")"
	}
	return value
}

// encode is the expression that undoes decode.
func (f gdField) encode(value string) string {
	if f.class == "" && content(&f.Type) == nil {
		return value
	}
	return "_Struct._plain(" + value + ")"
}

func parameters(fields []gdField) (list []string) {
	for _, f := range fields {
		list = append(list, f.id+": "+f.declared)
	}
	return list
}

func dictionary(fields []gdField) string {
	var entries []string
	for _, f := range fields {
		entries = append(entries, "&"+quote(f.Name)+": "+f.encode(f.id))
	}
	return "{" + strings.Join(entries, ", ") + "}"
}
