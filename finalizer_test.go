package graft_test

import (
	"testing"

	"github.com/graftgo/graft"
)

func TestFinalizerOnPartOfAVariable(t *testing.T) {
	for _, process := range []bool{false, true} {
		r := newRig(t, graft.Config{Process: process})
		err := r.run(`
var table struct{ first, second *int }
func Run() {
	runtime.SetFinalizer(&table.second, func(**int) { probe.Note("variable") })
	set := runtime.SetFinalizer
	set(&table.second, nil)
	set(new([64]byte), func(*[64]byte) { probe.Note("object") })
}`)
		if err != nil {
			t.Fatal(err)
		}
		collectUntil(t, "the object is finalized", func() bool { return len(r.events) > 0 })
		r.expect("object")
		r.expectNothing()
	}
}
