package defs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/deemster/deemster/geom"
	"github.com/deemster/deemster/internal/protocol/godot/variant"
)

// A body's owner gets these two for prediction, whether or not a channel lists them.
const (
	Rotation = "rotation"
	Velocity = "velocity"
)

// maxPredicted bounds the properties that the owner of a body with an input gets. They are the fields of one table.
const maxPredicted = 60

// maxControl bounds a control's numbers unless its file does. A larger one, once squared, could overflow an engine's 32-bit
// floats, and one player would then have a worker's ticks refused for a NaN.
const maxControl = 1e9

// Control is one value of an input.
type Control struct {
	Name string
	Field
	// Press says that it is a bool which is true in one input for each time that a key goes down.
	Press bool
	// Rewind, for a bool, is how far around the body the worker is told what the player saw while it is true. Zero is not at all.
	Rewind float64
}

// Input is what a player's controls say in one tick, by rising name.
type Input []Control

var zeros = map[Kind]any{
	Bool: false, Int: int64(0), Float: 0.0, String: "", Vector2: geom.Vec2{}, Vector3: geom.Vec3{}, Quaternion: geom.Quat{W: 1},
}

// Zero is the value of a control that an input leaves out.
func (c *Control) Zero() any { return zeros[c.Kind] }

// Accept checks an input as a client sent it, and returns it with an entry for each control, in their order.
func (in Input) Accept(sent variant.Dictionary) (variant.Dictionary, error) {
	whole := variant.Dictionary{Entries: make([]variant.Entry, len(in))}
	for i := range in {
		whole.Entries[i] = variant.Entry{Key: in[i].Name, Value: in[i].Zero()}
	}
	for _, entry := range sent.Entries {
		name, _ := text(entry.Key)
		i := slices.IndexFunc(in, func(c Control) bool { return c.Name == name })
		if i < 0 {
			return variant.Dictionary{}, fmt.Errorf("%.*q: %w: it is not declared", maxName, name, ErrType)
		}
		value, err := in[i].Accept(entry.Value)
		if err != nil {
			return variant.Dictionary{}, fmt.Errorf("%q: %w", name, err)
		}
		if value != nil {
			whole.Entries[i].Value = value
		}
	}
	return whole, nil
}

// Predicted lists the properties that the owner of a body with an input gets exactly, and in every tick.
func (t *Type) Predicted() []string {
	names := []string{Position, ParentID, Rotation, Velocity}
	for _, c := range t.Channels {
		names = append(names, c.Properties...)
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		field := t.Fields[name]
		return field.See == Nobody || field.Write == Owner
	})
	slices.Sort(names)
	return slices.Compact(names)
}

// input reads a type's input, after its fields.
func (f *file) input(t *Type, list *node) {
	if list == nil {
		return
	}
	t.Input = Input{}
	for _, n := range f.members(list, maxArgs) {
		f.name(n.keyAt, "a control", n.key)
		t.Input = append(t.Input, f.control(n))
	}
	slices.SortFunc(t.Input, func(a, b Control) int { return strings.Compare(a.Name, b.Name) })
	if t.Fields[Rotation] == nil {
		t.Fields[Rotation] = defaultField(Rotation)
	}
	if t.Fields[Velocity] == nil {
		t.Fields[Velocity] = defaultField(Velocity)
		t.Fields[Velocity].Save = false
	}
	if n := len(t.Predicted()); n > maxPredicted {
		f.fail(list.keyAt, "a type with an input may send %d properties, and this one sends %d: move some to an object under it", maxPredicted, n)
	}
}

func (f *file) control(n *node) Control {
	keys := f.record(n, 0, "type", "min", "max", "maxlen", "press", "rewind")
	c := Control{Name: n.key, Field: untyped, Press: f.boolean(keys["press"], false), Rewind: f.between(keys["rewind"], 0, minStep, maxDistance)}
	c.Min, c.Max = -maxControl, maxControl
	if c.Press {
		c.Kind = Bool
	}
	switch {
	case !f.typeAndBounds(&c.Field, keys):
	case c.Kind == Any:
		f.fail(n.keyAt, `the control %q needs a "type" other than any, or "press": true`, n.key)
	case (c.Press || c.Rewind > 0) && c.Kind != Bool:
		f.fail(n.keyAt, `"press" and "rewind" fit a bool, and %q is a %s`, n.key, c.Kind)
	case c.Kind == Bool || c.Kind == String:
		c.Min, c.Max = untyped.Min, untyped.Max
	case c.checkNumbers(c.Zero()) != nil:
		f.fail(n.keyAt, "the bounds of %q have to allow zero, which it is while its player sends nothing", n.key)
	}
	return c
}
