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
		return "*" + t.elem.String() // every type has one, so it is never refused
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

// A printer writes types as cmd/compile/internal/types/fmt.go does.
type printer struct {
	strings.Builder
	link bool // qualify with paths, and tell local types apart
}

func (p *printer) text(list ...string) {
	for _, s := range list {
		p.WriteString(s)
	}
	if p.Len() > maxName {
		refuse("the name of a type is longer than %d bytes: %s...", maxName, p.String()[:60])
	}
}

func (p *printer) qualify(pkg *types.Package) {
	if pkg != nil && p.link {
		p.text(object.Prefix(pkg.Path()), ".")
	} else if pkg != nil {
		p.text(pkg.Name(), ".")
	}
}

func (p *printer) name(t *Type) {
	n, link := t.named, p.link
	p.text(n.obj.Name())
	p.link = true
	for i, arg := range n.args {
		switch i {
		case 0:
			p.text("[")
		case n.outer:
			p.text(";")
		default:
			p.text(",")
		}
		p.print(arg)
	}
	if p.link = link; len(n.args) > 0 {
		p.text("]")
	}
	if link && isLocal(n.obj) {
		p.text("·", strconv.Itoa(t.u.localNumber(n.obj)))
	}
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
		if e := t.elem; t.dir == reflect.BothDir && e.named == nil && e.Kind == reflect.Chan && e.dir == reflect.RecvDir {
			p.list([]*Type{e}, false)
		} else {
			p.print(e)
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

func (p *printer) members(keyword string, n int, member func(int)) {
	p.text(keyword, " {")
	for i := range n {
		p.text(" ")
		if member(i); i+1 < n {
			p.text(";")
		} else {
			p.text(" ")
		}
	}
	p.text("}")
}

func (p *printer) field(f Field) {
	base := f.Type
	if base.named == nil && base.Kind == reflect.Pointer {
		base = base.elem
	}
	n := base.named
	// Only a symbol's name tells an embedded field apart from one whose name is its type's.
	renamed := n == nil || len(n.args) > 0 || n.obj.Name() != f.Name || !token.IsExported(f.Name) && PathOf(n.obj.Pkg()) != PathOf(f.Pkg)
	if !f.Embedded || p.link && renamed {
		if p.link {
			p.qualify(f.Pkg)
		}
		if p.text(f.Name, " "); f.Embedded {
			p.text("= ")
		}
	}
	if p.print(f.Type); f.Tag != "" {
		p.text(" ", strconv.Quote(f.Tag))
	}
}

func (p *printer) signature(t *Type) {
	p.list(t.params, t.variadic)
	if len(t.results) == 1 {
		p.text(" ")
		p.print(t.results[0])
	} else if len(t.results) > 1 {
		p.text(" ")
		p.list(t.results, false)
	}
}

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

// localNumber counts the types that a package's functions declare, from 1, up to obj.
func (u *Universe) localNumber(obj *types.TypeName) int {
	pkg := obj.Pkg()
	byPos := func(x, y *types.TypeName) int { return cmp.Compare(x.Pos(), y.Pos()) }
	i, known := slices.BinarySearchFunc(u.locals[pkg], obj, byPos)
	if known {
		return i + 1
	}
	var all []*types.TypeName
	var visit func(*types.Scope)
	visit = func(s *types.Scope) {
		for child := range s.Children() {
			for _, name := range child.Names() {
				if tn, ok := child.Lookup(name).(*types.TypeName); ok && tn.Parent() == child {
					if _, defined := tn.Type().(*types.Named); defined && !tn.IsAlias() {
						all = append(all, tn)
					}
				}
			}
			visit(child)
		}
	}
	visit(pkg.Scope())
	slices.SortFunc(all, byPos)
	if u.locals == nil {
		u.locals = make(map[*types.Package][]*types.TypeName)
	}
	u.locals[pkg] = all
	i, _ = slices.BinarySearchFunc(all, obj, byPos)
	return i + 1
}
