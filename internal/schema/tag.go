package schema

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/deemster/deemster/geom"
)

const tagWords = "write=owner, see=owner, see=nobody, min=N, max=N, maxlen=N, position and audit"

// readTag fills in what the field's `deemster` tag says. Only the top level of a row has owners and audiences.
func (f *Field) readTag(topOfRow bool) error {
	f.Bounds = unbounded
	tag, found := f.Tag.Lookup("deemster")
	if !found && strings.Contains(strings.ToLower(string(f.Tag)), "deemster") {
		// Go ignores a malformed tag, which here would publish a field that was meant to be hidden.
		return fmt.Errorf("the tag `%s` is malformed: write it as `deemster:\"see=owner,min=0\"`", f.Tag)
	}
	seen := map[string]bool{}
	for word := range strings.FieldsFuncSeq(tag, func(r rune) bool { return r == ',' }) {
		word = strings.TrimSpace(word)
		key, value, _ := strings.Cut(word, "=")
		if seen[key] {
			return fmt.Errorf("the tag has %s twice: keep one", key)
		}
		seen[key] = true
		var err error
		switch key {
		case "min", "max", "maxlen":
			err = f.readBound(key, value)
		case "write", "see", "position", "audit":
			if !topOfRow {
				return fmt.Errorf("%q applies only to the top-level fields of a table: move it there or drop it", word)
			}
			err = f.readRole(word)
		default:
			err = unknownWord(word)
		}
		if err != nil {
			return err
		}
	}
	if f.Bounds.Min > f.Bounds.Max {
		return fmt.Errorf("min=%v is above max=%v: swap them", f.Bounds.Min, f.Bounds.Max)
	}
	return nil
}

func unknownWord(word string) error {
	return fmt.Errorf("%q is not a tag that Deemster knows: there are %s", word, tagWords)
}

func (f *Field) readRole(word string) error {
	switch word {
	case "write=server", "see=everyone":
	case "write=owner":
		f.Write = OwnerWrites
	case "see=owner":
		f.See = Owner
	case "see=nobody":
		f.See = Nobody
	case "audit":
		f.Audit = true
	case "position":
		if f.Type.Go != reflect.TypeFor[geom.Vec2]() && f.Type.Go != reflect.TypeFor[geom.Vec3]() {
			return fmt.Errorf("a position cannot be a %s: make it a geom.Vec2 or geom.Vec3", f.Type.Go)
		}
		f.Position = true
	default:
		return unknownWord(word)
	}
	return nil
}

func (f *Field) readBound(key, value string) error {
	if key == "maxlen" {
		n, err := strconv.Atoi(value)
		if err != nil || n < 1 {
			return fmt.Errorf("maxlen=%s is no length: give a whole number from 1 up", value)
		}
		if kind := f.Type.Kind; kind != String && kind != List && kind != Map && kind != Untyped {
			return errors.New("maxlen fits a string, a list or a map: use min and max for a number")
		}
		f.Bounds.MaxLen = n
		return nil
	}
	n, err := strconv.ParseFloat(value, 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		return fmt.Errorf("%s=%s is no number: write it as %[1]s=100 or %[1]s=-0.5", key, value)
	}
	if !f.Type.holds(Int, Uint, Float, Duration) {
		return fmt.Errorf("%s fits numbers, and a %s has none: use maxlen for a length", key, f.Type.Go)
	}
	if key == "min" {
		f.Bounds.Min = n
	} else {
		f.Bounds.Max = n
	}
	return nil
}
