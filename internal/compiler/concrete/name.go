package concrete

import (
	"cmp"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/graftgo/graft/internal/object"
)

// maxName is the longest name of a type. Type arguments can double it at each step.
const maxName = 1 << 20

// String returns t as reflect prints it.
func (t *Type) String() string {
	if t.isLiteralPointer() {
		// Any type may need its pointer type, so that must not be refused for its star.
		return "*" + t.elem.String()
	}
	if t.text == "" {
		var p printer
		p.print(t)
		t.text = p.String()
	}
	return t.text
}

// Name returns the unqualified name of a defined type, with its type arguments.
func (t *Type) Name() string {
	var p printer
	p.name(t)
	return p.String()
}

// LinkString returns t as gc writes it in the name of a symbol.
func (t *Type) LinkString() string {
	p := printer{link: true}
	p.print(t)
	return p.String()
}

// A printer writes types as cmd/compile/internal/types/fmt.go does. Programs can see these
// names, and the host's instances of generic types are found by them. There are two forms:
//
//	for reflect      rand.Rand          main.T        struct { x int }
//	for symbols      math/rand.Rand     main.T·1      struct { main.x int }
//
// Type arguments always have the form for symbols.
type printer struct {
	strings.Builder
	link bool // use the form for symbols
}

// text writes the strings of list, and refuses a name that has grown too long.
func (p *printer) text(list ...string) {
	for _, s := range list {
		p.WriteString(s)
	}
	if p.Len() > maxName {
		refuse("the name of a type is longer than %d bytes: %s...", maxName, p.String()[:60])
	}
}

// qualify writes what goes before a name in pkg, which may be nil.
func (p *printer) qualify(pkg *types.Package) {
	switch {
	case pkg == nil:
	case p.link:
		p.text(object.Prefix(pkg.Path()), ".")
	default:
		p.text(pkg.Name(), ".")
	}
}

// name writes the unqualified name of the defined type t.
func (p *printer) name(t *Type) {
	obj := t.named.obj
	p.text(obj.Name())
	if len(t.named.args) > 0 {
		p.typeArgs(t.named)
	}
	if p.link && isLocal(obj) {
		// Several functions may declare types of one name.
		p.text("·", strconv.Itoa(t.u.localNumber(obj)))
	}
}

// typeArgs writes the arguments of a defined type. A semicolon parts those of the
// function that declares it from its own.
func (p *printer) typeArgs(n *named) {
	link := p.link
	p.link = true
	for i, arg := range n.args {
		switch i {
		case 0:
			p.text("[")
		case n.numOuter:
			p.text(";")
		default:
			p.text(",")
		}
		p.print(arg)
	}
	p.text("]")
	p.link = link
}

func (p *printer) print(t *Type) {
	if t.named != nil {
		p.qualify(t.named.obj.Pkg())
		p.name(t)
		return
	}
	switch t.Kind {
	case reflect.Pointer:
		p.text("*")
		p.print(t.elem)
	case reflect.Slice:
		p.text("[]")
		p.print(t.elem)
	case reflect.Array:
		p.text("[", strconv.FormatInt(t.length, 10), "]")
		p.print(t.elem)
	case reflect.Map:
		p.text("map[")
		p.print(t.key)
		p.text("]")
		p.print(t.elem)
	case reflect.Chan:
		p.text(t.dir.String(), " ")
		elem := t.elem
		elemIsRecvChan := elem.named == nil && elem.Kind == reflect.Chan && elem.dir == reflect.RecvDir
		if t.dir == reflect.BothDir && elemIsRecvChan {
			p.list([]*Type{elem}, false) // Without parentheses, the arrow would bind to the first chan.
		} else {
			p.print(elem)
		}
	case reflect.Func:
		p.text("func")
		p.signature(t)
	case reflect.Struct:
		p.members("struct", len(t.fields), func(i int) { p.field(t.fields[i]) })
	case reflect.Interface:
		p.members("interface", len(t.methods), func(i int) {
			p.qualify(t.methods[i].Pkg)
			p.text(t.methods[i].Name)
			p.signature(t.methods[i].typ)
		})
	default:
		p.text(t.Kind.String())
	}
}

// members writes a struct or an interface of n members, each of which member writes.
func (p *printer) members(keyword string, n int, member func(int)) {
	if n == 0 {
		p.text(keyword, " {}")
		return
	}
	p.text(keyword, " { ")
	for i := range n {
		if i > 0 {
			p.text("; ")
		}
		member(i)
	}
	p.text(" }")
}

// field writes a field of a struct. An embedded one is usually just its type. But its
// name may differ from the type's, as when it is embedded through an alias. Then the form
// for symbols, which must tell all types apart, has "Name = Type".
func (p *printer) field(f Field) {
	if !f.Embedded || p.link && !isNamedAfterType(f) {
		if p.link {
			p.qualify(f.Pkg)
		}
		p.text(f.Name, " ")
		if f.Embedded {
			p.text("= ")
		}
	}
	p.print(f.Type)
	if f.Tag != "" {
		p.text(" ", strconv.Quote(f.Tag))
	}
}

// isNamedAfterType reports whether the embedded field f has exactly the name of its type.
func isNamedAfterType(f Field) bool {
	base := f.Type
	if base.isLiteralPointer() {
		base = base.elem
	}
	n := base.named
	if n == nil || len(n.args) > 0 || n.obj.Name() != f.Name {
		return false
	}
	return token.IsExported(f.Name) || PathOf(n.obj.Pkg()) == PathOf(f.Pkg)
}

// signature writes the parameters and the results of the function literal t.
func (p *printer) signature(t *Type) {
	p.list(t.params, t.variadic)
	switch len(t.results) {
	case 0:
	case 1:
		p.text(" ")
		p.print(t.results[0])
	default:
		p.text(" ")
		p.list(t.results, false)
	}
}

// list writes types in parentheses.
func (p *printer) list(list []*Type, variadic bool) {
	p.text("(")
	for i, t := range list {
		if i > 0 {
			p.text(", ")
		}
		if variadic && i == len(list)-1 {
			p.text("...")
			t = t.Elem()
		}
		p.print(t)
	}
	p.text(")")
}

// localNumber returns the rank of obj, from 1, among the types that the functions of its
// package declare, in the order of the source.
func (u *Universe) localNumber(obj *types.TypeName) int {
	pkg := obj.Pkg()
	byPos := func(x, y *types.TypeName) int { return cmp.Compare(x.Pos(), y.Pos()) }
	if i, found := slices.BinarySearchFunc(u.localTypes[pkg], obj, byPos); found {
		return i + 1
	}

	// Either there is no list yet, or the package has grown, as it does in the REPL.
	list := appendLocalTypes(nil, pkg.Scope())
	slices.SortFunc(list, byPos)
	if u.localTypes == nil {
		u.localTypes = make(map[*types.Package][]*types.TypeName)
	}
	u.localTypes[pkg] = list
	i, _ := slices.BinarySearchFunc(list, obj, byPos)
	return i + 1
}

// appendLocalTypes appends the defined types that are declared in the scopes within s.
func appendLocalTypes(list []*types.TypeName, s *types.Scope) []*types.TypeName {
	for child := range s.Children() {
		for _, name := range child.Names() {
			// The scope of a file also has what it imports with a dot, whose parent is another.
			obj, ok := child.Lookup(name).(*types.TypeName)
			if !ok || obj.Parent() != child || obj.IsAlias() {
				continue
			}
			if _, isDefined := obj.Type().(*types.Named); isDefined {
				list = append(list, obj)
			}
		}
		list = appendLocalTypes(list, child)
	}
	return list
}
