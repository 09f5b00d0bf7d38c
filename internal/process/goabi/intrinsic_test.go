package goabi

import (
	"errors"
	"hash/fnv"
	"reflect"
	"testing"

	"github.com/graftgo/graft/internal/object/abi"
)

func TestWhatIntrinsicsAssume(t *testing.T) {
	made := reflect.TypeOf(errors.New("")).Elem()
	if made.NumField() != 1 || made.Field(0).Type.Kind() != reflect.String {
		t.Errorf("errors.New makes a %v with other fields than one string", made)
	}
	for _, h := range []any{fnv.New32(), fnv.New32a(), fnv.New64(), fnv.New64a()} {
		sum := reflect.TypeOf(h).Elem()
		if sum.Kind() != reflect.Uint32 && sum.Kind() != reflect.Uint64 {
			t.Errorf("%v is more than its sum", sum)
		}
	}
	s := readSource(t)
	s.checkConstant("reflect.flagKindMask", abi.ValueKindMask)
	s.checkConstant("bytes.opInvalid", 0)
}
