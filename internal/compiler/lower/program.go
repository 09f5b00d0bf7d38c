// Package lower turns typed syntax into IR, a function at a time and on demand.
//
// Generic code is lowered once for each list of type arguments. Every variable
// whose address is needed becomes an Alloc, and escape analysis later decides
// where that lives. There is a file for each feature of the language. Where the
// spec leaves a choice, the code names the part of gc that it agrees with.
package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"strings"

	"github.com/graftgo/graft/internal/compiler/asm"
	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/source/hostpkg"
	"github.com/graftgo/graft/internal/source/load"
)

// A Program is the state of lowering a loaded program. It is not safe for
// concurrent use. Its methods panic with an *concrete.LimitError or a *load.Error
// if the source asks for what cannot be done.
type Program struct {
	Types     *concrete.Universe
	Observer  Observer
	Speculate bool // see speculate.go

	// Poll, if not nil, is called often, and may panic to abandon the program.
	Poll func()

	// Undefined has the stand-ins for functions that nothing defines, each with
	// the error for a program that reaches it.
	Undefined map[*ir.Symbol]*load.Error

	fset    *token.FileSet
	host    *hostpkg.Importer
	process Process
	guards  Guards // nil if the code has the process to itself
	target  *ir.Target
	runtime *emit.Runtime
	source  *load.Program

	packages  map[*types.Package]*load.Package
	decls     map[*types.Func]*declaration
	methods   map[string][]*types.Func // of types that are not generic, by name
	funcs     map[funcKey]*ir.Symbol
	wrappers  map[wrapperKey]*ir.Symbol
	bodies    map[*ir.Symbol]func() *ir.Func // not yet asked for
	funcvals  map[*ir.Symbol]*ir.Symbol
	globals   map[*types.Var]*root
	aliases   map[*types.Var]*types.Var
	hosted    map[hostKey]*hostFunc
	strings   map[string]*ir.Symbol
	caches    map[*concrete.Type]*ir.Symbol
	externals map[externalKey]*ir.Symbol
	hooks     map[string]*hostFunc
	names     linkerNames
	assembly  assembly

	instances int
	wanted    []*ir.Symbol // see TakeWanted
	// At is the position being lowered, for reporting a failure.
	At token.Pos
}

// A declaration is the source of a function or method.
type declaration struct {
	syntax       *ast.FuncDecl
	info         *types.Info
	pkg          *load.Package // nil for the host's generic source
	perIteration bool
}

type funcKey struct {
	obj  *types.Func
	args string
}

// maxInstances bounds the instances of generic functions and methods in a program.
const maxInstances = 50_000

// New returns a Program that has lowered nothing.
func New(host *hostpkg.Importer, process Process, guards Guards, target *ir.Target, runtime *emit.Runtime) *Program {
	p := &Program{
		host: host, process: process, guards: guards, target: target, runtime: runtime,
		packages: make(map[*types.Package]*load.Package), decls: make(map[*types.Func]*declaration),
		methods: make(map[string][]*types.Func),
		funcs:   make(map[funcKey]*ir.Symbol), wrappers: make(map[wrapperKey]*ir.Symbol),
		bodies: make(map[*ir.Symbol]func() *ir.Func), funcvals: make(map[*ir.Symbol]*ir.Symbol),
		globals: make(map[*types.Var]*root), aliases: make(map[*types.Var]*types.Var), hosted: make(map[hostKey]*hostFunc),
		strings: make(map[string]*ir.Symbol), caches: make(map[*concrete.Type]*ir.Symbol),
		externals: make(map[externalKey]*ir.Symbol), hooks: make(map[string]*hostFunc),
	}
	p.assembly = newAssembly(p)
	p.Types = concrete.NewUniverse(typeHost{p}, target)
	return p
}

// Add makes the declarations of source known, and returns the functions that
// initialise its packages, in the order in which they must run. Assembled has its .s files.
func (p *Program) Add(source *load.Program, assembled []*asm.Object) (inits []*ir.Symbol) {
	p.source, p.fset = source, source.Fset
	for _, pkg := range source.Packages {
		p.packages[pkg.Types] = pkg
		inits = append(inits, p.declarePackage(pkg)...)
	}
	p.addNames(source)
	p.addAssembly(assembled)
	return inits
}

// Lower returns the body of fn the first time that it is asked for. It returns
// nil after that, and for what is not a function of the program.
func (p *Program) Lower(fn *ir.Symbol) *ir.Func {
	body := p.bodies[fn]
	if body == nil {
		return nil
	}
	f := body()
	delete(p.bodies, fn)
	return f
}

// Restore makes Lower return f again.
func (p *Program) Restore(f *ir.Func) { p.bodies[f.Sym] = func() *ir.Func { return f } }

// Declared returns the functions and methods of pkg that are not generic.
func (p *Program) Declared(pkg *load.Package) (funcs []*ir.Symbol) {
	for _, file := range pkg.Files {
		for _, decl := range file.Decls {
			if syntax, ok := decl.(*ast.FuncDecl); ok && syntax.Body != nil {
				obj := pkg.Info.Defs[syntax.Name].(*types.Func)
				if sig := obj.Signature(); sig.TypeParams().Len()+sig.RecvTypeParams().Len() == 0 {
					funcs = append(funcs, p.function(obj, nil))
				}
			}
		}
	}
	return funcs
}

