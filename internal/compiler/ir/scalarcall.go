package ir

import "sync"

// scalarTypes has the types of the arguments and of the results of a call, each list ended by Void.
type scalarTypes struct{ in, out [16]Type }

var scalarSignatures = struct {
	sync.RWMutex
	byTypes map[scalarTypes]*Signature
}{byTypes: make(map[scalarTypes]*Signature)}

// scalarSignature returns the signature of a function whose few arguments and results are scalars in registers.
func scalarSignature(args []*Value, out []Type) *Signature {
	var key scalarTypes
	for i, a := range args {
		key.in[i] = a.Type
	}
	copy(key.out[:len(out)], out)
	known := &scalarSignatures
	known.RLock()
	sig := known.byTypes[key]
	if known.RUnlock(); sig != nil {
		return sig
	}
	sig = &Signature{In: inRegisters(key.in[:len(args)]), Out: inRegisters(out), Size: 8 * int64(len(args))}
	for i := range sig.In {
		sig.In[i].Offset = 8 * int64(i)
	}
	known.Lock()
	defer known.Unlock()
	known.byTypes[key] = sig
	return sig
}

func inRegisters(types []Type) []Piece {
	pieces := make([]Piece, len(types))
	var ints, floats int8
	for i, t := range types {
		next := &ints
		if t.IsFloat() {
			next = &floats
		}
		pieces[i] = Piece{Type: t, Reg: *next}
		*next++
	}
	return pieces
}
