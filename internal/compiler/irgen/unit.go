package irgen

import (
	"unsafe"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// A Unit is what the functions of one program share: its types, its target, and
// the symbols of which it must have only one. It is not safe for concurrent use.
type Unit struct {
	Types   *concrete.Universe
	Target  *ir.Target
	Runtime *emit.Runtime

	// OnBox is told of each conversion of a concrete value to an interface, with the
	// data word that results. OnAssert is told of each test of a dynamic type.
	OnBox    func(b *Builder, from, to *concrete.Type, data *ir.Value)
	OnAssert func(b *Builder, from, to *concrete.Type)

	// DefineHelper returns the symbol of a new routine, or nil if the runtime's function must do the work.
	DefineHelper func(Routine) *ir.Symbol

	mapRoutines  map[mapShape]*ir.Symbol
	externals    map[externalKey]*ir.Symbol
	strings      map[string]*ir.Symbol
	assertCaches map[*concrete.Type]*ir.Symbol // by the interface that is asserted
}

// A Routine is a function that the compiler writes to stand for a helper of the runtime. Like
// a helper it keeps none of its arguments, calls no code of the program, and has no guards.
type Routine struct {
	Name  string
	Types []*concrete.Type // with the name, all that its code depends on
	Type  *concrete.Type
	Flags ir.SymbolFlags
	Body  func(b *Builder, params []Value)
}

// An externalKey identifies a symbol that lies in the process.
type externalKey struct {
	kind object.SymbolKind
	name string
}

// NewUnit returns a Unit that has no symbols yet. Its functions must be set before it is used.
func NewUnit(types *concrete.Universe, target *ir.Target, runtime *emit.Runtime) *Unit {
	return &Unit{
		Types:        types,
		Target:       target,
		Runtime:      runtime,
		mapRoutines:  make(map[mapShape]*ir.Symbol),
		externals:    make(map[externalKey]*ir.Symbol),
		strings:      make(map[string]*ir.Symbol),
		assertCaches: make(map[*concrete.Type]*ir.Symbol),
	}
}

// External returns the program's one symbol for something that lies in the process.
func (u *Unit) External(kind object.SymbolKind, name string) *ir.Symbol {
	key := externalKey{kind, name}
	sym := u.externals[key]
	if sym == nil {
		sym = &ir.Symbol{Kind: kind, Name: name}
		u.externals[key] = sym
	}
	return sym
}

// InternExternal makes sym the program's one symbol for what it names, unless there is one already.
func (u *Unit) InternExternal(sym *ir.Symbol) *ir.Symbol {
	key := externalKey{sym.Kind, sym.Name}
	if u.externals[key] == nil {
		u.externals[key] = sym
	}
	return u.externals[key]
}

// Support returns the symbol of a function of Graft's own, which compiled code
// calls like one of the runtime's: it keeps none of its arguments.
func (u *Unit) Support(key object.SupportKey) *ir.Symbol {
	sym := u.External(object.Support, string(key))
	if sym.Leaks == nil {
		sym.Flags = ir.Runtime | ir.Leaf
		sym.Leaks = []ir.Leak{}
	}
	return sym
}

// zeroBase returns the address that all values of size zero may share.
func (u *Unit) zeroBase() *ir.Symbol { return u.External(object.Runtime, object.ZeroBase) }

// stringData returns the bytes of a string constant that is not empty.
func (u *Unit) stringData(s string) *ir.Symbol {
	sym := u.strings[s]
	if sym == nil {
		const maxShown = 24 // bytes of s in the symbol's name
		name := `"` + s[:min(len(s), maxShown)] + `"`
		sym = ir.NewData(name, int64(len(s)), ir.ReadOnly)
		// Nothing writes to these bytes, so they can be the string's own.
		sym.Data.Bytes = unsafe.Slice(unsafe.StringData(s), len(s))
		if u.Types.Separate {
			sym.SetDuplicable(object.Describe("string").Key(object.KeyOf(sym.Data.Bytes)))
		}
		u.strings[s] = sym
	}
	return sym
}

// assertCache returns the cache that all assertions to iface share. See abi.AssertCacheLen.
func (u *Unit) assertCache(iface *concrete.Type) *ir.Symbol {
	cache := u.assertCaches[iface]
	if cache == nil {
		cache = ir.NewData("cache:"+iface.String(), abi.AssertCacheSize, 0)
		cache.Data.Storage = object.Ancillary
		u.assertCaches[iface] = cache
	}
	return cache
}
