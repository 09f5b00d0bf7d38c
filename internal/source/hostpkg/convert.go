package hostpkg

import (
	"go/token"
	"go/types"
	"reflect"
	"strings"
)

// A namedType pairs a defined type of the host with its go/types form.
type namedType struct {
	host    reflect.Type
	types   *types.Named
	pkg     *pkg
	filled  bool // has its underlying type
	exposed bool // has its methods
}

var (
	anyType   = types.Universe.Lookup("any").Type()
	errorType = types.Universe.Lookup("error").Type()

	// placeholder stands for a type that cannot be made yet: the underlying type of a
	// named type until fill replaces it, or an instance in a draft.
	placeholder = types.NewStruct(nil, nil)
)

// basicTypes is indexed by reflect.Kind. A descriptor does not say whether the source
// wrote uint8 or byte, and error messages read better with byte.
var basicTypes = [...]types.Type{
	reflect.Bool:          types.Typ[types.Bool],
	reflect.Int:           types.Typ[types.Int],
	reflect.Int8:          types.Typ[types.Int8],
	reflect.Int16:         types.Typ[types.Int16],
	reflect.Int32:         types.Typ[types.Int32],
	reflect.Int64:         types.Typ[types.Int64],
	reflect.Uint:          types.Typ[types.Uint],
	reflect.Uint8:         types.Universe.Lookup("byte").Type(),
	reflect.Uint16:        types.Typ[types.Uint16],
	reflect.Uint32:        types.Typ[types.Uint32],
	reflect.Uint64:        types.Typ[types.Uint64],
	reflect.Uintptr:       types.Typ[types.Uintptr],
	reflect.Float32:       types.Typ[types.Float32],
	reflect.Float64:       types.Typ[types.Float64],
	reflect.Complex64:     types.Typ[types.Complex64],
	reflect.Complex128:    types.Typ[types.Complex128],
	reflect.String:        types.Typ[types.String],
	reflect.UnsafePointer: types.Typ[types.UnsafePointer],
}

// convert returns the go/types form of t. Exported fields and methods of type
// literals are said to belong to owner; descriptors do not record that.
//
// Named types met on the way are left unfilled, which is what ends the recursion.
// The caller must call fillAll before go/types sees the result.
func (imp *Importer) convert(t reflect.Type, owner *pkg) types.Type {
	if typ, ok := imp.converted[t]; ok {
		return typ
	}
	before := imp.placeholders
	var typ types.Type
	switch {
	case t == reflect.TypeFor[error]():
		typ = errorType
	case t == reflect.TypeFor[any]():
		typ = anyType // reads better in messages than interface{}
	case t.PkgPath() == "" || t.PkgPath() == "unsafe":
		typ = imp.underlying(t, owner)
	default:
		typ = imp.instance(t)
	}

	// Loading a generic type's source can come back to t, and the first result must stand.
	if first, ok := imp.converted[t]; ok {
		return first
	}
	switch {
	case typ == nil: // t is a defined type, or an instance that has to stay opaque
		typ = imp.newNamed(t)
	case imp.placeholders != before:
		return typ // good only for a draft, so it is not kept
	}
	imp.converted[t] = typ
	return typ
}

// newNamed returns an unfilled named type for t.
func (imp *Importer) newNamed(t reflect.Type) *types.Named {
	p := imp.pkg(t.PkgPath())
	if p.parts == nil {
		// The package has no description, so only its types can tell its name.
		name, _, _ := strings.Cut(t.String(), ".")
		p.types.SetName(name)
	}
	// Only a type with methods in source has a position: go/types looks up the
	// file of a receiver's type.
	obj := types.NewTypeName(imp.genericMethodPos(p, t.Name()), p.types, t.Name(), nil)
	n := &namedType{host: t, types: types.NewNamed(obj, placeholder, nil), pkg: p}
	imp.named[obj] = n
	imp.unfilled = append(imp.unfilled, n)
	return n.types
}

// fillAll gives every named type its underlying type.
func (imp *Importer) fillAll() {
	for len(imp.unfilled) > 0 {
		last := len(imp.unfilled) - 1
		n := imp.unfilled[last]
		imp.unfilled = imp.unfilled[:last]
		imp.fill(n)
	}
}

