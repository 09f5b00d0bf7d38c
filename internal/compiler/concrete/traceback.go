package concrete

import (
	"reflect"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// An argPrinter writes the program by which the runtime prints a frame's arguments; see abi.ArgInfo.
type argPrinter struct {
	program abi.ArgInfo
	items   int
}

// argInfo returns that program for parameters that have the given pieces.
func argInfo(params []*Type, pieces []ir.Piece) abi.ArgInfo {
	if len(params) == 0 {
		return nil
	}
	var p argPrinter
	for _, t := range params {
		var offset int64 // One that has no pieces prints only braces.
		if t.NumPieces() > 0 {
			offset = pieces[0].Offset
			if t.IsSplit() {
				offset -= t.Parts()[0].Offset
			}
		}
		pieces = pieces[t.NumPieces():]
		if !p.value(t, offset, 0) {
			break
		}
	}
	return append(p.program, abi.ArgEnd)
}

// value adds a value that lies at offset, within depth pairs of braces. It reports false if there was no room.
func (p *argPrinter) value(t *Type, offset int64, depth int) bool {
	if !p.hasRoom() {
		return false
	}
	// Strings and the like print as if they were arrays of scalars.
	scalarSize := int64(abi.PtrSize)
	switch t.Kind {
	case reflect.Array, reflect.Struct, reflect.String, reflect.Slice, reflect.Interface:
	case reflect.Complex64, reflect.Complex128:
		scalarSize = t.Size() / 2
	default:
		p.scalar(offset, t.Size())
		return true
	}

	p.program = append(p.program, abi.ArgOpen)
	depth++
	switch {
	case depth >= abi.MaxArgDepth:
		p.program = append(p.program, abi.ArgEllipsis)
		p.items++
	case t.Kind == reflect.Array && t.Len() == 0, t.Kind == reflect.Struct && len(t.Fields()) == 0:
		p.items++
	case t.Kind == reflect.Array:
		for i := range t.Len() {
			if !p.value(t.Elem(), offset+i*t.Elem().Size(), depth) {
				break
			}
		}
	case t.Kind == reflect.Struct:
		for i, field := range t.Fields() {
			if !p.value(field.Type, offset+t.Offset(i), depth) {
				break
			}
		}
	default:
		for at := int64(0); at < t.Size() && p.hasRoom(); at += scalarSize {
			p.scalar(offset+at, scalarSize)
		}
	}
	p.program = append(p.program, abi.ArgClose)
	return true
}

// hasRoom reports whether another item may follow. If not, it adds an ellipsis in its place.
func (p *argPrinter) hasRoom() bool {
	if p.items >= abi.MaxArgItems {
		p.program = append(p.program, abi.ArgEllipsis)
		return false
	}
	return true
}

func (p *argPrinter) scalar(offset, size int64) {
	p.items++
	if offset >= abi.ArgOffsetLimit {
		p.program = append(p.program, abi.ArgTooFar)
	} else {
		p.program = append(p.program, byte(offset), byte(size))
	}
}
