package typegen

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/deemster/deemster/internal/protocol/native/wire"
)

func checkObjects(types []wire.ObjectType) error {
	seen := map[string]bool{}
	for _, t := range types {
		err := errors.Join(checkName(t.Name, seen), checkProperties(t.Fields), checkProperties(t.Input), checkMessages(t.Actions), checkMessages(t.Events))
		if err != nil {
			return fmt.Errorf("the schema's %.64q is malformed: %w", t.Name, err)
		}
	}
	return nil
}

func checkMessages(messages []wire.ObjectMessage) error {
	seen := map[string]bool{}
	for _, m := range messages {
		if err := errors.Join(checkName(m.Name, seen), checkProperties(m.Fields)); err != nil {
			return err
		}
		if slices.ContainsFunc(m.Fields, func(f wire.Field) bool { return f.Name == "action" || f.Name == "on" }) {
			return errors.New(`an argument is named "action" or "on"`)
		}
	}
	return nil
}

// checkProperties allows the types that a definition file has.
func checkProperties(fields []wire.Field) error {
	for _, f := range fields {
		plain := slices.Contains([]string{"bool", "int", "float64", "string", "variant"}, f.Type.Kind)
		if !plain && (f.Type.Kind != "struct" || !slices.Contains(mathTypes, f.Type.As)) {
			return fmt.Errorf("%.64q has a type that no property can", f.Name)
		}
	}
	return checkFields(fields, 0)
}

// propertyNote is note for a property, which is absent and not zero for those who do not see it.
func propertyNote(f wire.Field) string {
	seenBy := map[string]string{"owner": "Only its owner sees it.", "team": "Only its owner and its team see it."}[f.See]
	f.See = ""
	return strings.TrimSpace(note(f) + " " + seenBy)
}

type declaredAction struct {
	wire.ObjectMessage
	ofBody bool
}

// distinctActions returns one action for each name. Of several types that declare one, the bodies' counts, or else the first.
func distinctActions(types []wire.ObjectType) (actions []declaredAction) {
	seen := map[string]bool{}
	bodies := slices.DeleteFunc(slices.Clone(types), func(t wire.ObjectType) bool { return !t.Body })
	for _, t := range slices.Concat(bodies, types) {
		for _, action := range t.Actions {
			if !seen[action.Name] {
				actions = append(actions, declaredAction{action, t.Body})
			}
			seen[action.Name] = true
		}
	}
	return actions
}
