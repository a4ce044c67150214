package typegen_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/deemster/deemster/internal/cli/typegen"
	"github.com/deemster/deemster/internal/protocol/native/wire"
)

var malformed = map[string]string{
	`{"tables": [{"name": "A\nB"}]}`:                                                                  "not printable",
	`{"events": [{"name": "A"}, {"name": "A"}]}`:                                                      "repeated",
	`{"tables": [{"name": "A", "fields": [{"name": "f", "type": {"kind": "list"}}]}]}`:                "missing",
	`{"tables": [{"name": "A", "fields": [{"name": "f", "type": {"kind": "map"}}]}]}`:                 "a key and a value",
	`{"tables": [{"name": "A", "fields": [{"name": "f", "type": {"kind": "set"}}]}]}`:                 "unknown kind",
	`{"tables": [{"name": "A", "object": "crate"}]}`:                                                  "gateway",
	`{"objects": [{"name": "A", "events": [{"name": "B\nC"}]}]}`:                                      "not printable",
	`{"objects": [{"name": "A", "fields": [{"name": "f", "type": {"kind": "struct", "as": "OS"}}]}]}`: "no property can",
	`{"requests": [{"name": "A", "drives": "B"}]}`:                                                    "not there",
}

func TestMalformedSchemasAreRefused(t *testing.T) {
	for text, want := range malformed {
		var schema wire.Schema
		must(t, json.Unmarshal([]byte(text), &schema))
		_, typeScriptErr := typegen.TypeScript(schema)
		_, gdScriptErr := typegen.GDScript(schema, "GameRoom")
		_, cSharpErr := typegen.CSharp(schema, "Game")
		for _, err := range []error{typeScriptErr, gdScriptErr, cSharpErr} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: %v", text, err)
			}
		}
	}
}

func FuzzAnySchemaGivesSourceOrAnError(f *testing.F) {
	for text := range malformed {
		f.Add([]byte(text))
	}
	whole, err := json.Marshal(describe(f, awkwardGame()))
	must(f, err)
	f.Add(whole)
	f.Fuzz(func(t *testing.T, text []byte) {
		var schema wire.Schema
		_ = json.Unmarshal(text, &schema) // what it got so far will do
		_, typeScriptErr := typegen.TypeScript(schema)
		_, gdScriptErr := typegen.GDScript(schema, "GameRoom")
		_, cSharpErr := typegen.CSharp(schema, "Game")
		if (typeScriptErr == nil) != (gdScriptErr == nil) || (typeScriptErr == nil) != (cSharpErr == nil) {
			t.Errorf("they disagree: %v, %v, %v", typeScriptErr, gdScriptErr, cSharpErr)
		}
	})
}
