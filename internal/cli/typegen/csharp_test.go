package typegen_test

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deemster/deemster"
	"github.com/deemster/deemster/internal/cli/typegen"
	"github.com/deemster/deemster/internal/gateway"
	"github.com/deemster/deemster/internal/protocol/native/wire"
	"github.com/deemster/deemster/internal/testkit/dotnettest"
	"github.com/deemster/deemster/internal/testkit/gatewaytest"
	"github.com/deemster/deemster/internal/testkit/roomtest"
	"github.com/deemster/deemster/internal/testkit/servetest"
)

// hostileToCSharp are keywords, members, the generator's own words, and names that the compiler cannot take.
var hostileToCSharp = append(strings.Fields(`class Class event int string global value map Map Name Equals to_string GetType Finalize System Action
	Task Variant Mapper GameWorld object Args State Shown Body objects args controls values expected of RoomRow <b>& 𐐀 ß`), strings.Repeat("long", 400))

// lookalikes has a table and a request of one name with other fields, and structs that only claim to be Godot's.
func lookalikes() wire.Schema {
	odd := func(as string, fields ...wire.Field) []wire.Field {
		return []wire.Field{{Name: "same", Type: wire.Type{Kind: "struct", As: as, Fields: fields}}}
	}
	text := wire.Field{Name: "x", Type: wire.Type{Kind: "string"}}
	return wire.Schema{
		Tables:   []wire.Struct{{Name: "Same", Fields: odd("Vector2", text)}, {Name: "Tint", Fields: odd("Color")}},
		Requests: []wire.Struct{{Name: "Same", Fields: odd("Color", text)}},
		Events:   []wire.Struct{{Name: "Same", Fields: odd("</summary>")}},
	}
}

func TestCSharpCompilesWithoutAWarningAndPlays(t *testing.T) {
	t.Parallel()
	names := slices.Concat(hostile, hostileToCSharp)
	hostileYard := namedObjects(names...)
	hostileYard.Objects[0].Input = hostileYard.Objects[0].Fields
	hostileGame := named(names...)
	for i, name := range names {
		hostileGame.Events[0].Fields[i].Type = wire.Type{Kind: "struct", Name: name, Fields: []wire.Field{{Name: name, Type: wire.Type{Kind: "int"}}}}
	}
	play, err := os.ReadFile("testdata/Play.cs")
	must(t, err)
	files := map[string][]byte{"Play.cs": play}
	for namespace, schema := range map[string]wire.Schema{
		"Awkward": describe(t, awkwardGame()), "Hostile.Game": named(names...), "Hostile.Nested": hostileGame, "Lookalikes": lookalikes(), "Empty": {}, "Large": largeGame(),
		"Served": wire.Describe(roomtest.Core(awkwardGame())),
		"Yard":   describeYard(t), "Hostile.Yard": hostileYard, "EmptyYard": {Objects: []wire.ObjectType{{Name: "rock"}}}, "LargeYard": largeYard(),
		"OldYard": {Objects: []wire.ObjectType{{Name: "crate", Fields: []wire.Field{{Name: "open", Type: wire.Type{Kind: "int"}}}}}},
	} {
		files[namespace+".cs"], err = typegen.CSharp(schema, namespace)
		must(t, err)
	}
	const gold = "/// <summary>At least 0. At most 1000. Only its owner sees it.</summary>\n        public long Gold"
	const yaw = "/// <summary>Its owner reports it. At least -4. At most 4.</summary>\n        public float Yaw;"
	if text := string(files["Yard.cs"]) + string(files["Awkward.cs"]); !strings.Contains(text, gold) || !strings.Contains(text, yaw) {
		t.Errorf("a comment is missing:\n%s", text)
	}
	if strings.Contains(string(files["Yard.cs"]), "1e+09") {
		t.Error("a control that is a bool has bounds")
	}
	program := dotnettest.Compile(t, files)

	game := servetest.Start(t, awkwardGame(), deemster.Config{})
	objects := gatewaytest.Start(t, gateway.Config{Dir: yard, Timeout: time.Minute})
	workYard(t, objects.Workers)
	dotnettest.DotNet.Launch(t, program, game.Addr.String(), objects.Addr.String()).Wait()
}

func TestANamespaceIsPlainNames(t *testing.T) {
	for _, namespace := range []string{"", "class", "My Game", "Game.", "Game;"} {
		if _, err := typegen.CSharp(wire.Schema{}, namespace); err == nil {
			t.Errorf("%q was taken", namespace)
		}
	}
}
