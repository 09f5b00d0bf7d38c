package ir

import "sync"

// scalarTypes has the types of the arguments and of the results of a call, each list ended by Void.
type scalarTypes struct{ in, out [16]Type }

// scalarSignatures remembers the signatures of helpers, which are few and are called often.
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
	known.RUnlock()
	if sig != nil {
		return sig
	}

	// The caller leaves a word for each argument, in which the callee may spill it.
	const wordSize = 8
	sig = &Signature{
		In:   inRegisters(key.in[:len(args)]),
		Out:  inRegisters(out),
		Size: wordSize * int64(len(args)),
	}
	for i := range sig.In {
		sig.In[i].Offset = wordSize * int64(i)
	}
	known.Lock()
	defer known.Unlock()
	known.byTypes[key] = sig
	return sig
}

// inRegisters gives each of types the next register of its kind.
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
