package lower

import (
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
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
	code      *ir.Symbol // nil if it is a closure
	funcval   *root      // nil for a method, unless that has a stand-in
	intrinsic intrinsic
}

type hostKey struct {
	obj    *types.Func
	recv   *concrete.Type
	shared bool
}

// hostFunction returns a function of the host, or a method with the given
// receiver, or else what the guards put in its place. Typ includes the
// receiver. Shared says that the caller outlives the instance.
func (p *Program) hostFunction(obj *types.Func, recv, typ *concrete.Type, shared bool) *hostFunc {
	// Only the wrappers of methods go into descriptors, and so outlive anything.
	key := hostKey{obj, recv, shared && recv != nil}
	h := p.hosted[key]
	if h == nil {
		h = p.standIn(obj.FullName(), key.shared)
	}
	if h == nil {
		h = p.grantedFunction(obj, recv, typ)
	}
	p.hosted[key] = h
	return h
}

// grantedFunction is hostFunction for what has no stand-in.
func (p *Program) grantedFunction(obj *types.Func, recv, typ *concrete.Type) *hostFunc {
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
		h.funcval = p.hostRoot(object.HostFuncval, key, fn)
		name, static := p.process.CodeName(fn)
		if !static {
			return h
		}
		h.code = &ir.Symbol{Kind: object.HostCode, Name: key}
		linkerName = name
	}

	// The name in the binary tells the standard library from a package that only has its path.
	h.intrinsic = findIntrinsic(linkerName)
	if leaks, ok := p.host.Leaks(obj); ok {
		h.code.Leaks = pieceLeaks(leaks, typ)
	}
	// Without a pointer to go by, a function of the standard library cannot find loaded code.
	if h.code.Leaks != nil && !slices.ContainsFunc(typ.Params(), (*concrete.Type).HasPointers) && strings.HasPrefix(obj.Pkg().Path(), "math") {
		h.code.Flags |= ir.Leaf
	}
	return h
}

// hostReceiver returns recv, a type of the host or a pointer to one, as reflect has it.
func hostReceiver(recv *concrete.Type) reflect.Type {
	if t := recv.Host(); t != nil {
		return t
	}
	return reflect.PointerTo(recv.Elem().Host())
}

// hostRoot returns how code reaches v, which is a function or a pointer to a variable of the host.
func (p *Program) hostRoot(kind object.SymbolKind, key string, v reflect.Value) *root {
	target := p.external(kind, key)
	if p.process.IsPermanent(v) {
		return &root{target: target}
	}
	return p.newRoot(target)
}

// hostVar returns a variable of the host, or what the guards put in its place.
func (p *Program) hostVar(obj *types.Var) *root {
	key := obj.Pkg().Path() + "." + obj.Name()
	if r := p.standInVar(key); r != nil {
		return r
	}
	pointer, ok := p.host.Var(obj)
	if !ok {
		panic("the host has no " + key)
	}
	return p.hostRoot(object.HostVar, key, pointer)
}

// An externalKey identifies a symbol that lies in the process.
type externalKey struct {
	kind object.SymbolKind
	key  string
}

// external returns the program's one symbol for something that lies in the process.
func (p *Program) external(kind object.SymbolKind, key string) *ir.Symbol {
	sym := p.externals[externalKey{kind, key}]
	if sym == nil {
		sym = &ir.Symbol{Kind: kind, Name: key}
		p.externals[externalKey{kind, key}] = sym
	}
	return sym
}

// Support returns the symbol of a function of Graft's own, which compiled code
// calls like one of the runtime's: it keeps none of its arguments.
func (p *Program) Support(key object.SupportKey) *ir.Symbol {
	sym := p.external(object.Support, string(key))
	if sym.Leaks == nil {
		sym.Flags = ir.Runtime | ir.Leaf
		sym.Leaks = []ir.Leak{}
	}
	return sym
}

// zeroBase returns the address that all values of size zero may share.
func (p *Program) zeroBase() *ir.Symbol { return p.external(object.Runtime, object.ZeroBase) }

// pieceLeaks turns what is known about each parameter into facts about its pieces.
func pieceLeaks(params []hostpkg.Leak, typ *concrete.Type) []ir.Leak {
	derefs := func(level int) ir.Derefs {
		if level == hostpkg.Never {
			return ir.Never
		}
		return ir.Itself + ir.Derefs(level)
	}
	leaks := []ir.Leak{}
	for i, param := range params {
		leak, first := ir.Leak{Heap: derefs(param.Heap)}, 0
		for j, result := range typ.Results() {
			n := result.NumPieces()
			if j < len(param.Results) {
				leak.AddResults(derefs(param.Results[j]), first, n)
			}
			first += n
		}
		leaks = append(leaks, slices.Repeat([]ir.Leak{leak}, typ.Params()[i].NumPieces())...)
	}
	return leaks
}
