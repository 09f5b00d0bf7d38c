package goabi

import (
	"log"
	"reflect"
	"runtime/pprof"
	"sync"
	"testing"
	"time"
)

func TestMirrorsOfTheLibrary(t *testing.T) {
	for mirror, original := range map[reflect.Type]reflect.Type{
		reflect.TypeFor[logger]():    reflect.TypeFor[log.Logger](),
		reflect.TypeFor[timeValue](): reflect.TypeFor[time.Time](),
		reflect.TypeFor[profile]():   reflect.TypeFor[pprof.Profile](),
	} {
		for f := range mirror.Fields() {
			if typ := checkField(t, original, f.Name, f.Offset, f.Type.Kind()); typ != f.Type {
				t.Errorf("%v.%s is a %v, not a %v", original, f.Name, typ, f.Type)
			}
		}
	}
}

func TestRedirectLoads(t *testing.T) {
	var m sync.Map
	m.Store("other", "redirected")
	direct := RedirectLoads(&m, func(any) (any, bool) { return "other", true })
	// So many stores move old entries, which hashes their keys again.
	for i := range 1000 {
		m.Store(i, i)
	}
	for i := range 1000 {
		stored, _ := direct.Load(i)
		loaded, _ := m.Load(i)
		if stored != i || loaded != "redirected" {
			t.Fatalf("for %d the map has %v, and Load gives %v", i, stored, loaded)
		}
	}
}
