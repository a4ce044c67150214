package typegen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/deemster/deemster/internal/protocol/native/wire"
)

const (
	csObject    = ours + "WorldObject"
	csObjects   = ours + "WorldObjects"
	csArguments = "global::System.Collections.Generic.Dictionary<string, " + ours + "Variant>"
)

// csWorld writes a gateway's types as thin structs around the library's objects, and extension methods that lead to them.
type csWorld struct {
	*cSharp
	methods source
	members scope
}

func (w *cSharp) gateway(types []wire.ObjectType) {
	class := w.names.take("GameWorld")
	world := &csWorld{cSharp: w, members: scopeWithout(class)}
	for _, t := range types {
		world.objectType(t)
	}
	for _, action := range distinctActions(types) {
		world.action(action)
	}
	var text source
	text.line("    /// <summary>Gives a room's objects the types of one game.</summary>")
	text.line("    public static partial class %s\n    {%s    }", class, &world.methods)
	w.types = slices.Insert(w.types, 0, text.String())
}

// A csProperty is a property, a control or an argument. Its value is a Variant, of a known type or of any.
type csProperty struct {
	wire.Field
	id, declared, variantType, read string
}

var csVariants = map[string]struct{ variantType, read string }{
	"bool": {"Bool", ".AsBool()"}, "long": {"Int", ".AsLong()"}, "double": {"Float", ".AsDouble()"}, "string": {"String", ".AsString()"},
	ours + "Vec2": {"Vector2", ".AsVec2()"}, ours + "Vec3": {"Vector3", ".AsVec3()"}, ours + "Quat": {"Quaternion", ".AsQuat()"},
}

func csProperties(fields []wire.Field, ids scope, name func(string) string) (properties []csProperty) {
	for _, f := range fields {
		p := csProperty{Field: f, id: ids.take(name(f.Name)), declared: ours + "Variant", variantType: "Nil"}
		if typed, known := csVariants[builtIn(&f.Type)]; known {
			p.declared, p.variantType, p.read = builtIn(&f.Type), typed.variantType, typed.read
		}
		properties = append(properties, p)
	}
	return properties
}

func (w *csWorld) objectType(t wire.ObjectType) {
	stem := csName(t.Name)
	id, values := w.names.take(stem+"Object"), w.names.take(stem+"Properties")
	object, as, m := w.prefix+id, w.members.take("As"+stem), &w.methods
	m.line("")
	m.summary("The object with the types of its properties, or null if it is of another type.")
	m.line("        public static %s? %s(this %s? of) =>", object, as, csObject)
	m.line("            of?.Type == %s ? new %s(of) : default(%[2]s?);\n", quote(t.Name), object)
	m.summary("The objects of this type. Going through them allocates nothing.")
	m.line("        public static %s.Typed<%s> %s(this %[1]s objects) =>", csObjects, object, w.members.take("All"+stem))
	m.line("            objects.OfType(%s, of => new %s(of));", quote(t.Name), object)
	if t.Body {
		m.line("")
		m.summary("This player's body, or null.")
		m.line("        public static %s? %s(this %s objects) => %s(objects.Mine);", object, w.members.take("My"+stem), csObjects, as)
	}
	properties := csProperties(t.Fields, scopeWithout(takenByStructs+" "+values), csName)
	w.objectStruct(t, id, w.prefix+values, properties)
	w.propertiesStruct(values, properties)
	if len(t.Input) > 0 {
		w.prediction(t)
	}
	for _, event := range t.Events {
		w.event(t, object, event)
	}
}

func (w *csWorld) objectStruct(t wire.ObjectType, id, values string, properties []csProperty) {
	var s source
	s.line("    /// <summary>An object with the types of its properties.</summary>\n    public readonly partial struct %s\n    {", id)
	s.line("        private static readonly (string, %sVariantType)[] expected =\n        {", ours)
	for _, p := range properties {
		s.line("            (%s, %sVariantType.%s),", quote(p.Name), ours, p.variantType)
	}
	s.line("        };\n\n        internal %s(%s of) => Object = of.Expect(expected);\n", id, csObject)
	s.summary("Its id, its place, and all else that any object has.")
	s.line("        public %s Object { get; }\n", csObject)
	s.summary("The newest values.")
	s.line("        public %s State => new %[1]s(Object.State);\n", values)
	s.summary("The values to draw.")
	s.line("        public %s Shown => new %[1]s(Object.Shown);", values)
	ids := scopeWithout(id)
	for _, p := range properties {
		if t.Body && isReported(p.Field) {
			s.line("\n        public void %s(%s value) => Object.Report(%s, value);", ids.take("Report"+p.id), p.declared, quote(p.Name))
		}
	}
	if len(t.Input) > 0 {
		hold(&s, t.Input)
	}
	s.line("    }")
	w.types = append(w.types, s.String())
}

func hold(s *source, input []wire.Field) {
	controls := csProperties(input, scopeWithout(takenByKeywords+" controls"), csParameter)
	var takes []string
	for _, control := range controls {
		zero := "default"
		if control.declared == "string" {
			zero = `""`
		}
		takes = append(takes, control.declared+" "+control.id+" = "+zero)
	}
	s.line("\n        [global::System.ThreadStatic]\n        private static %s? controls;\n", csArguments)
	s.summary("Holds the body's controls from now on. Call it in each frame, with the state of each key.")
	s.line("        public void Hold(%s)\n        {\n            controls ??= new %s();", strings.Join(takes, ", "), csArguments)
	for _, control := range controls {
		s.line("            controls[%s] = %s;", quote(control.Name), control.id)
	}
	s.line("            Object.Hold(controls);\n        }")
}