// fill gives n its underlying type.
func (imp *Importer) fill(n *namedType) {
	if n.filled {
		return
	}
	before := imp.placeholders
	underlying := imp.underlying(n.host, n.pkg)
	if n.filled {
		return // a field's type led to source that needed n
	}
	n.filled = true
	n.types.SetUnderlying(underlying)
	if imp.placeholders != before {
		imp.drafts = append(imp.drafts, n)
	}
}

// redoDrafts builds again the types that were built with a placeholder.
func (imp *Importer) redoDrafts() {
	drafts := imp.drafts
	imp.drafts = nil
	for _, n := range drafts {
		exposed := n.exposed
		n.filled = false
		n.exposed = false
		imp.fill(n)
		if exposed {
			imp.expose(n.types)
		}
	}
	imp.fillAll()
}

// underlying returns the underlying type of t.
func (imp *Importer) underlying(t reflect.Type, owner *pkg) types.Type {
	switch t.Kind() {
	case reflect.Array:
		return types.NewArray(imp.convert(t.Elem(), owner), int64(t.Len()))
	case reflect.Chan:
		return types.NewChan(chanDirs[t.ChanDir()], imp.convert(t.Elem(), owner))
	case reflect.Func:
		return imp.signature(nil, t, owner)
	case reflect.Interface:
		return imp.interfaceType(t, owner)
	case reflect.Map:
		return types.NewMap(imp.convert(t.Key(), owner), imp.convert(t.Elem(), owner))
	case reflect.Pointer:
		return types.NewPointer(imp.convert(t.Elem(), owner))
	case reflect.Slice:
		return types.NewSlice(imp.convert(t.Elem(), owner))
	case reflect.Struct:
		return imp.structType(t, owner)
	}
	return basicTypes[t.Kind()]
}

var chanDirs = [...]types.ChanDir{
	reflect.RecvDir: types.RecvOnly,
	reflect.SendDir: types.SendOnly,
	reflect.BothDir: types.SendRecv,
}

// signature converts the function type t. The receiver may be nil.
func (imp *Importer) signature(recv *types.Var, t reflect.Type, owner *pkg) *types.Signature {
	tuple := func(n int, at func(int) reflect.Type, kind types.VarKind) *types.Tuple {
		vars := make([]*types.Var, n)
		for i := range vars {
			vars[i] = types.NewParam(token.NoPos, owner.types, "", imp.convert(at(i), owner))
			vars[i].SetKind(kind)
		}
		return types.NewTuple(vars...)
	}
	params := tuple(t.NumIn(), t.In, types.ParamVar)
	results := tuple(t.NumOut(), t.Out, types.ResultVar)
	return types.NewSignatureType(recv, nil, nil, params, results, t.IsVariadic())
}

func (imp *Importer) structType(t reflect.Type, owner *pkg) *types.Struct {
	fields := make([]*types.Var, t.NumField())
	var tags []string
	for i := range fields {
		f := t.Field(i)
		pkg := imp.memberPackage(f.PkgPath, owner)
		fields[i] = types.NewField(token.NoPos, pkg, f.Name, imp.convert(f.Type, owner), f.Anonymous)
		if f.Tag != "" {
			if tags == nil {
				tags = make([]string, len(fields))
			}
			tags[i] = string(f.Tag)
		}
	}
	return types.NewStruct(fields, tags)
}

func (imp *Importer) interfaceType(t reflect.Type, owner *pkg) *types.Interface {
	methods := make([]*types.Func, t.NumMethod())
	for i := range methods {
		m := t.Method(i)
		var recv *types.Var // NewInterfaceType supplies one for a literal
		if t.Name() != "" {
			recv = newRecv(owner, imp.convert(t, owner))
		}
		pkg := imp.memberPackage(m.PkgPath, owner)
		methods[i] = types.NewFunc(token.NoPos, pkg, m.Name, imp.signature(recv, m.Type, owner))
	}
	return types.NewInterfaceType(methods, nil).Complete()
}

func newRecv(p *pkg, t types.Type) *types.Var {
	recv := types.NewParam(token.NoPos, p.types, "", t)
	recv.SetKind(types.RecvVar)
	return recv
}

// memberPackage returns the package of a field or method, given the path that
// reflect reports for it, which is empty if the name is exported.
func (imp *Importer) memberPackage(pkgPath string, owner *pkg) *types.Package {
	if pkgPath == "" || pkgPath == owner.types.Path() {
		return owner.types
	}
	return imp.pkg(pkgPath).types
}
