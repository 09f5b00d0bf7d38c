package lower

import (
	"go/types"
	"reflect"
	"slices"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/intrinsic"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/source/hostpkg"
)

// A Process answers what lowering must know about the program that will link the
// code. No answer is an address, so each holds in every run of the same binary.
type Process interface {
	// CodeName returns the linker's name for the code of fn. It reports false for a closure.
	CodeName(fn reflect.Value) (name string, static bool)
	// MethodName is CodeName for the method of recv that has the given key.
	MethodName(recv reflect.Type, key string) string
	// Fingerprint returns what tells whether fn is the code that escape facts were taken from, or "".
	Fingerprint(fn reflect.Value) string
	// MethodFingerprint is Fingerprint for the method of recv that has the given key.
	MethodFingerprint(recv reflect.Type, key string) string
	// HasFrameVariant reports whether there is an object.FrameVariant for a linker's name.
	HasFrameVariant(name string) bool
	// IsPermanent reports whether a function's funcval, or the variable that a
	// pointer points to, lies in the binary, and so is never freed.
	IsPermanent(reflect.Value) bool
	// TypeHash returns the hash in a descriptor.
	TypeHash(reflect.Type) uint32
	// CheckLinked reports why a symbol that go:linkname or assembly names could not be linked.
	CheckLinked(kind object.SymbolKind, name string) error
	// HasUsualMapGroups reports whether the groups of a map are as package abi describes them.
	HasUsualMapGroups() bool
}

// A hostFunc is a function or method that is compiled into the host.
type hostFunc struct {
	code    *ir.Symbol         // nil if it is a closure, which must be called through its funcval
	funcval *dataRef           // nil for a method, unless that has a stand-in
	expand  intrinsic.Expander // nil unless calls of it can be expanded in line
	variant *ir.Symbol         // nil unless it has one; see inframe.go

	holdsStackStill bool // see uintptr.go

	// keepsLike, if it is set for a closure, is a function whose escape facts hold for that too.
	keepsLike *ir.Symbol
}

// A hostKey holds the arguments of hostFunction that decide its result.
type hostKey struct {
	obj                    *types.Func
	recv                   *concrete.Type
	callerOutlivesInstance bool
}

// callee returns what a call of h, which has type typ, transfers to.
func (h *hostFunc) callee(b *irgen.Builder, typ *concrete.Type) callee {
	if h.code == nil {
		c := closureCallee(typ, h.funcval.address(b))
		c.sym = h.keepsLike
		return c
	}
	return callee{typ: typ, op: ir.OpCall, sym: h.code, funcval: h.funcval, expand: h.expand, variant: h.variant, holdsStackStill: h.holdsStackStill}
}

// hostFunction returns a function of the host, or a method with the given
// receiver, or else its stand-in. Typ includes the receiver.
func (p *Program) hostFunction(obj *types.Func, recv, typ *concrete.Type, callerOutlivesInstance bool) *hostFunc {
	// Only the wrappers of methods go into descriptors, and so really outlive anything.
	key := hostKey{obj, recv, callerOutlivesInstance && recv != nil}
	if h := p.hostFuncs[key]; h != nil {
		return h
	}
	h := p.policy.standInFunc(obj.FullName(), key.callerOutlivesInstance)
	if h == nil {
		h = p.realHostFunction(obj, recv, typ)
	} else if p.policy.keepsNoMore(obj.FullName()) {
		h.adoptFacts(p.realHostFunction(obj, recv, typ))
	}
	p.hostFuncs[key] = h
	return h
}

// adoptFacts gives a stand-in the escape facts of the function that it replaces.
func (h *hostFunc) adoptFacts(original *hostFunc) {
	switch {
	case original.code == nil:
	case h.code == nil:
		h.keepsLike = original.code
	default:
		h.code.Leaks = original.code.Leaks
	}
}