func (w *csWorld) propertiesStruct(id string, properties []csProperty) {
	var s source
	s.line("    /// <summary>An object's properties. One that is unset, or has not been in sight, reads as zero.</summary>")
	s.line("    public readonly partial struct %s\n    {\n        private readonly %sProperties values;\n", id, ours)
	s.line("        internal %s(%sProperties values) => this.values = values;", id, ours)
	getters(&s, "values", properties)
	w.types = append(w.types, s.String())
}

// prediction writes the method that takes a body's step, and the structs of that step's arguments.
func (w *csWorld) prediction(t wire.ObjectType) {
	stem := csName(t.Name)
	body, controls := w.names.take(stem+"Body"), w.names.take(stem+"Controls")
	var s source
	s.line("    /// <summary>The player's body in one step of its prediction.</summary>\n    public readonly partial struct %s\n    {", body)
	s.line("        internal %s(%sPredictedBody body) => Body = body;\n", body, ours)
	s.summary("Its properties by name, which include its rotation and its velocity, and whether the step is a replay.")
	s.line("        public %sPredictedBody Body { get; }", ours)
	for _, p := range csProperties(t.Fields, scopeWithout(takenByStructs+" Body "+body), csName) {
		setter := fmt.Sprintf(" set => Body[%s] = value;", quote(p.Name))
		if isReported(p.Field) {
			setter = ""
		}
		s.line("\n        public %s %s { get => Body[%s]%s;%s }", p.declared, p.id, quote(p.Name), p.read, setter)
	}
	s.line("    }\n\n    /// <summary>The controls of one input.</summary>")
	s.line("    public readonly partial struct %s\n    {\n        private readonly %sVariant values;\n", controls, ours)
	s.line("        internal %s(%sVariant values) => this.values = values;", controls, ours)
	getters(&s, "values", csProperties(t.Input, scopeWithout(takenByStructs+" "+controls), csName))
	w.types = append(w.types, s.String())

	m := &w.methods
	m.line("")
	m.summary("Runs the player's body ahead with its controls. The step also gets the seconds of a tick, and has to compute what the worker's does. Null stops that.")
	m.line("        public static void %s(this %s objects, global::System.Action<%s, %s, double>? step) =>",
		w.members.take("Predict"+stem), csObjects, w.prefix+body, w.prefix+controls)
	m.line("            objects.Predict(step == null ? default(%sBodyStep) : (body, controls, delta) => step(new %s(body), new %s(controls), delta));",
		ours, w.prefix+body, w.prefix+controls)
}

// getters ends a struct with a member for each property.
func getters(s *source, from string, properties []csProperty) {
	for _, p := range properties {
		s.line("")
		s.summary(propertyNote(p.Field))
		s.line("        public %s %s => %s[%s]%s;", p.declared, p.id, from, quote(p.Name), p.read)
	}
	s.line("    }")
}

func (w *csWorld) event(t wire.ObjectType, object string, event wire.ObjectMessage) {
	stem := csName(t.Name) + csName(event.Name)
	id := w.names.take(stem + "Event")
	var s source
	s.line("    /// <summary>An event of an object.</summary>\n    public readonly partial struct %s\n    {", id)
	s.line("        internal %s(%s of, %sVariant args) => (Object, Args) = (of, args);\n", id, object, ours)
	s.summary("The object that has sent it.")
	s.line("        public %s Object { get; }\n", object)
	s.summary("All of its arguments, as a dictionary.")
	s.line("        public %sVariant Args { get; }", ours)
	getters(&s, "Args", csProperties(event.Fields, scopeWithout(takenByStructs+" Object Args "+id), csName))
	w.types = append(w.types, s.String())

	m := &w.methods
	m.line("")
	m.summary("Calls back for each such event, until the result is disposed of.")
	m.line("        public static global::System.IDisposable %s(this %s objects, global::System.Action<%s> callback) =>",
		w.members.take("On"+stem), csObjects, w.prefix+id)
	m.line("            objects.On(%s, %s, (of, args) => callback(new %s(new %s(of), args)));", quote(t.Name), quote(event.Name), w.prefix+id, object)
}

func (w *csWorld) action(action declaredAction) {
	takes, values := []string{"this " + csObjects + " objects"}, ""
	for _, p := range csProperties(action.Fields, scopeWithout(takenByKeywords+" objects on args"), csParameter) {
		takes = append(takes, p.declared+" "+p.id)
		values += fmt.Sprintf(" [%s] = %s,", quote(p.Name), p.id)
	}
	if action.ofBody {
		takes = append(takes, csObject+"? on = null")
	} else {
		takes = append(takes, csObject+" on")
	}
	args := "null"
	if action.AnyFields {
		takes, args = append(takes, csArguments+"? args = null"), "args"
	} else if values != "" {
		args = "new " + csArguments + " {" + strings.TrimSuffix(values, ",") + " }"
	}
	m := &w.methods
	m.line("")
	m.summary("Sends an action. It settles once that is refused, or has run and is saved.")
	m.line("        public static global::System.Threading.Tasks.Task<%sReply> %s(%s) =>", ours, w.members.take("Act"+csName(action.Name)), strings.Join(takes, ", "))
	m.line("            objects.Act(%s, %s, on);", quote(action.Name), args)
}
