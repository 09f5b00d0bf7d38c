package lower

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/compiler/asm"
	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
	"github.com/graftgo/graft/internal/compiler/summary"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/source/hostpkg"
	"github.com/graftgo/graft/internal/source/load"
)

// A Program is the state of lowering a loaded program. It is not safe for
// concurrent use. Its methods panic with a *concrete.LimitError or a *load.Error
// if the source asks for what cannot be done.
type Program struct {
	Types    *concrete.Universe
	Observer Observer

	// The optimisations that lowering makes. They must be set before anything is lowered.
	Speculate  bool // see speculate.go
	Intrinsics bool // see package intrinsic

	// IsSession says that the packages are those of a session that imports others apart.
	IsSession bool

	// Poll, if not nil, is called often, and may panic to abandon the program.
	Poll func()

	// At is the position being lowered, for reporting a failure.
	At token.Pos

	// Undefined has the stand-ins for functions that nothing defines, each with
	// the error for a program that reaches it.
	Undefined map[*ir.Symbol]*load.Error

	host    *hostpkg.Importer
	process Process
	policy  policy
	unit    *irgen.Unit

	addProbes func(*function, ast.Node) // nil unless the code is for a debugger; see probe.go

	// The source. A session adds more of it, and source is then the latest.
	source   *load.Program
	fset     *token.FileSet
	packages map[*types.Package]*load.Package
	decls    map[*types.Func]*declaration
	methods  map[string][]*types.Func // of types that are not generic, by name
	aliases  map[*types.Var]*types.Var
	names    linkerNames
	assembly assembly
	patching patching
	imports  *summary.Importer // nil unless packages are compiled apart; see separate.go

	// The symbols that have been handed out.
	funcs     map[funcKey]*ir.Symbol
	wrappers  map[wrapperKey]*ir.Symbol
	funcvals  map[*ir.Symbol]*ir.Symbol
	hostFuncs map[hostKey]*hostFunc
	globals   map[*types.Var]*dataRef
	instances int // how many of funcs are generic

	bodies map[*ir.Symbol]func() *ir.Func // of the functions that Lower has yet to be asked for
	wanted []*ir.Symbol                   // see TakeWanted
}

// A declaration is the source of a function or method.
type declaration struct {
	load.Func
	info *types.Info
	pkg  *load.Package // nil for the host's generic source
}

// A funcKey identifies a function, or one instance of a generic one.
type funcKey struct {
	obj      *types.Func
	typeArgs string // from concrete.Key
}

// maxInstances bounds the instances of generic functions and methods in a program.
const maxInstances = 50_000

// New returns a Program that has lowered nothing. Guards is nil for code that has the process to itself.
func New(host *hostpkg.Importer, process Process, guards Guards, target *ir.Target, runtime *emit.Runtime) *Program {
	p := &Program{
		host:      host,
		process:   process,
		packages:  make(map[*types.Package]*load.Package),
		decls:     make(map[*types.Func]*declaration),
		methods:   make(map[string][]*types.Func),
		aliases:   make(map[*types.Var]*types.Var),
		funcs:     make(map[funcKey]*ir.Symbol),
		wrappers:  make(map[wrapperKey]*ir.Symbol),
		funcvals:  make(map[*ir.Symbol]*ir.Symbol),
		hostFuncs: make(map[hostKey]*hostFunc),
		globals:   make(map[*types.Var]*dataRef),
		bodies:    make(map[*ir.Symbol]func() *ir.Func),
	}
	p.Types = concrete.NewUniverse(typeHost{p}, target)
	p.unit = irgen.NewUnit(p.Types, target, runtime)
	p.unit.OnBox = p.observeBoxing
	p.unit.OnAssert = p.observeAssertion
	p.unit.DefineHelper = p.defineHelper
	p.policy = newPolicy(guards, p.unit)
	p.assembly = newAssembly(p)
	return p
}

// Add makes the declarations of source known, and returns the functions that
// initialise its packages, in the order in which they must run. Assembled has its .s files.
func (p *Program) Add(source *load.Program, assembled []*asm.Object) (inits []*ir.Symbol) {
	p.source = source
	p.fset = source.Fset
	for _, pkg := range source.Imported {
		p.packages[pkg.Types] = pkg
	}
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
	lowerBody := p.bodies[fn]
	if lowerBody == nil {
		return nil
	}
	f := lowerBody()
	delete(p.bodies, fn)
	return f
}

// Restore makes Lower return f again.
func (p *Program) Restore(f *ir.Func) { p.bodies[f.Sym] = func() *ir.Func { return f } }

// Abandon says that a session will go on without the program that was added last.
// Its methods are no longer candidates for the calls of later ones.
func (p *Program) Abandon(source *load.Program) {
	isAbandoned := func(method *types.Func) bool { return slices.Contains(source.Packages, p.packages[method.Pkg()]) }
	for name, methods := range p.methods {
		p.methods[name] = slices.DeleteFunc(methods, isAbandoned)
	}
}

// Declared returns the functions and methods of pkg that are not generic.
func (p *Program) Declared(pkg *load.Package) (funcs []*ir.Symbol) {
	for _, file := range pkg.Files {
		for _, decl := range file.Decls {
			syntax, ok := decl.(*ast.FuncDecl)
			if !ok || syntax.Body == nil {
				continue
			}
			obj := pkg.Info.Defs[syntax.Name].(*types.Func)
			if !isGeneric(obj) {
				funcs = append(funcs, p.function(obj, nil))
			}
		}
	}
	return funcs
}

// isGeneric reports whether fn, or its receiver, has type parameters.
func isGeneric(fn *types.Func) bool {
	sig := fn.Signature()
	return sig.TypeParams().Len() > 0 || sig.RecvTypeParams().Len() > 0
}

