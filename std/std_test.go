package std_test

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/source/hostpkg"
	"github.com/graftgo/graft/internal/testing/hosttest"
	"github.com/graftgo/graft/internal/tools/bind"
	"github.com/graftgo/graft/std"
	"github.com/graftgo/graft/std/command"
)

// TestAgainstGOROOT checks that loaded code sees the library that the go command
// does: the same names, types, values, layouts and methods.
func TestAgainstGOROOT(t *testing.T) {
	loader := new(bind.Loader)
	env := []string{"CGO_ENABLED=0", "GOOS=" + runtime.GOOS, "GOARCH=" + runtime.GOARCH}
	if _, _, err := loader.Go(t.Context(), env, "version"); err != nil {
		t.Skip(err)
	}
	real, err := loader.Load(t.Context(), env, "std")
	if err != nil {
		t.Fatal(err)
	}
	imp, err := hosttest.NewImporter(token.NewFileSet(), command.Packages())
	if err != nil {
		t.Fatal(err)
	}
	c := &comparison{t: t, imp: imp, seen: make(map[*types.TypeName]bool)}
	for _, want := range real {
		elems := strings.Split(want.Path, "/")
		switch {
		case slices.Contains(elems, "internal"), elems[0] == "vendor", want.Path == "unsafe", want.Path == "runtime/cgo":
			continue
		case want.Path == "plugin" && !imp.Has("plugin"): // built with cgo
			continue
		}
		got, err := imp.Import(want.Path)
		if err != nil {
			t.Error(err)
			continue
		}
		if got.Name() != want.Name {
			t.Errorf("package %s is named %s", want.Path, got.Name())
		}
		c.scopes(got.Scope(), want.Types.Scope())
	}
}

type comparison struct {
	t    *testing.T
	imp  *hostpkg.Importer
	seen map[*types.TypeName]bool
}

func (c *comparison) scopes(got, want *types.Scope) {
	for done := 0; done < got.Len(); { // checking a body declares its helpers
		done = got.Len()
		for _, name := range got.Names() {
			c.checkBodies(got.Lookup(name))
		}
	}
	for _, name := range got.Names() {
		if obj := got.Lookup(name); obj.Exported() && want.Lookup(name) == nil {
			c.t.Errorf("%v is not in the standard library", obj)
		}
	}
	for _, name := range want.Names() {
		g, w := got.Lookup(name), want.Lookup(name)
		if !w.Exported() {
			continue
		}
		if reflect.TypeOf(g) != reflect.TypeOf(w) {
			c.t.Errorf("for %v, got %v", w, g)
			continue
		}
		c.types(w.Pkg().Path()+"."+name, g.Type(), w.Type())
		if w, ok := w.(*types.Const); ok && !constant.Compare(g.(*types.Const).Val(), token.EQL, w.Val()) {
			c.t.Errorf("%v = %v, want %v", w, g.(*types.Const).Val(), w.Val())
		}
	}
}

// checkBodies has obj's source checked, or finds its compiled form.
func (c *comparison) checkBodies(obj types.Object) {
	switch obj := obj.(type) {
	case *types.Func:
		_, _, inSource := c.imp.Decl(obj)
		if _, inHost := c.imp.Func(obj); inSource == inHost {
			c.t.Errorf("%v: in source %t, in host %t", obj, inSource, inHost)
		}
	case *types.TypeName:
		if named, ok := obj.Type().(*types.Named); ok {
			for m := range named.Methods() {
				c.imp.Decl(m)
			}
		}
	}
}

// types compares two types as far as a program can reach into them.
func (c *comparison) types(where string, got, want types.Type) {
	got, want = types.Unalias(got), types.Unalias(want)
	same := reflect.TypeOf(got) == reflect.TypeOf(want)
	if same {
		switch want := want.(type) {
		case *types.Basic:
			same = got.(*types.Basic).Kind() == want.Kind()
		case *types.TypeParam:
			same = got.(*types.TypeParam).Index() == want.Index()
		case *types.Named:
			same = c.named(where, got.(*types.Named), want)
		case *types.Struct:
			same = c.structs(where, got.(*types.Struct), want)
		case *types.Signature:
			same = c.signatures(where, got.(*types.Signature), want)
		case *types.Interface:
			c.methods(where, got, want)
		case *types.Map:
			c.types(where, got.(*types.Map).Key(), want.Key())
		case *types.Array:
			same = got.(*types.Array).Len() == want.Len()
		case *types.Chan:
			same = got.(*types.Chan).Dir() == want.Dir()
		}
	}
	type container interface{ Elem() types.Type }
	if !same {
		c.t.Errorf("%s: got %v, want %v", where, got, want)
	} else if want, ok := want.(container); ok {
		c.types(where, got.(container).Elem(), want.Elem())
	}
}

var sizes = types.SizesFor("gc", runtime.GOARCH)

