package debugger

import (
	"context"
	"go/ast"
	"go/token"
	"io/fs"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"
	"weak"

	"github.com/graftgo/graft/internal/compiler/lower"
	"github.com/graftgo/graft/internal/engine"
	"github.com/graftgo/graft/internal/source/load"
)

// A program is one that has been compiled for the debugger.
type program struct {
	// funcs is indexed as the code does it. An expression may be the first to reach a function, so it grows.
	funcs atomic.Pointer[[]*function]

	mu          sync.Mutex // held while compiling
	debuggee    *engine.Debuggee
	sources     map[string]*Source // by the compiler's name for the file
	expressions map[expressionKey]*expression
}

// A function is a declaration, a literal or the body of a loop over a function. Each instance
// of a generic one is another.
type function struct {
	*lower.DebugFunc
	program *program
	sites   []site // one for each of its Stops
	start   location
	endLine int
	isEntry bool // it is main, or a test
}

// A site is a place where a function can stop.
type site struct {
	lower.DebugStop
	location
	endLine int
	fn      *function
	trap    atomic.Pointer[trap] // nil unless it has a breakpoint
}

type location struct {
	source *Source
	line   int
}

// An instance is what the code of one hands to enter.
type instance struct {
	*engine.DebugInstance
	debugger *Debugger
	program  *program
}

// Build compiles a graph for debugging. Its files are in fsys or, if that is nil, the operating system's.
// The compiler must not be used again.
func (d *Debugger) Build(ctx context.Context, c *engine.Compiler, g *load.Graph, fsys fs.FS) (*engine.Program, error) {
	debuggee, err := engine.NewDebuggee(ctx, c, g, isWritten)
	if err != nil {
		return nil, err
	}
	p := &program{
		debuggee:    debuggee,
		sources:     make(map[string]*Source),
		expressions: make(map[expressionKey]*expression),
	}
	// The host may close fsys once this has returned, so all files are looked for now.
	for _, pkg := range debuggee.Source.Packages {
		for _, file := range pkg.Files {
			name := debuggee.Source.Fset.File(file.FileStart).Name()
			p.sources[name] = findSource(fsys, name)
		}
	}
	p.funcs.Store(new([]*function))
	p.addFuncs()
	debuggee.Started = func(in *engine.DebugInstance) unsafe.Pointer {
		return unsafe.Pointer(&instance{DebugInstance: in, debugger: d, program: p})
	}

	d.placing.Lock()
	defer d.placing.Unlock()
	d.programs = append(d.programs, weak.Make(p))
	d.placeAll(p)
	return debuggee.Program, nil
}

// isWritten reports whether somebody has written pkg. The main package of a test has no file to show.
func isWritten(prog *load.Program, pkg *load.Package) bool {
	return len(pkg.Files) != 1 || path.Base(prog.Fset.File(pkg.Files[0].FileStart).Name()) != "_testmain.go"
}

// addFuncs adds the functions that have been compiled since the last call.
func (p *program) addFuncs() {
	funcs := *p.funcs.Load()
	for _, info := range p.debuggee.Funcs()[len(funcs):] {
		fn := &function{
			DebugFunc: info,
			program:   p,
			sites:     make([]site, len(info.Stops)),
			start:     p.locate(info.Syntax.Pos()),
			endLine:   p.locate(info.Syntax.End()).line,
		}
		fn.isEntry = fn.Name == "main.main" || isTest(info.Syntax, fn.start.source)
		for i, stop := range info.Stops {
			s := &fn.sites[i]
			s.DebugStop = stop
			s.location = p.locate(stop.Pos)
			s.endLine = s.line
			if stop.End.IsValid() {
				s.endLine = max(s.line, p.locate(stop.End).line)
			}
			s.fn = fn
		}
		funcs = append(funcs, fn)
	}
	p.funcs.Store(&funcs)
}

func (p *program) locate(pos token.Pos) location {
	where := p.debuggee.Source.Fset.Position(pos)
	source := p.sources[where.Filename]
	if source == nil { // A line directive has named it.
		source = &Source{Path: where.Filename}
		p.sources[where.Filename] = source
	}
	return location{source, where.Line}
}

// isTest reports whether node declares a function that "graft test" runs.
func isTest(node ast.Node, source *Source) bool {
	decl, ok := node.(*ast.FuncDecl)
	if !ok || decl.Recv != nil || !strings.HasSuffix(source.Path, "_test.go") {
		return false
	}
	for _, prefix := range []string{"Test", "Benchmark", "Example", "Fuzz"} {
		if strings.HasPrefix(decl.Name.Name, prefix) {
			return true
		}
	}
	return false
}
