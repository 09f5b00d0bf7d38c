package goabi

import (
	"errors"
	"reflect"
	"testing"

	"github.com/graftgo/graft/internal/object/abi"
)

func TestWhatIntrinsicsAssume(t *testing.T) {
	made := reflect.TypeOf(errors.New("")).Elem()
	if made.NumField() != 1 || made.Field(0).Type.Kind() != reflect.String {
		t.Errorf("errors.New makes a %v with other fields than one string", made)
	}
	s := readSource(t)
	s.checkConstant("reflect.flagKindMask", abi.ValueKindMask)
	s.checkConstant("bytes.opInvalid", 0)
}