func (c *comparison) named(where string, got, want *types.Named) bool {
	name := types.ObjectString(want.Obj(), nil)
	if want.Obj().Pkg() == nil {
		return got == want
	}
	if want.TypeArgs() != nil && !want.Obj().Exported() {
		return got.Obj().Pkg().Path()+"."+got.Obj().Name() == want.String() // it stays opaque
	}
	if got.Obj().Name() != want.Obj().Name() || got.Obj().Pkg().Path() != want.Obj().Pkg().Path() || got.TypeArgs().Len() != want.TypeArgs().Len() {
		return false
	}
	for i := range want.TypeArgs().Len() {
		c.types(where, got.TypeArgs().At(i), want.TypeArgs().At(i))
	}
	if got, want = got.Origin(), want.Origin(); c.seen[want.Obj()] {
		return true
	}
	c.seen[want.Obj()] = true
	name, _, _ = strings.Cut(strings.TrimPrefix(name, "type "), " ")
	c.types(name, got.Underlying(), want.Underlying())
	c.methods(name, got, want)
	c.methods(name, types.NewPointer(got), types.NewPointer(want))

	rt, inHost := c.imp.Type(got.Obj())
	if !inHost {
		return true
	}
	if size := sizes.Sizeof(got); size != int64(rt.Size()) || types.Comparable(got) != rt.Comparable() {
		c.t.Errorf("%s has size %d and comparable %t, unlike the host's", name, size, types.Comparable(got))
	}
	for _, m := range goabi.Methods(reflect.PointerTo(rt)) {
		if m.PkgPath == "" && (m.Type == nil || runtime.FuncForPC(m.Tfn).Name() == "runtime.unreachableMethod") {
			c.t.Errorf("the linker dropped %s.%s", name, m.Name)
		}
	}
	return true
}

func (c *comparison) structs(where string, got, want *types.Struct) bool {
	if got.NumFields() != want.NumFields() {
		return false
	}
	for i := range want.NumFields() {
		g, w := got.Field(i), want.Field(i)
		if g.Id() != w.Id() || g.Embedded() != w.Embedded() || got.Tag(i) != want.Tag(i) {
			return false
		}
		if w.Exported() || w.Embedded() {
			c.types(where+"."+w.Name(), g.Type(), w.Type())
		}
	}
	return true
}

func (c *comparison) signatures(where string, got, want *types.Signature) bool {
	if got.Params().Len() != want.Params().Len() || got.Results().Len() != want.Results().Len() ||
		got.TypeParams().Len() != want.TypeParams().Len() || got.Variadic() != want.Variadic() {
		return false
	}
	for i := range want.TypeParams().Len() {
		if g, w := got.TypeParams().At(i).Constraint(), want.TypeParams().At(i).Constraint(); unspaced(g) != unspaced(w) {
			return false
		}
	}
	for i := range want.Params().Len() {
		c.types(where, got.Params().At(i).Type(), want.Params().At(i).Type())
	}
	for i := range want.Results().Len() {
		c.types(where, got.Results().At(i).Type(), want.Results().At(i).Type())
	}
	return true
}

func unspaced(t types.Type) string { return strings.ReplaceAll(t.String(), " ", "") }

// methods compares method sets: the exported methods with their depth of
// embedding, and the unexported ones that make a type satisfy an interface.
func (c *comparison) methods(where string, got, want types.Type) {
	gotSet := types.NewMethodSet(got)
	for w := range types.NewMethodSet(want).Methods() {
		where := where + "." + w.Obj().Name()
		g := gotSet.Lookup(w.Obj().Pkg(), w.Obj().Name())
		switch {
		case !w.Obj().Exported():
			if g == nil && (types.IsInterface(want) || seals(w.Obj())) {
				c.t.Errorf("%s is missing", where)
			}
		case g == nil:
			c.t.Errorf("%s is missing", where)
		case len(g.Index()) != len(w.Index()):
			c.t.Errorf("%s is at %v, want %v", where, g.Index(), w.Index())
		default:
			c.types(where, g.Type(), w.Type())
		}
	}
}

// seals reports whether an exported interface of m's package has a method of
// that name.
func seals(m types.Object) bool {
	scope := m.Pkg().Scope()
	return slices.ContainsFunc(scope.Names(), func(name string) bool {
		obj := scope.Lookup(name)
		if !obj.Exported() || !types.IsInterface(obj.Type()) {
			return false
		}
		found, _, _ := types.LookupFieldOrMethod(obj.Type(), false, m.Pkg(), m.Name())
		return found != nil
	})
}

func BenchmarkImport(b *testing.B) {
	for _, use := range []string{
		"fmt", "fmt.Println", "os.Stdout", "strings.SplitSeq", "slices.Sort", "maps.Keys", "net/http", "net/http.Handler",
	} {
		path, name, selects := strings.Cut(use, ".")
		var files []*ast.File
		if selects {
			f, err := parser.ParseFile(token.NewFileSet(), "", fmt.Sprintf("package p; import x %q; var _ = x.%s", path, name), 0)
			if err != nil {
				b.Fatal(err)
			}
			files = append(files, f)
		}
		b.Run(use, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				imp, err := hosttest.NewImporter(token.NewFileSet(), std.All())
				if err == nil {
					_, err = imp.For(files).Import(path)
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