// Alias makes v another name for the variable earlier, whose package need not
// have been added yet.
func (p *Program) Alias(v, earlier *types.Var) { p.aliases[v] = earlier }

// want notes that data refers to the given functions. They must be compiled
// although there may be no call that leads to them.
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
		if !isGeneric(obj) {
			return p.Funcval(p.function(obj, nil)), p.Types.Of(obj.Type(), nil)
		}
	case *types.Var:
		return p.global(obj).target, p.Types.Of(obj.Type(), nil).Pointer()
	}
	return nil, nil
}

// Support returns the symbol of a function of Graft's own, which compiled code
// calls like one of the runtime's: it keeps none of its arguments.
func (p *Program) Support(key object.SupportKey) *ir.Symbol { return p.unit.Support(key) }

// errorf refuses the program. It does not return.
func (p *Program) errorf(pos token.Pos, format string, args ...any) {
	panic(p.source.Errorf(pos, format, args...))
}

func (p *Program) poll() {
	if p.Poll != nil {
		p.Poll()
	}
}

// define returns the symbol of a new function, which body will lower if it is asked for.
func (p *Program) define(name string, body func(*ir.Symbol) *ir.Func) *ir.Symbol {
	sym := &ir.Symbol{Name: name, Flags: ir.Loaded}
	p.bodies[sym] = func() *ir.Func { return body(sym) }
	return sym
}

// declaration returns the source of obj, or nil if the host has it compiled. A generic
// function of the host has source too, as the host cannot have compiled every instance.
func (p *Program) declaration(obj *types.Func) *declaration {
	d, known := p.decls[obj]
	if known {
		return d
	}
	if pkg := p.packages[obj.Pkg()]; pkg != nil {
		d = &declaration{Func: pkg.Funcs[obj], pkg: pkg}
		d.info = cmp.Or(d.Info, pkg.Info)
	} else if syntax, info, ok := p.host.Decl(obj); ok {
		d = &declaration{Func: load.Func{Syntax: syntax}, info: info}
	}
	p.decls[obj] = d
	return d
}

// function returns the symbol of a function or method that has a declaration.
// The type arguments are those of the receiver, then its own.
func (p *Program) function(obj *types.Func, typeArgs []*concrete.Type) *ir.Symbol {
	key := funcKey{obj, concrete.Key(typeArgs)}
	sym := p.funcs[key]
	if sym == nil {
		sym = p.newFunctionSymbol(obj, typeArgs)
		p.funcs[key] = sym
	}
	return sym
}

func (p *Program) newFunctionSymbol(obj *types.Func, typeArgs []*concrete.Type) *ir.Symbol {
	decl := p.declaration(obj)
	switch {
	case p.isImported(obj.Pkg()) && len(typeArgs) == 0:
		return p.imported(obj)
	case decl.Bodyless:
		return p.bodyless(obj, decl.pkg)
	}
	if len(typeArgs) > 0 {
		p.instances++
		if p.instances > maxInstances {
			p.errorf(obj.Pos(), "generic code expands to more than %d functions", maxInstances)
		}
	}
	sig := obj.Signature()
	ownArgs := typeArgs[sig.RecvTypeParams().Len():]

	var name string
	switch {
	case sig.Recv() != nil:
		name = methodName(p.Types.Of(sig.Recv().Type(), envOf(sig, typeArgs)), obj.Name())
	case decl.pkg != nil && decl.pkg.Linknames[obj] != "":
		name = p.linkerName(obj)
	default:
		name = object.Prefix(obj.Pkg().Path()) + "." + obj.Name()
	}
	name += typeArgsName(ownArgs)
	if decl.isPatchable() {
		return p.declaredEntry(name, obj, decl, typeArgs)
	}
	sym := p.define(name, func(sym *ir.Symbol) *ir.Func { return p.lowerDeclaration(sym, obj, decl, typeArgs) })
	p.identify(sym, obj, typeArgs)
	return sym
}

// typeArgsName returns the suffix for the name of an instance, such as "[int,string]".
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

// methodName returns gc's name for a method of recv: p.T.M or p.(*T).M. If the
// type belongs to no package, the name starts with "go:".
func methodName(recv *concrete.Type, method string) string {
	base := recv
	var before, after string
	if recv.Object() == nil && recv.Kind == reflect.Pointer {
		base = recv.Elem()
		before, after = "(*", ")"
	}
	if obj := base.Object(); obj != nil && obj.Pkg() != nil {
		return object.Prefix(obj.Pkg().Path()) + "." + before + base.Name() + after + "." + method
	}
	return "go:" + before + base.LinkString() + after + "." + method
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

func (h typeHost) IsImported(pkg *types.Package) bool { return h.p.isImported(pkg) }

func (h typeHost) IsSealed(pkg *types.Package) bool { return h.p.isSealed(pkg) }

func (h typeHost) InterfaceEntry(t *concrete.Type, m *concrete.Method) *ir.Symbol {
	return h.p.interfaceEntry(t, m)
}

func (h typeHost) HostInterfaceEntry(t *concrete.Type, m *concrete.Method) *ir.Symbol {
	if !h.p.isPlainHostMethod(m) {
		return nil
	}
	return h.p.interfaceEntry(t, m)
}

func (h typeHost) MethodEntries(t *concrete.Type, m *concrete.Method) concrete.Entries {
	entries := concrete.Entries{Ifn: h.p.interfaceEntry(t, m), Tfn: h.p.method(t, m)}
	h.p.want(entries.Ifn, entries.Tfn)
	return entries
}
