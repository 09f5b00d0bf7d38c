package irgen

import (
	"fmt"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// The runtime's functions for maps serve all types: they read the sizes from the descriptor, and
// call its functions to hash and to compare. A routine does the same work for one shape of
// map, with all that in line. It stands for the runtime's function, whose parameters and results it
// has, and calls that for whatever is rare: a map that must grow, is nil, or is being written.
//
// The runtime goes on using the same maps, so a routine leaves one just as the runtime would.

// A mapOperation is what a routine does.
type mapOperation string

const (
	mapAccess mapOperation = "access"
	mapAssign mapOperation = "assign"
	mapDelete mapOperation = "delete"
)

// results returns the types of the results of op.
func (op mapOperation) results() []ir.Type {
	switch op {
	case mapAccess:
		return []ir.Type{ir.Ptr, ir.I32}
	case mapAssign:
		return ReturnsPointer
	}
	return nil
}

// A mapShape is all that the code of a routine depends on. Many types of map share one.
type mapShape struct {
	op                   mapOperation
	key                  *concrete.Type
	elemOffset, slotSize int64
	elem                 *concrete.Type // only of a deletion, which clears it
}

// callMap does an operation on m, by a routine if there is one for it, and otherwise by the runtime.
func (b *Builder) callMap(op mapOperation, m, key Value) []*ir.Value {
	mapType := b.Descriptor(m.Type.Under())
	routine := b.mapRoutineFor(op, m.Type)
	if routine == nil {
		return b.callMapHelper(op, mapType, m.Ptr(), key, isIndirect(m.Type.Elem()))
	}
	args := []*ir.Value{mapType, m.Ptr()}
	if b.passesKeyByValue(key.Type) {
		args = append(args, key.Parts...)
	} else {
		args = append(args, b.InMemory(key))
	}
	return b.CallScalars(routine, op.results(), args...)
}

// passesKeyByValue reports whether a key fits the registers that a routine's other two arguments leave.
func (b *Builder) passesKeyByValue(t *concrete.Type) bool {
	return t.IsSplit() && 2+len(t.Parts()) <= b.Unit.Target.IntArgs
}

// mapRoutineFor returns the routine for an operation on a map of type t, or nil.
func (b *Builder) mapRoutineFor(op mapOperation, t *concrete.Type) *ir.Symbol {
	if !hasRoutine(op, t) {
		return nil
	}
	slot := b.Unit.Types.Tuple(t.Key(), t.Elem())
	shape := mapShape{op: op, key: t.Key().Under(), elemOffset: slot.Offset(1), slotSize: slot.Size()}
	if op == mapDelete {
		shape.elem = t.Elem()
	}
	routine, known := b.Unit.mapRoutines[shape]
	if !known {
		routine = b.defineMapRoutine(shape)
		b.Unit.mapRoutines[shape] = routine
	}
	return routine
}

// hasRoutine reports whether a routine can do an operation on a map of type t, and is quicker
// than the runtime. That is about as quick with a key of one word, and in deleting a string.
func hasRoutine(op mapOperation, t *concrete.Type) bool {
	key := t.Key()
	switch {
	case hasIndirectEntries(t):
		return false
	case key.Kind == reflect.String:
		return op != mapDelete
	case key.IsRegular():
		return abi.HasOwnHash(key.Size())
	}
	_, ok := keyParts(key)
	return ok
}

func (b *Builder) defineMapRoutine(s mapShape) *ir.Symbol {
	pointer := b.Basic(reflect.UnsafePointer)
	params := []*concrete.Type{b.Basic(reflect.Uintptr), pointer, pointer}
	if b.passesKeyByValue(s.key) {
		params[2] = s.key
	}
	routine := Routine{
		Name:  fmt.Sprintf("go:map.%s[%s].%d.%d", s.op, s.key.LinkString(), s.elemOffset, s.slotSize),
		Types: []*concrete.Type{s.key},
	}
	var results []*concrete.Type
	var body func(*mapRoutine)
	switch s.op {
	case mapAccess:
		body = (*mapRoutine).access
		results = []*concrete.Type{pointer, b.Basic(reflect.Bool)}
		routine.Flags = ir.NoWrite
	case mapAssign:
		body = (*mapRoutine).assign
		results = []*concrete.Type{pointer}
	case mapDelete:
		body = (*mapRoutine).delete
		routine.Types = append(routine.Types, s.elem)
	}
	routine.Type = b.Unit.Types.Func(params, results, false)
	routine.Body = func(b *Builder, params []Value) { body(newMapRoutine(b, s, params)) }
	return b.Unit.DefineHelper(routine)
}
