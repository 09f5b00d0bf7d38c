// Package repl keeps the top-level state of Engine.Eval and of "graft repl".
//
// An input is any mix of imports, declarations, statements and expressions. It is
// cut into steps, and each step is written out as a package of its own, whose
// checker is given only the earlier objects that it mentions. So the cost of an input
// does not depend on how many came before it.
//
//	text -> split -> items -> steps -> drafts -> packages -> code
//
// All the steps are compiled before any runs, and the scope changes only once they
// have all run to the end. When a name gets a new meaning, the declarations that use
// it are compiled again; see [followers].
package repl

import (
	"context"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"sync"

	"github.com/graftgo/graft/internal/engine"
	"github.com/graftgo/graft/internal/source/goenv"
	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/source/modules"
)

// A Config says how a session differs from that of Engine.Eval.
type Config struct {
	// Dir is a directory whose module the inputs may import from, with these settings.
	Dir     string
	Tags    []string
	Linker  goenv.Linker
	Modules modules.Settings

	// Patient keeps declarations that use undefined names; see [HeldError].
	Patient bool
}

// A Session is safe for concurrent use. Inputs are compiled one at a time, and run
// side by side.
type Session struct {
	compiler *engine.Session
	patient  bool
	position func(token.Pos) token.Position

	mu      sync.Mutex // taken after the compiler's lock
	top     *scope
	loader  *load.Incremental
	catalog *catalog
}

// New returns a session in which nothing is declared. It ends with the engine.
func New(e *engine.Engine, cfg Config) (*Session, error) {
	compiler, err := e.NewSession()
	if err != nil {
		return nil, err
	}
	settings := compiler.LoadConfig()
	settings.Tags, settings.Linker, settings.Modules = cfg.Tags, cfg.Linker, cfg.Modules
	loader := settings.Incremental(cfg.Dir)
	return &Session{
		compiler: compiler, patient: cfg.Patient, position: settings.Fset.Position,
		top: newScope(), loader: loader, catalog: newCatalog(loader, e.Imports(), settings.Unsafe),
	}, nil
}

// An Input is some text to evaluate.
type Input struct {
	Name string // stands for a file name in positions
	Text string

	// Address asks for pointers to the values of the last expression, so that an
	// interface is not converted. The expression may then be a type too, and the
	// pointer is nil.
	Address bool
}

// A HeldError reports declarations whose only fault is to use what is not declared
// yet. They are tried again whenever one of those names is, which lets functions
// that call each other be entered one at a time.
type HeldError struct {
	Errors         load.ErrorList
	Names, Awaited []string
}

func (e *HeldError) Error() string {
	return e.Errors.Error() + "\n" + strings.Join(e.Names, ", ") + ": waiting for " + strings.Join(e.Awaited, ", ")
}

// exclusive calls fn with the session and the host's types to itself.
func (s *Session) exclusive(ctx context.Context, fn func() error) error {
	return s.compiler.Exclusive(ctx, func() error {
		s.mu.Lock()
		defer s.mu.Unlock()
		defer s.top.rewind()
		// A package that failed, or was only looked at, may have been edited since.
		s.loader.Forget()
		return fn()
	})
}

// A Program is a compiled input.
type Program struct {
	// Notes say what else the input changes, or fails to.
	Notes []string
	// HasMain is set if the input is a file that declares func main.
	HasMain bool

	session     *Session
	imports     *load.Program // nil unless it imports source packages for the first time
	initImports func()
	code        engine.Addition
	results     []Result
	changes     []change
}

// Compile compiles an input, and changes nothing yet.
func (s *Session) Compile(ctx context.Context, in Input) (*Program, error) {
	p := &Program{session: s}
	err := s.exclusive(ctx, func() error {
		b := s.newBuilder(ctx, in)
		err := b.check()
		if err == nil {
			err = b.checkEntry()
		}
		if err != nil {
			b.release()
			return err
		}
		if p.imports = s.loader.Imports(b.fragments); p.imports != nil {
			added, err := s.compiler.Add(ctx, p.imports, nil, "")
			if err != nil {
				return err
			}
			p.initImports = added.Init
		}
		p.Notes, p.results, p.changes = b.notes, b.results, s.top.rewind()
		p.HasMain = b.script.isFile && slices.ContainsFunc(p.changes, func(c change) bool { return c.key == "main" })
		p.code, err = s.compiler.Add(ctx, s.loader.Program(b.fragments), b.aliases, EntryFunc)
		return err
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// Run runs p, once, under the engine's guards. It calls show, under them too, as
// each result is ready. The input's declarations take effect if it returns nil.
func (p *Program) Run(ctx context.Context, show func(Result)) error {
	s := p.session
	if p.imports != nil {
		if err := s.compiler.Run(ctx, p.initImports); err != nil {
			return err
		}
		s.locked(func() { s.loader.Initialised(p.imports) })
	}
	shows := make([]func(...any), len(p.results))
	for i, r := range p.results {
		shows[i] = func(values ...any) {
			for j, v := range values {
				r.Values[j].Value = v
			}
			show(r)
		}
	}
	err := s.compiler.Run(ctx, func() {
		p.code.Init()
		p.code.Entry.Interface().(func([]func(...any)))(shows)
	})
	if err == nil {
		s.locked(func() { s.top.commit(p.changes) })
	}
	return err
}

func (s *Session) locked(fn func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fn()
}

// operand checks an input that ends in an expression or a type, and describes that.
func (s *Session) operand(ctx context.Context, in Input) (types.TypeAndValue, error) {
	b := s.newBuilder(ctx, in)
	b.checkOnly, b.takesType = true, true
	defer b.release()
	err := b.check()
	if err == nil && b.operand.Type == nil {
		err = b.start.from(len(b.start.text) - len(strings.TrimLeft(b.start.text, " \t"))).errorf("not an expression")
	}
	return b.operand, err
}

// TypeOf returns the type of an expression without running it. For a type, it
// returns what that is made of, and its methods.
func (s *Session) TypeOf(ctx context.Context, in Input) (text string, err error) {
	err = s.exclusive(ctx, func() error {
		// Generic functions and types are no expressions until they are instantiated.
		switch obj := s.top.object(strings.TrimSpace(in.Text)).(type) {
		case *types.Func:
			text = typeString(obj.Type())
			return nil
		case *types.TypeName:
			text = declarationOf(obj.Type())
			return nil
		}
		tv, err := s.operand(ctx, in)
		switch {
		case err != nil:
		case tv.IsType():
			text = declarationOf(tv.Type)
		case tv.IsVoid():
			text = "no value"
		default:
			text = typeString(tv.Type)
		}
		return err
	})
	return text, err
}

func declarationOf(t types.Type) string {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok {
		return typeString(types.Unalias(t))
	}
	lines := []string{"type " + typeString(named) + " " + typeString(named.Underlying())}
	for m := range named.Methods() {
		if isVisible(m) {
			sig := m.Signature()
			lines = append(lines, "func ("+typeString(sig.Recv().Type())+") "+m.Name()+strings.TrimPrefix(typeString(sig), "func"))
		}
	}
	return strings.Join(lines, "\n")
}

// isVisible reports whether an input may refer to a field or method.
func isVisible(obj types.Object) bool {
	return obj.Exported() || obj.Name() != "_" && obj.Pkg() != nil && obj.Pkg().Path() == "main"
}
