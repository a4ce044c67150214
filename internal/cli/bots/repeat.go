package bots

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/deemster/deemster/internal/protocol/native/wire"
)

// A repeat is a request that chance would seldom get right, such as the one that makes a player ready.
type repeat struct {
	request *wire.Struct
	// given has values by the index of their field. The other fields are left to chance.
	given map[int]any
}

func (w *wanderer) readRepeats() error {
	for _, text := range w.Repeat {
		r, err := w.parseRepeat(text)
		if err != nil {
			return fmt.Errorf("cannot repeat %q: %w", text, err)
		}
		w.repeats = append(w.repeats, r)
		w.Skip = append(slices.Clip(w.Skip), r.request.Name) // all bots began with the same slice
	}
	return nil
}

func (w *wanderer) parseRepeat(text string) (repeat, error) {
	parts := strings.Split(text, ":")
	_, request, err := w.client.Request(parts[0])
	if err != nil {
		return repeat{}, err
	}
	if request.Drives != "" {
		return repeat{}, errors.New("it is an input, and not a request")
	}
	r := repeat{request, map[int]any{}}
	for _, part := range parts[1:] {
		name, value, _ := strings.Cut(part, "=")
		i := slices.IndexFunc(request.Fields, func(f wire.Field) bool { return f.Name == name })
		if i < 0 {
			return repeat{}, fmt.Errorf("it has no field %q: give the name that clients use, such as max_hp", name)
		}
		r.given[i], err = parseValue(request.Fields[i].Type.Kind, value)
		if err != nil {
			return repeat{}, fmt.Errorf("%s: %w", name, err)
		}
	}
	return r, nil
}

func parseValue(kind, text string) (any, error) {
	switch kind {
	case "bool":
		return strconv.ParseBool(text)
	case "int":
		return strconv.ParseInt(text, 10, 64)
	case "uint":
		return strconv.ParseUint(text, 10, 64)
	case "float32", "float64":
		return strconv.ParseFloat(text, 64)
	case "string":
		return text, nil
	}
	return nil, errors.New("only a bool, a number or a string can be given")
}

func (w *wanderer) sendRepeats() {
	for _, r := range w.repeats {
		values, found := w.fields(r.request.Fields, &wire.Field{})
		if !found {
			continue
		}
		for i, value := range r.given {
			values[i] = value
		}
		_ = w.client.Ask(r.request.Name, values...) // as in send
	}
}
