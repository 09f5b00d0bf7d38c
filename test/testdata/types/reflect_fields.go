// Reflection sees the layout, tags, embedding and visibility of a loaded struct's fields.
package main

import (
	"fmt"
	"reflect"
	"sync"
)

type base struct{ ID uint16 }

type record struct {
	Flag bool `json:"flag,omitempty"`
	*base
	sync.Mutex
	_      int8
	secret complex64
	Grid   [3]uint8
	End    struct{}
}

func main() {
	t := reflect.TypeOf(record{})
	fmt.Println(t.Size(), t.Align(), t.Comparable(), t.PkgPath())
	for _, f := range reflect.VisibleFields(t) {
		if len(f.Index) == 1 || f.IsExported() {
			fmt.Printf("%s %v %v at %d %v %q %q\n", f.Name, f.Type, f.Index, f.Offset, f.Anonymous, f.PkgPath, f.Tag)
		}
	}
	for m := range reflect.PointerTo(t).Methods() {
		fmt.Println(m.Name, m.Type)
	}

	r := record{base: new(base)}
	v := reflect.ValueOf(&r).Elem()
	v.FieldByName("ID").SetUint(9)
	fmt.Println(r.ID, v.FieldByName("secret").CanSet())
}
