package typegen

import (
	"fmt"
	"strings"

	"github.com/deemster/deemster/internal/protocol/native/wire"
)

// world is the script for a gateway.
func (w *gdScript) world(types []wire.ObjectType, class, expected string) []byte {
	for _, t := range types {
		w.objectType(t)
	}
	for _, action := range distinctActions(types) {
		w.action(action.ObjectMessage, action.ofBody)
	}
	var out source
	out.line("# %s\nclass_name %s\nextends DeemsterWorld\n## A [DeemsterWorld] with the types of one game.\n", Mark, class)
	out.line(ignoreShadows)
	out.line("\n%s", &w.signals)
	out.line("# Unlike _init, this still runs when a script that extends the world has its own.")
	out.line("@warning_ignore(\"unused_private_class_variable\")\nvar _connected: int = spawned.connect(_hear_events)")
	out.line("%s", expected)
	out.line("%s\n\nfunc _hear_events(_node: Node) -> void:", &w.methods)
	out.line("\tDeemsterObject.of(_node).event.connect(_on_event.bind(DeemsterObject.of(_node)))")
	out.line("\n\nfunc _on_event(_event: String, _args: Dictionary, _object: DeemsterObject) -> void:")
	out.line("\tmatch [_object.type, _event]:\n%s\t\t_:\n\t\t\tpass # no file declared it", &w.dispatch)
	return []byte(out.String() + w.classes.String())
}

func (w *gdScript) objectType(t wire.ObjectType) {
	class, name, m := w.classNames.take(pascal(t.Name)+"Object"), quote(t.Name), &w.methods
	as := w.members.take("as_" + snake(t.Name))
	m.line("\n\n## Returns null for any node but the root of an object of this type.\nfunc %s(node: Node) -> %s:", as, class)
	m.line("\tvar object: DeemsterObject = DeemsterObject.of(node)")
	m.line("\treturn %s.new(object) if object != null and object.type == %s else null", class, name)
	m.line("\n\nfunc %s() -> Array[%s]:", w.members.take("all_"+snake(t.Name)), class)
	m.line("\tvar found: Array[%s] = []\n\tfound.assign(all(%s).map(%s))\n\treturn found", class, name, as)
	if t.Body {
		m.line("\n\n## This player's body, or null.\nfunc %s() -> %s:\n\treturn %s(me)", w.members.take("my_"+snake(t.Name)), class, as)
	}
	w.objectClass(t, class)
	for _, event := range t.Events {
		w.objectEvent(t, class, event)
	}
}

func (w *gdScript) objectClass(t wire.ObjectType, class string) {
	c, ids := &w.classes, scopeWithout(takenByLanguage+" "+takenByObjects+" object")
	c.line("\n\n## An object with the types of its properties. One that is unset, or has not been in sight, reads as zero.")
	c.line("class %s:\n\tvar object: DeemsterObject", class)
	for _, f := range t.Fields {
		declared, value := typeName(&f.Type, ""), "object.state.get(&"+quote(f.Name)+")"
		if declared != "Variant" {
			value = fmt.Sprintf("%s if %[1]s is %s else %[2]s()", value, declared)
		}
		if text := propertyNote(f); text != "" {
			c.line("\t## %s", text)
		}
		c.line("\tvar %s: %s:\n\t\tget:\n\t\t\treturn %s", ids.take(snake(f.Name)), declared, value)
	}
	c.line("\n\tfunc _init(_of: DeemsterObject) -> void:\n\t\tobject = _of")
	for _, f := range t.Fields {
		if t.Body && isReported(f) {
			c.line("\n\tfunc %s(_value: %s) -> Error:", ids.take("report_"+snake(f.Name)), typeName(&f.Type, ""))
			c.line("\t\treturn object.report(&%s, _value)", quote(f.Name))
		}
	}
}

func (w *gdScript) objectEvent(t wire.ObjectType, class string, event wire.ObjectMessage) {
	signal := w.members.take("on_" + snake(t.Name) + "_" + snake(event.Name))
	fields := arguments(event, "object args")
	takes, gives := append([]string{"object: " + class}, parameters(fields)...), []string{class + ".new(_object)"}
	for _, f := range fields {
		gives = append(gives, "_args.get("+quote(f.Name)+")")
	}
	if event.AnyFields {
		takes, gives = append(takes, "args: Dictionary"), append(gives, "_args")
	}
	w.signals.line("signal %s(%s)", signal, strings.Join(takes, ", "))
	w.dispatch.line("\t\t[%s, %s]:\n\t\t\t%s.emit(%s)", quote(t.Name), quote(event.Name), signal, strings.Join(gives, ", "))
}

func (w *gdScript) action(action wire.ObjectMessage, ofBody bool) {
	fields := arguments(action, "on args")
	takes := append(parameters(fields), "on: Node")
	if ofBody {
		takes[len(fields)] += " = null"
	}
	values := dictionary(fields)
	if action.AnyFields {
		takes, values = append(takes, "args: Dictionary = {}"), "args.duplicate()"
	}
	m := &w.methods
	m.line("\n\nfunc %s(%s) -> DeemsterAnswer:", w.members.take("act_"+snake(action.Name)), strings.Join(takes, ", "))
	m.line("\tvar _action: Dictionary = %s\n\t_action.action = %s", values, quote(action.Name))
	m.line("\tif on != null:\n\t\t_action.on = on\n\treturn await self.act(_action)")
}

// arguments names those of an action or an event, and keeps clear of some names.
func arguments(m wire.ObjectMessage, taken string) (fields []gdField) {
	ids := scopeWithout(takenByLanguage + " " + taken)
	for _, f := range m.Fields {
		fields = append(fields, gdField{Field: f, id: ids.take(snake(f.Name)), declared: typeName(&f.Type, "")})
	}
	return fields
}