// realHostFunction is hostFunction for what has no stand-in.
func (p *Program) realHostFunction(obj *types.Func, recv, typ *concrete.Type) *hostFunc {
	key := obj.FullName()
	h := new(hostFunc)
	var linkerName string
	if recv != nil {
		h.code = recv.HostMethod(key)
		linkerName = p.process.MethodName(hostReceiver(recv), key)
	} else {
		fn, ok := p.host.Func(obj)
		if !ok {
			panic("the host has no " + key)
		}
		h.funcval = p.hostData(object.HostFuncval, key, fn)
		name, static := p.process.CodeName(fn)
		if !static {
			return h
		}
		h.code = &ir.Symbol{Kind: object.HostCode, Name: key}
		linkerName = name
	}

	h.code.Flags |= textFlags(typ, recv != nil)
	known := p.lookUpIntrinsic(linkerName)
	h.expand = known.Expand
	if leaks, ok := p.hostLeaks(obj, recv); ok {
		h.code.Leaks = pieceLeaks(leaks, typ)
		if p.Intrinsics && intrinsic.OnlyReadsBytes(key) && (recv != nil || linkerName == key) {
			for _, piece := range byteSlicePieces(typ) {
				h.code.Leaks[piece].OnlyRead = true
			}
		}
		if known.Leaf && !slices.ContainsFunc(typ.Params(), (*concrete.Type).HasPointers) {
			h.code.Flags |= ir.Leaf
		}
	}
	h.holdsStackStill = p.holdsStackStill(linkerName)
	h.variant = p.frameVariant(linkerName, h.code, typ)
	return h
}

// textFlags says whether a function of type fn may make a text out of an earlier result of its own.
func textFlags(fn *concrete.Type, isMethod bool) ir.SymbolFlags {
	params := fn.Params()
	if isMethod {
		params = params[1:]
	}
	if len(fn.Results()) == 0 || !slices.ContainsFunc(params, (*concrete.Type).HasPointers) {
		return 0
	}
	switch result := fn.Results()[0]; {
	case result.Kind == reflect.String:
		return ir.MakesString
	case result.Kind == reflect.Slice && result.Elem().Kind == reflect.Uint8:
		return ir.MakesBytes
	}
	return 0
}

// hostLeaks returns the escape facts of a function or method, if they hold for the host's code.
func (p *Program) hostLeaks(obj *types.Func, recv *concrete.Type) ([]hostpkg.Leak, bool) {
	return p.host.Leaks(obj, func() string {
		if recv != nil {
			return p.process.MethodFingerprint(hostReceiver(recv), obj.FullName())
		}
		fn, _ := p.host.Func(obj)
		return p.process.Fingerprint(fn)
	})
}

// lookUpIntrinsic is the one way to the table of intrinsics, and so its off switch.
func (p *Program) lookUpIntrinsic(linkerName string) intrinsic.Entry {
	if !p.Intrinsics {
		return intrinsic.Entry{}
	}
	return intrinsic.Lookup(linkerName)
}

// hostReceiver returns recv, a type of the host or a pointer to one, as reflect has it.
func hostReceiver(recv *concrete.Type) reflect.Type {
	if t := recv.Host(); t != nil {
		return t
	}
	return reflect.PointerTo(recv.Elem().Host())
}

// hostData returns how code reaches v, which is a function or a pointer to a variable of the host.
func (p *Program) hostData(kind object.SymbolKind, key string, v reflect.Value) *dataRef {
	target := p.unit.External(kind, key)
	if p.process.IsPermanent(v) {
		return &dataRef{target: target}
	}
	return p.policy.reference(target)
}

// hostVar returns a variable of the host, or else its stand-in.
func (p *Program) hostVar(obj *types.Var) *dataRef {
	key := obj.Pkg().Path() + "." + obj.Name()
	if standIn := p.policy.standInVar(key); standIn != nil {
		return standIn
	}
	pointer, ok := p.host.Var(obj)
	if !ok {
		panic("the host has no " + key)
	}
	return p.hostData(object.HostVar, key, pointer)
}

// pieceLeaks turns what is known about where each parameter of a function may be
// stored into the same facts about each of its pieces. The result is not nil.
func pieceLeaks(params []hostpkg.Leak, typ *concrete.Type) []ir.Leak {
	derefs := func(level int) ir.Derefs {
		if level == hostpkg.Never {
			return ir.Never
		}
		return ir.Itself + ir.Derefs(level)
	}
	leaks := []ir.Leak{}
	for i, param := range params {
		leak := ir.Leak{Heap: derefs(param.Heap)}
		firstPiece := 0
		for j, result := range typ.Results() {
			if j < len(param.Results) {
				leak.AddResults(derefs(param.Results[j]), firstPiece, result.NumPieces())
			}
			firstPiece += result.NumPieces()
		}
		for range typ.Params()[i].NumPieces() {
			leaks = append(leaks, leak)
		}
	}
	return leaks
}
