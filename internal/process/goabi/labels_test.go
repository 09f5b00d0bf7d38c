package goabi

import (
	"reflect"
	"testing"
)

func TestLabelsAgreeWithTheSource(t *testing.T) {
	s := readSource(t)
	s.checkFields("internal/runtime/pprof/label.Set", reflect.TypeFor[Labels](), 0)
	s.checkFields("internal/runtime/pprof/label.Label", reflect.TypeFor[label](), 0)
	if got := s.typeOf("runtime/pprof.labelMap").Underlying().String(); got != "struct{internal/runtime/pprof/label.Set}" {
		t.Errorf("labelMap is a %s", got)
	}
}