// Alias makes v another name for the variable earlier, whose package need not
// have been added yet.
func (p *Program) Alias(v, earlier *types.Var) { p.aliases[v] = earlier }

// want notes that data refers to the given functions. No call may lead to them.
func (p *Program) want(funcs ...*ir.Symbol) { p.wanted = append(p.wanted, funcs...) }

// TakeWanted returns the functions that data has come to refer to since the last call.
func (p *Program) TakeWanted() []*ir.Symbol {
	wanted := p.wanted
	p.wanted = nil
	return wanted
}

// Export returns, for a package-level function, the symbol of its funcval, and
// for a variable its own, with the type of that pointer. It returns nil for
// anything else.
func (p *Program) Export(obj types.Object) (*ir.Symbol, *concrete.Type) {
	p.At = obj.Pos()
	switch obj := obj.(type) {
	case *types.Func:
		if obj.Signature().TypeParams().Len() == 0 {
			return p.Funcval(p.function(obj, nil)), p.Types.Of(obj.Type(), nil)
		}
	case *types.Var:
		return p.global(obj).target, p.Types.Of(obj.Type(), nil).Pointer()
	}
	return nil, nil
}

func (p *Program) errorf(pos token.Pos, format string, args ...any) {
	panic(p.source.Errorf(pos, format, args...))
}

// define returns the symbol of a new function, which body will lower.
func (p *Program) define(name string, body func(*ir.Symbol) *ir.Func) *ir.Symbol {
	sym := &ir.Symbol{Name: name, Flags: ir.Loaded}
	p.bodies[sym] = func() *ir.Func { return body(sym) }
	return sym
}

// declaration returns the source of obj, or nil if the host has it compiled.
func (p *Program) declaration(obj *types.Func) *declaration {
	d, known := p.decls[obj]
	if !known {
		if syntax, info, ok := p.host.Decl(obj); ok {
			d = &declaration{syntax: syntax, info: info, perIteration: true}
		}
		p.decls[obj] = d
	}
	return d
}

// function returns the symbol of a function or method that has a declaration.
// The type arguments are those of the receiver, then its own.
func (p *Program) function(obj *types.Func, args []*concrete.Type) *ir.Symbol {
	key := funcKey{obj, concrete.Key(args)}
	if sym := p.funcs[key]; sym != nil {
		return sym
	}
	decl := p.declaration(obj)
	if decl.syntax.Body == nil {
		p.funcs[key] = p.bodyless(obj, decl.pkg)
		return p.funcs[key]
	}
	if len(args) > 0 {
		if p.instances++; p.instances > maxInstances {
			p.errorf(obj.Pos(), "generic code expands to more than %d functions", maxInstances)
		}
	}
	sig := obj.Signature()
	own := args[sig.RecvTypeParams().Len():]
	env := (*concrete.Env)(nil).With(sig.RecvTypeParams(), args).With(sig.TypeParams(), own)
	name := object.Prefix(obj.Pkg().Path()) + "." + obj.Name()
	if sig.Recv() != nil {
		name = methodName(p.Types.Of(sig.Recv().Type(), env), obj.Name())
	} else if decl.pkg != nil && decl.pkg.Linknames[obj] != "" {
		name = p.linkerName(obj)
	}
	p.funcs[key] = p.define(name+typeArgsName(own), func(sym *ir.Symbol) *ir.Func {
		return p.lowerDeclaration(sym, obj, decl, env, args)
	})
	return p.funcs[key]
}

func typeArgsName(args []*concrete.Type) string {
	if len(args) == 0 {
		return ""
	}
	names := make([]string, len(args))
	for i, t := range args {
		names[i] = t.LinkString()
	}
	return "[" + strings.Join(names, ",") + "]"
}

// methodName returns gc's name for a method of recv: p.T.M or p.(*T).M.
func methodName(recv *concrete.Type, method string) string {
	base, open, shut := recv, "", ""
	if recv.Object() == nil && recv.Kind == reflect.Pointer {
		base, open, shut = recv.Elem(), "(*", ")"
	}
	if obj := base.Object(); obj != nil && obj.Pkg() != nil {
		return object.Prefix(obj.Pkg().Path()) + "." + open + base.Name() + shut + "." + method
	}
	return "go:" + open + base.LinkString() + shut + "." + method
}

// typeHost answers the questions of the program's concrete.Universe.
type typeHost struct{ p *Program }

func (h typeHost) Type(obj *types.TypeName) (reflect.Type, bool) {
	if h.IsLoaded(obj.Pkg()) {
		return nil, false
	}
	return h.p.host.Type(obj)
}

func (h typeHost) Hash(t reflect.Type) uint32 { return h.p.process.TypeHash(t) }

func (h typeHost) IsLoaded(pkg *types.Package) bool { return h.p.packages[pkg] != nil }

func (h typeHost) MethodEntries(t *concrete.Type, m *concrete.Method) concrete.Entries {
	e := concrete.Entries{Ifn: h.p.interfaceEntry(t, m), Tfn: h.p.method(t, m)}
	h.p.want(e.Ifn, e.Tfn)
	return e
}

func (p *Program) poll() {
	if p.Poll != nil {
		p.Poll()
	}
}
