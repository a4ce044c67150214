package wire

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/deemster/deemster/geom"
	"github.com/deemster/deemster/internal/protocol/godot/variant"
)

// captured is a message between a server and a client that were both Godot 4.6.3.
type captured struct {
	Direction, Hex, Meaning string
	message                 []byte
}

func captures(t testing.TB) (all []captured) {
	for _, name := range []string{"enet-game", "ws-game", "enet-auth", "ws-auth"} {
		data, err := os.ReadFile("testdata/" + name + ".jsonl")
		if err != nil {
			t.Fatal(err)
		}
		for _, line := range bytes.Split(bytes.TrimSpace(data), []byte("\n"))[1:] {
			var c captured
			if err := json.Unmarshal(line, &c); err != nil {
				t.Fatal(err)
			}
			c.message = unhex(t, c.Hex)
			all = append(all, c)
		}
	}
	return all
}

func unhex(t testing.TB, text string) []byte {
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// rewrite parses a message of any kind and appends it again.
func rewrite(buf, message []byte) ([]byte, error) {
	kind, err := KindOf(message)
	if err != nil {
		return nil, err
	}
	switch kind {
	case KindRPC:
		call, err := ParseRPC(message)
		return AppendRPC(buf, call), err
	case KindSimplifyPath:
		p, err := ParseSimplifyPath(message)
		return AppendSimplifyPath(buf, p.ID, string(p.Checksum), string(p.Path)), err
	case KindConfirmPath:
		id, matched, err := ParseConfirmPath(message)
		return AppendConfirmPath(buf, id, matched), err
	case KindRaw:
		data, err := ParseRaw(message)
		return AppendRaw(buf, data), err
	case KindSpawn:
		spawn, err := ParseSpawn(message, make([]uint32, 4))
		return AppendSpawn(buf, spawn), err
	case KindDespawn:
		id, err := ParseDespawn(message)
		return AppendDespawn(buf, id), err
	case KindSync:
		time, entries, err := ParseSync(message)
		buf = AppendSyncHeader(buf, time)
		for e := range entries.All() {
			buf = AppendSyncEntry(buf, e.ID, e.Values)
		}
		return buf, err
	case KindDelta:
		entries, err := ParseDelta(message)
		buf = AppendDeltaHeader(buf)
		for e := range entries.All() {
			buf = AppendDeltaEntry(buf, e.ID, e.Mask, e.Values)
		}
		return buf, err
	case KindAuth:
		data, err := ParseAuth(message)
		return AppendAuth(buf, data), err
	case KindAddPeer:
		peer, err := ParsePeer(message)
		return AppendAddPeer(buf, peer), err
	case KindDelPeer:
		peer, err := ParsePeer(message)
		return AppendDelPeer(buf, peer), err
	}
	peer, command, err := ParseRelay(message)
	if err != nil {
		return nil, err
	}
	return rewrite(AppendRelay(buf, peer), command)
}

func TestCapturesRoundTripWithoutAllocating(t *testing.T) {
	seen, buf := map[Kind]bool{}, make([]byte, 0, 256)
	for _, c := range captures(t) {
		kind, _ := KindOf(c.message)
		if seen[kind] = true; kind == KindRelay {
			kind, _ = KindOf(c.message[RelaySize:])
			seen[kind] = true
		}
		allocs := testing.AllocsPerRun(10, func() {
			if got, err := rewrite(buf, c.message); err != nil || !bytes.Equal(got, c.message) {
				t.Fatalf("%s: %x, %v", c.Meaning, got, err)
			}
			for n := range c.message {
				_, _ = rewrite(buf, c.message[:n])
			}
		})
		// Rewriting a path of over 32 bytes turns it into a string on the heap.
		if allocs != 0 && kind != KindSimplifyPath {
			t.Errorf("%s: %v allocations", c.Meaning, allocs)
		}
	}
	if len(seen) != len(kindNames) {
		t.Errorf("the captures cover only %v", seen)
	}
}

func TestCapturesMeanWhatTheEngineSaid(t *testing.T) {
	for _, c := range captures(t) {
		if got := describe(c.message, c.Direction); got != c.Meaning {
			t.Errorf("got  %s\nwant %s", got, c.Meaning)
		}
	}
}

// describe words a message as the captures do. A parser's error shows as a wrong description.
func describe(message []byte, direction string) string {
	kind, _ := KindOf(message)
	text := kind.String()
	switch kind {
	case KindRPC:
		call, _ := ParseRPC(message)
		node, args := fmt.Sprint("path id ", call.PathID), "no args"
		if call.Path != nil {
			node = "inline path " + string(call.Path)
		}
		if call.Raw {
			args = fmt.Sprint(len(call.Args), " raw bytes")
		} else if call.Count > 0 {
			args = "args " + values(call.Args)
		}
		return fmt.Sprintf("RPC %s, method %d, %s", node, call.Method, args)
	case KindSimplifyPath:
		p, _ := ParseSimplifyPath(message)
		return fmt.Sprintf("%s id %d = %s, checksum %s", text, p.ID, p.Path, p.Checksum)
	case KindConfirmPath:
		id, matched, _ := ParseConfirmPath(message)
		return fmt.Sprintf("%s id %d, checksum ok %d", text, id, map[bool]int{true: 1}[matched])
	case KindRaw:
		data, _ := ParseRaw(message)
		return fmt.Sprintf("RAW %d bytes", len(data))
	case KindSpawn:
		s, _ := ParseSpawn(message, nil)
		text += fmt.Sprintf(" scene %d, spawner path id %d, net id %d, sync ids %s, name %s",
			s.Scene, s.Spawner, s.NetID, strings.ReplaceAll(fmt.Sprint(s.SyncIDs), " ", ", "), s.Name)
		if s.Data != nil {
			text += ", data " + values(s.Data)
		}
		return text + ", state " + values(s.State)
	case KindDespawn:
		id, _ := ParseDespawn(message)
		return fmt.Sprint("DESPAWN net id ", id)
	case KindSync:
		time, entries, _ := ParseSync(message)
		return fmt.Sprint("SYNC time ", time, describeEntries(entries))
	case KindDelta:
		entries, _ := ParseDelta(message)
		return text + describeEntries(entries)
	case KindAuth:
		if data, _ := ParseAuth(message); len(data) > 0 {
			return fmt.Sprintf("AUTH data %d bytes", len(data))
		}
		return "AUTH done"
	case KindRelay:
		peer, command, _ := ParseRelay(message)
		way := map[string]string{"c2s": "to", "s2c": "from"}[direction]
		return fmt.Sprintf("RELAY %s %d: %s", way, peer, describe(command, direction))
	}
	peer, _ := ParsePeer(message)
	return fmt.Sprint(text, " ", peer)
}

func describeEntries(entries Entries) (text string) {
	for e := range entries.All() {
		text += fmt.Sprintf("; %s id %d ", map[uint32]string{0: "sync", ByPath: "path"}[e.ID&ByPath], e.ID&^ByPath)
		if e.Mask != 0 {
			text += fmt.Sprintf("mask %#b ", e.Mask)
		}
		text += values(e.Values)
	}
	return text
}

func values(compact []byte) string {
	var list variant.Array
	for r := variant.NewReader(compact, 4); r.Len() > 0; {
		v, err := r.Value()
		if err != nil {
			return err.Error()
		}
		list.Items = append(list.Items, v)
	}
	return literal(list)
}

func literal(v any) string {
	switch v := v.(type) {
	case string:
		return strconv.Quote(v)
	case float64:
		return fmt.Sprintf("%.1f", v)
	case geom.Vec2:
		return fmt.Sprintf("Vector2(%v, %v)", v.X, v.Y)
	case variant.Dictionary:
		return "{" + literal(v.Entries[0].Key) + ": " + literal(v.Entries[0].Value) + "}"
	case variant.Array:
		var items []string
		for _, item := range v.Items {
			items = append(items, literal(item))
		}
		if v.Element != variant.TypeNil {
			return fmt.Sprintf("Array[%v]([%s])", v.Element, strings.Join(items, ", "))
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	return fmt.Sprint(v)
}
