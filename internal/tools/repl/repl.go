// Package repl keeps the top-level state of Engine.Eval and of "graft repl".
//
// An input is any mix of imports, declarations, statements and expressions. The
// compiler takes only packages, so each input is turned into a few of those:
//
//	text
//	  -> chunks    what the parser can take at once (split.go)
//	  -> items     single declarations and statements (item.go)
//	  -> steps     runs of items in which each name has one meaning (step.go)
//	  -> drafts    a step written out as Go files, and type-checked (draft.go)
//	  -> packages  whose names are entered in the session's scope (bind.go)
//
// For example, "x := 1; func f() int { return x }; f()" has two steps. The first
// defines x. The second declares f, calls it and shows the result.
//
// Three things always hold:
//
//   - The checker of a step is given only the earlier objects that the step mentions.
//     So the cost of an input does not depend on how many came before it.
//   - All the steps are compiled before any runs, and the scope changes only once they
//     have all run to the end. An input that fails declares nothing.
//   - Compiled code never changes. When a name gets a new meaning, the declarations
//     that use it are compiled again; see [dependents].
package repl

import (
	"context"
	"go/token"
	"reflect"
	"slices"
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

	// HoldUndefined keeps a declaration that uses undefined names until those are
	// declared, in place of discarding it; see [HeldError].
	HoldUndefined bool
}

// A Session is a top-level scope that inputs add to. It is safe for concurrent use.
// Inputs are compiled one at a time, and run side by side.
type Session struct {
	compiler      *engine.Session
	holdUndefined bool
	position      func(token.Pos) token.Position

	mu       sync.Mutex // guards the fields below; taken after the compiler's lock
	top      *scope
	loader   *load.Incremental
	packages *packageIndex

	typeHomes  []typeHome    // see outdated.go
	unusedLast reflect.Value // the variable that has LastName, if no code refers to it
}

// New returns a session in which nothing is declared. It ends with the engine.
func New(e *engine.Engine, cfg Config) (*Session, error) {
	compiler, err := e.NewSession(cfg.Dir != "")
	if err != nil {
		return nil, err
	}
	settings := compiler.LoadConfig()
	settings.Tags = cfg.Tags
	settings.Linker = cfg.Linker
	settings.Modules = cfg.Modules
	loader := compiler.Incremental(settings, cfg.Dir)
	return &Session{
		compiler:      compiler,
		holdUndefined: cfg.HoldUndefined,
		position:      settings.Fset.Position,
		top:           newScope(),
		loader:        loader,
		packages:      newPackageIndex(loader, e.Imports(), settings.Unsafe),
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

	// NameValue asks for the first value of the last expression to become a variable called [LastName].
	NameValue bool

	// Record asks for [Program.Record].
	Record bool

	// Comment is whole lines of comment that document the first declaration, and were an input of their own.
	Comment string
}

// exclusive calls fn with the session and the host's types to itself. Whatever fn
// sets in the scope is undone afterwards.
func (s *Session) exclusive(ctx context.Context, fn func() error) error {
	return s.compiler.Exclusive(ctx, func() error {
		s.mu.Lock()
		defer s.mu.Unlock()
		defer s.top.rollback()
		// A package that failed, or was only looked at, may have been edited since.
		s.loader.Forget()
		return fn()
	})
}

// locked calls fn with the session to itself.
func (s *Session) locked(fn func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fn()
}

// A Program is a compiled input.
type Program struct {
	// Notes say what else the input changes, or fails to.
	Notes []string
	// HasMain is set if the input is a file that declares func main.
	HasMain bool
	// Record is nil unless the input asks for it.
	Record *Record

	session     *Session
	imports     *load.Program // nil unless it imports source packages for the first time
	initImports func()
	code        engine.Addition
	results     []Result // Run fills in their values
	changes     []change // Run commits them to the scope
}

// Compile compiles an input, and changes nothing yet.
func (s *Session) Compile(ctx context.Context, in Input) (*Program, error) {
	p := &Program{session: s}
	err := s.exclusive(ctx, func() error { return p.compile(ctx, in) })
	if err != nil {
		return nil, err
	}
	return p, nil
}

// compile fills in p. The caller has the session to itself.
func (p *Program) compile(ctx context.Context, in Input) error {
	s := p.session
	b := s.newBuilder(ctx, in)
	err := b.checkSteps()
	if err == nil {
		err = b.checkEntry()
	}
	if err != nil {
		b.release()
		return err
	}

	// New imports are a program of their own, because they stay initialised even if
	// the input itself goes on to fail.
	p.imports = s.loader.Imports(b.fragments)
	if p.imports != nil {
		added, err := s.compiler.Add(ctx, engine.Input{Program: p.imports})
		if err != nil {
			return err
		}
		p.initImports = added.Init
	}

	if b.record != nil {
		for v, earlier := range b.aliases {
			b.record.Continues[v] = earlier
		}
	}
	if b.mentionsLast {
		s.unusedLast = reflect.Value{}
	}
	p.Record = b.record
	p.Notes = b.notes
	p.results = b.results
	p.changes = s.top.rollback()
	p.HasMain = b.script.isFile && slices.ContainsFunc(p.changes, func(c change) bool { return c.key == "main" })
	p.code, err = s.compiler.Add(ctx, engine.Input{
		Program:        s.loader.Program(b.fragments),
		Aliases:        b.aliases,
		Entry:          EntryFunc,
		OnlyStatements: !b.declares,
	})
	if !b.declares && p.changes == nil {
		b.release()
	}
	return err
}

// Run runs p, once, under the engine's guards. It calls show, under them too, as
// each result is ready. The input's declarations take effect if it returns nil.
func (p *Program) Run(ctx context.Context, show func(Result)) error {
	s := p.session
	defer p.code.Done()
	if p.imports != nil {
		if err := s.compiler.Run(ctx, p.initImports); err != nil {
			return err
		}
		s.locked(func() { s.loader.Initialised(p.imports) })
	}

	// The generated code passes the values of its i-th result to callbacks[i].
	// One more argument, if there is one, points to the variable that has LastName.
	var last any
	callbacks := make([]func(...any), len(p.results))
	for i, result := range p.results {
		callbacks[i] = func(values ...any) {
			if n := len(result.Values); len(values) > n {
				values, last = values[:n], values[n]
			}
			for j, v := range values {
				result.Values[j].Value = v
			}
			show(result)
		}
	}
	err := s.compiler.Run(ctx, func() {
		p.code.Init()
		entry := p.code.Entry.Interface().(func([]func(...any), func()))
		entry(callbacks, func() {})
	})
	if err != nil {
		return err
	}
	s.locked(func() {
		s.top.commit(p.changes)
		if last != nil {
			s.replaceLast(last)
		}
	})
	return nil
}
