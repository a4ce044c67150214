package wire

import (
	"math"
	"reflect"
	"regexp"
	"slices"

	"github.com/deemster/deemster/internal/core/schema"
	"github.com/deemster/deemster/internal/core/world"
	"github.com/deemster/deemster/internal/protocol/godot/variant"
)

// Schema is a game as clients know it. An index in a list is a kind.
type Schema struct {
	Tables   []Struct `json:"tables,omitempty"`
	Requests []Struct `json:"requests,omitempty"`
	Events   []Struct `json:"events,omitempty"`
	// Objects is a gateway's alone.
	Objects []ObjectType `json:"objects,omitempty"`
}

// Struct is a table's row, a request or an event.
type Struct struct {
	Name       string `json:"name"`
	Drives     string `json:"drives,omitempty"`
	Relay      bool   `json:"relay,omitempty"`
	Unreliable bool   `json:"unreliable,omitempty"`
	// Answer is set on a query, to the name of the event that answers it.
	Answer string `json:"answer,omitempty"`
	// Object is set on a table whose rows are facets of a gateway's objects, to the objects' type.
	Object string  `json:"object,omitempty"`
	Fields []Field `json:"fields"`
	// Ours is how this process's struct is encoded, if that differs.
	Ours *Type `json:"-"`
}

// IDField is the first field of a facet, a string that names its object.
const IDField = "$id"

// Field is a field that some client may see.
type Field struct {
	Name   string   `json:"name"`
	Type   Type     `json:"type"`
	See    string   `json:"see,omitempty"`
	Write  string   `json:"write,omitempty"`
	Step   float64  `json:"step,omitempty"`
	Smooth bool     `json:"smooth,omitempty"`
	Angle  bool     `json:"angle,omitempty"`
	Press  bool     `json:"press,omitempty"`
	Min    *float64 `json:"min,omitempty"`
	Max    *float64 `json:"max,omitempty"`
	MaxLen int      `json:"maxlen,omitempty"`
	// Go is the field in this process's struct, or nil if that has none.
	Go *schema.Field `json:"-"`
	// Ours is how that field is encoded, if that differs.
	Ours *Type `json:"-"`
}

// Type is how a value is encoded.
type Type struct {
	Kind   string `json:"kind"`
	As     string `json:"as,omitempty"`
	Table  string `json:"table,omitempty"`
	Length int    `json:"length,omitempty"`
	// Wide marks an integer that the game has declared with 64 bits, as it would an id from elsewhere.
	Wide   bool    `json:"wide,omitempty"`
	Fields []Field `json:"fields,omitempty"`
	Item   *Type   `json:"item,omitempty"`
	// Name is a struct's name in Go, and Time marks a duration that is a time.Time. Only [DescribeSource] gives them, so no WELCOME has them.
	Name string `json:"name,omitempty"`
	Time bool   `json:"time,omitempty"`
}

var (
	kindNames = map[schema.Kind]string{
		schema.Bool: "bool", schema.Int: "int", schema.Uint: "uint", schema.Float: "float64", schema.String: "string",
		schema.Duration: "duration", schema.Struct: "struct", schema.Array: "array", schema.List: "list", schema.Map: "map",
		schema.Ref: "ref", schema.Peer: "peer", schema.Cooldown: "cooldown", schema.Untyped: "variant", schema.Any: "variant",
		schema.Time: "duration", // since 1970
	}
	seeNames   = map[schema.Audience]string{schema.Team: "team", schema.Owner: "owner"}
	writeNames = map[schema.Writer]string{schema.OwnerWrites: "owner", schema.HolderWrites: "holder", schema.Predicted: "predict"}
)

