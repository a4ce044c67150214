package adapter

import (
	"bytes"
	"log/slog"

	"github.com/deemster/deemster/internal/godot/binding"
	"github.com/deemster/deemster/internal/godot/variant"
	"github.com/deemster/deemster/internal/mem"
	"github.com/deemster/deemster/internal/world"
)

// A source is what values are read from: a message alone, or a node's row and perhaps one item of it.
type source struct {
	node      *node
	row, item mem.Ptr
	index     int
}

func (n *node) current() source { return source{node: n, row: n.entity.Row} }

// appendValue appends a compact value. What Godot has no type for is logged and sent as null, which leaves the
// values after it readable.
func (a *Adapter) appendValue(buf []byte, value *binding.Value, from source) []byte {
	var at mem.Ptr
	switch value.Source {
	case binding.FromField:
		at = from.row.Add(value.Offset)
	case binding.FromItem:
		at = from.item.Add(value.Offset)
	case binding.FromIndex:
		a.index = from.index
		at = mem.Of(&a.index)
	case binding.FromOwner:
		if at = mem.Of(&from.node.entity.Owner); from.node.owner != nil {
			at = mem.Of(&from.node.owner.peer) // the entity may have a new one by now
		}
	case binding.FromSelf:
		at = mem.Of(&from.node.entity.Handle)
	case binding.FromDerive:
		at = a.derive(value, from)
	}
	out, err := value.Codec.Append(buf, (*names)(a), at)
	if err != nil {
		a.log.Log(slog.LevelError, value, "a value is sent as null", "error", err)
		out, _ = variant.Append(buf, nil)
	}
	return out
}

func (a *Adapter) derive(value *binding.Value, from source) mem.Ptr {
	var derived any
	a.room.Peek("Derive", func(*world.Tx) { derived = value.Derive(from.row, a.room.Now(), from.node.ownerID()) })
	return mem.Of(&derived)
}

func (a *Adapter) appendValues(buf []byte, values []binding.Value, from source) []byte {
	for i := range values {
		buf = a.appendValue(buf, &values[i], from)
	}
	return buf
}

// alike reports whether a value is the same on the wire in a node's row and in another. Rows can differ where
// the wire does not, which has vectors in single precision.
func (a *Adapter) alike(value *binding.Value, n *node, row mem.Ptr) bool {
	a.other = a.appendValue(a.other[:0], value, n.current())
	size := len(a.other)
	a.other = a.appendValue(a.other, value, source{node: n, row: row})
	return bytes.Equal(a.other[:size], a.other[size:])
}

// appendSpawnData appends the argument of a spawn function.
func (a *Adapter) appendSpawnData(buf []byte, n *node) []byte {
	form := n.form
	if len(form.SpawnData) == 1 && form.Keys == nil {
		return a.appendValue(buf, &form.SpawnData[0], n.current())
	}
	var list variant.Array
	var keyed variant.Dictionary
	r := variant.NewReader(a.appendValues(nil, form.SpawnData, n.current()), variant.EngineDepth)
	for i := range form.SpawnData {
		value, _ := r.Value()
		if list.Items = append(list.Items, value); form.Keys != nil {
			keyed.Entries = append(keyed.Entries, variant.Entry{Key: form.Keys[i], Value: value})
		}
	}
	var data any
	if form.Keys != nil {
		data = keyed
	} else if list.Items != nil {
		data = list
	}
	buf, _ = variant.Append(buf, data)
	return buf
}
