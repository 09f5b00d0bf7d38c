package codec

import (
	"errors"
	"fmt"
	"reflect"
	"testing"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/wire"
)

// fill gives every field under v a value of its own. It also fails for any kind
// that is not plain data, such as a pointer or a uintptr.
func fill(t *testing.T, v reflect.Value, next *int) {
	*next++
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int, reflect.Int32, reflect.Int64:
		v.SetInt(int64(-*next))
	case reflect.Uint, reflect.Uint8, reflect.Uint32:
		v.SetUint(uint64(*next%255 + 1))
	case reflect.String:
		v.SetString(fmt.Sprint("text", *next))
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			fill(t, v.Index(i), next)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			fill(t, v.Field(i), next)
		}
	default:
		t.Fatalf("an object holds a %v", v.Type())
	}
}

func fullObject(t *testing.T) *object.Object {
	obj := new(object.Object)
	fill(t, reflect.ValueOf(obj).Elem(), new(int))
	return obj
}

func TestEveryFieldSurvives(t *testing.T) {
	for _, want := range []*object.Object{{}, fullObject(t)} {
		got, err := Decode(Encode(want))
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v\nwant %+v", got, err, want)
		}
	}
}

func TestEveryFieldOfAPackageSurvives(t *testing.T) {
	want := new(object.Package)
	fill(t, reflect.ValueOf(want).Elem(), new(int))
	got, ok := wire.Decode(wire.Encode(want, Package), Package)
	if !ok || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, ok, want)
	}
}

func TestDamageIsNoticed(t *testing.T) {
	data := Encode(fullObject(t))
	for i := range data {
		if _, err := Decode(data[:i]); !errors.Is(err, ErrDamaged) {
			t.Fatalf("cut to %d bytes: got %v", i, err)
		}
		data[i] ^= 0x10
		if _, err := Decode(data); !errors.Is(err, ErrDamaged) {
			t.Fatalf("byte %d changed: got %v", i, err)
		}
		data[i] ^= 0x10
	}
}