// Describe returns a game's schema, whose kinds are the game's indexes.
func Describe(game *world.Game) (s Schema) {
	for _, table := range game.Tables {
		described := DescribeStruct(table.Row)
		described.Object = table.Object
		if table.Object != "" {
			markRotation(described.Fields)
		}
		s.Tables = append(s.Tables, described)
	}
	for _, request := range game.Requests {
		described := DescribeStruct(request.Type)
		described.Relay, described.Unreliable = request.Relay != nil, request.Unreliable
		if request.Drives != nil {
			described.Drives = request.Drives.Row.Name()
		}
		if request.Answer != nil {
			described.Answer = request.Answer.Type.Name()
		}
		s.Requests = append(s.Requests, described)
	}
	for _, event := range game.Events {
		s.Events = append(s.Events, DescribeStruct(event.Type))
	}
	return s
}

// DescribeSource is [Describe] with what else generated code can use of the game's Go types.
func DescribeSource(game *world.Game) Schema {
	s := Describe(game)
	for _, declared := range slices.Concat(s.Tables, s.Requests, s.Events) {
		for i, f := range declared.Fields {
			declared.Fields[i].Type.addSource(f.Go.Type)
		}
	}
	return s
}

// qualifier matches the package that Go names before a type argument, as in Standing[main.Entry].
var qualifier = regexp.MustCompile(`[^\[\],* ]*\.`)

func (t *Type) addSource(source *schema.Type) {
	t.Time = source.Kind == schema.Time
	if source.Kind == schema.Struct {
		t.Name = qualifier.ReplaceAllString(source.Name(), "")
	}
	for i, f := range t.Fields {
		t.Fields[i].Type.addSource(f.Go.Type)
	}
	if t.Item != nil {
		t.Item.addSource(source.Elem)
	}
}

// markRotation has clients turn a facet's rotation, if that has a type: a quaternion, or Euler angles.
func markRotation(fields []Field) {
	for i := range fields {
		if f := &fields[i]; f.Name == "rotation" && f.Go.Type.Parts() != nil {
			f.Smooth, f.Angle = true, f.Type.As != "Quaternion"
		}
	}
}

// DescribeStruct describes a declared type.
func DescribeStruct(t *schema.Type) Struct { return Struct{Name: t.Name(), Fields: describeFields(t)} }

func describeFields(t *schema.Type) []Field {
	fields := []Field{}
	for i := range t.Fields {
		f := &t.Fields[i]
		if f.See == schema.Nobody {
			continue
		}
		field := Field{
			Name: f.SnakeName(), Type: describeType(f.Type), See: seeNames[f.See], Write: writeNames[f.Write],
			Step: f.Step, Smooth: f.Smooth(), Angle: f.Angle, Press: f.Press, Go: f,
		}
		if f.Bounds.Min != -math.MaxFloat64 {
			field.Min = &f.Bounds.Min
		}
		if f.Bounds.Max != math.MaxFloat64 {
			field.Max = &f.Bounds.Max
		}
		if f.Bounds.MaxLen != math.MaxInt {
			field.MaxLen = f.Bounds.MaxLen
		}
		fields = append(fields, field)
	}
	return fields
}

func describeType(t *schema.Type) Type {
	out := Type{Kind: kindNames[t.Kind], Length: t.Len}
	switch {
	case t.Kind == schema.Float && t.Size == 4:
		out.Kind = "float32"
	case t.Kind == schema.Int || t.Kind == schema.Uint:
		out.Wide = t.Go.Kind() == reflect.Int64 || t.Go.Kind() == reflect.Uint64
	case t.Kind == schema.Struct:
		out.Fields = describeFields(t)
		if as, ok := variant.TypeOf(t.Go); ok && as.Reals()+as.Ints() > 0 {
			out.As = as.String()
		}
	case t.Elem != nil:
		item := describeType(t.Elem)
		out.Item = &item
	case t.Target != nil:
		out.Table = t.Target.Name()
	}
	return out
}

// Parts is the number of floats in a type that is made of nothing else.
func (t *Type) Parts() (n int) {
	if t.Kind != "struct" {
		return 1
	}
	for i := range t.Fields {
		n += t.Fields[i].Type.Parts()
	}
	return n
}
