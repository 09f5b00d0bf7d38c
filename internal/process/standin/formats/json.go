package formats

import (
	"encoding/json"
	"reflect"

	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/standin"
)

func init() { standin.OnLoad(registerJSON) }

func registerJSON() {
	guard.Register(guard.Funcs{
		"encoding/json.NewDecoder":        guard.Fixed(newJSONDecoder),
		"encoding/json.Unmarshal":         guard.Fixed(unmarshalJSON).KeepingNoMore(),
		"(*encoding/json.Decoder).Decode": guard.Fixed(decodeJSON).KeepingNoMore(),
	})
}

func unmarshalJSON(data []byte, to any) error {
	if isPlainMapPointer(to) {
		return decodeAside(to, func(aside any) error { return json.Unmarshal(data, aside) })
	}
	return json.Unmarshal(data, to)
}

func decodeJSON(d *json.Decoder, to any) error {
	if isPlainMapPointer(to) {
		return decodeAside(to, d.Decode)
	}
	return d.Decode(to)
}

// decodeAside decodes into a new map, and adds its entries to the one that to points to. Only that
// last step takes the map's lock, by which a race is a panic, where the decoder's own writes would be fatal.
func decodeAside(to any, decode func(any) error) error {
	target := reflect.ValueOf(to).Elem()
	aside := reflect.New(target.Type())
	decoded := aside.Elem()
	wasNil := target.IsNil()
	if !wasNil {
		decoded.Set(reflect.MakeMap(target.Type())) // It stays so, unless the value is null.
	}
	err := decode(aside.Interface())
	if wasNil || decoded.IsNil() {
		target.Set(decoded)
		return err
	}
	guard.WriteMap(target, func(m reflect.Value) {
		for key, elem := range decoded.Seq2() {
			m.SetMapIndex(key, elem)
		}
	})
	return err
}

// isPlainMapPointer reports whether v points to a map that is decoded without a call of any method, which might look at the map.
func isPlainMapPointer(v any) bool {
	const maxDepth = 4
	p := reflect.ValueOf(v)
	return p.Kind() == reflect.Pointer && p.Elem().Kind() == reflect.Map && hasNoMethods(p.Type().Elem(), maxDepth)
}

// hasNoMethods reports whether t and its parts have none. It reports false for a type that is nested deeper than depth.
func hasNoMethods(t reflect.Type, depth int) bool {
	if depth == 0 || reflect.PointerTo(t).NumMethod() > 0 {
		return false
	}
	switch t.Kind() {
	case reflect.Map:
		return hasNoMethods(t.Key(), depth-1) && hasNoMethods(t.Elem(), depth-1)
	case reflect.Array, reflect.Pointer, reflect.Slice:
		return hasNoMethods(t.Elem(), depth-1)
	case reflect.Struct:
		for field := range t.Fields() {
			if !hasNoMethods(field.Type, depth-1) {
				return false
			}
		}
	}
	return true
}
