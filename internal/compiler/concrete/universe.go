package concrete

import (
	"encoding/binary"
	"fmt"
	"go/types"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
)

// A Host knows the types that are compiled into the running program.
type Host interface {
	// Type returns the descriptor of a defined type, if the host has it.
	Type(*types.TypeName) (reflect.Type, bool)
	// IsLoaded reports whether pkg is loaded code, and not a package of the host.
	IsLoaded(pkg *types.Package) bool
	// IsImported reports whether pkg is loaded code that has been compiled apart.
	IsImported(pkg *types.Package) bool
	// IsSealed reports whether pkg is loaded code that no other Universe can see.
	IsSealed(pkg *types.Package) bool
	// Hash returns the hash in a descriptor of the host.
	Hash(reflect.Type) uint32
	// MethodEntries returns the code for m in the method table of t.
	MethodEntries(t *Type, m *Method) Entries
	// InterfaceEntry returns code that does what the Ifn of those does, for a t that is imported.
	InterfaceEntry(t *Type, m *Method) *ir.Symbol
	// HostInterfaceEntry is InterfaceEntry for a t whose methods the host has. It may return nil.
	HostInterfaceEntry(t *Type, m *Method) *ir.Symbol
}

// Entries are the two ways into a method, under the names that the runtime has for them.
type Entries struct {
	Ifn *ir.Symbol // takes the data word of an interface
	Tfn *ir.Symbol // takes the receiver itself
}

// A Universe is the set of types of one program. It is not safe for concurrent use.
type Universe struct {
	// Separate says that the program's packages are compiled apart; see key.go.
	Separate bool

	host   Host
	target *ir.Target

	// Each type is made once, and found again in one of these. A pointer type is found
	// through its element.
	basics   [reflect.UnsafePointer + 1]*Type
	simples  map[simpleKey]*Type // arrays, channels, maps and slices
	literals map[string]*Type    // structs, functions and interfaces, by appendKey
	nameds   map[namedKey]*Type
	lastID   int32
	keyBuf   []byte // so that finding a literal allocates nothing

	emptyEnv   Env                                  // stands for the nil Env, to keep its conversions
	converting []*types.Interface                   // see convertInterface
	localTypes map[*types.Package][]*types.TypeName // see localNumber
	originals  map[*types.TypeName]*types.TypeName  // see Identify
	requiring  []*Type                              // see requireOrUndo

	subjects map[*ir.Symbol]Subject
	itabs    map[Subject]*ir.Symbol
	layouts  map[layoutKey]*ir.Symbol
	unique   map[object.Key]*ir.Symbol // see Intern
}

// A simpleKey identifies a type literal that has at most two other types in it.
type simpleKey struct {
	kind      reflect.Kind
	elem, key *Type
	n         int64 // the length of an array, or the direction of a channel
}

// A namedKey identifies a defined type.
type namedKey struct {
	obj  *types.TypeName
	args string // the Key of its type arguments
}

// A LimitError is what the methods of this package panic with when a type is
// too large for Go or for Graft.
type LimitError struct{ Msg string }

func (e *LimitError) Error() string { return e.Msg }

// refuse panics with a LimitError.
func refuse(format string, args ...any) { panic(&LimitError{fmt.Sprintf(format, args...)}) }

// MaxDepth is how deeply a type may be nested once its type arguments are written out.
const MaxDepth = 10_000

// NewUniverse returns a universe that has only the predeclared types.
func NewUniverse(host Host, target *ir.Target) *Universe {
	u := &Universe{
		host:     host,
		target:   target,
		simples:  make(map[simpleKey]*Type),
		literals: make(map[string]*Type),
		nameds:   make(map[namedKey]*Type),
		subjects: make(map[*ir.Symbol]Subject),
		itabs:    make(map[Subject]*ir.Symbol),
		layouts:  make(map[layoutKey]*ir.Symbol),
		unique:   make(map[object.Key]*ir.Symbol),
	}
	for _, kind := range basicKinds {
		if u.basics[kind] == nil {
			u.basics[kind] = u.add(&Type{Kind: kind})
		}
	}
	u.basics[reflect.String].elem = u.basics[reflect.Uint8]
	return u
}

// Basic returns a predeclared type, or unsafe.Pointer.
func (u *Universe) Basic(kind reflect.Kind) *Type { return u.basics[kind] }

// Any returns the empty interface.
func (u *Universe) Any() *Type { return u.intern(Type{Kind: reflect.Interface}) }

// Func returns a function type.
func (u *Universe) Func(params, results []*Type, variadic bool) *Type {
	return u.intern(Type{Kind: reflect.Func, params: params, results: results, variadic: variadic})
}

// Tuple returns a struct type with fields of the given types.
func (u *Universe) Tuple(list ...*Type) *Type {
	fields := make([]Field, len(list))
	for i, t := range list {
		fields[i] = Field{Name: fmt.Sprint("F", i), Type: t}
	}
	return u.intern(Type{Kind: reflect.Struct, fields: fields})
}

// Key returns a string that is equal for equal lists of types.
func Key(list []*Type) string {
	key := make([]byte, 0, 16)
	for _, t := range list {
		key = binary.AppendUvarint(key, uint64(t.id))
	}
	return string(key)
}

// add adds t, which is new, to u.
func (u *Universe) add(t *Type) *Type {
	u.lastID++
	t.u = u
	t.id = u.lastID
	for c := range t.components {
		t.inherit(c)
	}
	return t
}

// inherit updates what follows for t from a component or a type argument.
func (t *Type) inherit(part *Type) {
	t.loaded = t.loaded || part.loaded
	t.depth = max(t.depth, part.depth+1)
	if t.depth > MaxDepth {
		refuse("type is nested more than %d deep", MaxDepth)
	}
}

// internSimple returns the one array, channel, map or slice type that k describes.
func (u *Universe) internSimple(k simpleKey) *Type {
	t := u.simples[k]
	if t == nil {
		// Each kind looks only at the fields that it has a use for.
		t = u.add(&Type{Kind: k.kind, elem: k.elem, key: k.key, length: k.n, dir: reflect.ChanDir(k.n)})
		u.simples[k] = t
	}
	return t
}

// intern returns the one struct, function or interface type that is identical to t.
func (u *Universe) intern(t Type) *Type {
	u.keyBuf = t.appendKey(u.keyBuf[:0])
	known := u.literals[string(u.keyBuf)]
	if known == nil {
		known = u.add(new(t))
		u.literals[string(u.keyBuf)] = known
	}
	return known
}

// appendKey encodes a struct, function or interface literal, so that just the identical
// ones have the same key. The components are unique already, so their IDs stand for them.
func (t *Type) appendKey(key []byte) []byte {
	key = append(key, byte(t.Kind))
	key = t.appendNames(key)
	for c := range t.components {
		key = binary.AppendUvarint(key, uint64(c.id))
	}
	return key
}

// appendNames appends what tells the literal t from others of its kind with the same components.
func (t *Type) appendNames(d object.Description) object.Description {
	d = d.Number(int64(len(t.params) + len(t.fields))) // One of them is empty.
	d = d.Flag(t.variadic)
	for _, f := range t.fields {
		d = d.Text(f.Name).Text(f.Tag).Text(PathOf(f.Pkg)).Flag(f.Embedded)
	}
	if t.IsInterface() {
		d = d.Number(int64(len(t.methods)))
		for _, m := range t.methods {
			d = d.Text(m.Name).Text(PathOf(m.Pkg))
		}
	}
	return d
}
