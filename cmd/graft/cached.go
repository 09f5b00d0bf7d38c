package main

import (
	"context"
	"os"

	"github.com/graftgo/graft/internal/engine"
	"github.com/graftgo/graft/internal/engine/cache"
	"github.com/graftgo/graft/internal/engine/slot"
	"github.com/graftgo/graft/internal/object/wire"
	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/perfmap"
	"github.com/graftgo/graft/internal/source/goenv"
	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/source/modules"
)

// cacheRoot returns the directory of the cache, or "" if none is to be used.
func cacheRoot() string {
	root, ok := cache.UserRoot()
	debug := os.Getenv("GRAFTDEBUG")
	if !ok || debug != "" && debug != perfmap.Setting { // the other settings are for the compiler, so it must run
		return ""
	}
	return root
}

// findSlot returns the slot for the program that cfg would load from target, or nil.
func findSlot(cfg *load.Config, env goenv.Env, target load.Target, guarded bool) *slot.Slot {
	c, ok := cache.Open(cacheRoot())
	if !ok {
		return nil
	}
	use := "run"
	if guarded {
		use = "run -guard"
	}
	return slot.ForTarget(c, use, cfg, env, target)
}

// link links a program into p: the one in s if that is still good, and otherwise the one
// that read finds with cfg.
func (p *process) link(s *slot.Slot, cfg *load.Config, read engine.Reader) (*engine.Package, error) {
	if pkg, ok := p.linkCached(s); ok {
		return pkg, nil
	}
	cfg.Journal = s.Journal()
	g, err := read(cfg)
	if err != nil {
		return nil, err
	}
	n := takeNotes(g)
	if err := p.become(n); err != nil {
		return nil, err
	}
	p.compiled = true
	compiled, err := p.compiler.Build(context.Background(), g)
	if err != nil {
		return nil, err
	}
	if p.testing && s != nil {
		p.code = slot.Identify(compiled.Flat, wire.Encode(&p.notes, transferNotes))
	}
	// The program may exit at any moment, so it does not start until its entry is whole.
	wait := s.Put(compiled.Flat, wire.Encode(&p.notes, transferNotes))
	defer wait()
	return compiled.Link(guard.Config{})
}

// linkCached links what another process has left in s. Any failure is only a miss: the
// entry may be damaged, or need a type of the host that only the compiler could find.
func (p *process) linkCached(s *slot.Slot) (*engine.Package, bool) {
	build, ok := s.Get()
	if !ok {
		return nil, false
	}
	defer build.Close()
	n, ok := wire.Decode(build.Notes, transferNotes)
	if !ok || p.become(*n) != nil {
		return nil, false
	}
	pkg, err := p.engine.Restore(build.Flat).Link(guard.Config{})
	return pkg, err == nil
}

// notes are what the command needs to know about a program, other than its code.
type notes struct {
	origin     load.Origin
	imports    []string // from the standard library
	self       selfUse
	unprofiled bool        // it cannot read the heap profile
	code       slot.CodeID // only of tests, whose results are kept under it
}

func takeNotes(g *load.Graph) notes {
	return notes{origin: g.Origin, imports: g.HostImports, self: findSelfUse(g), unprofiled: !canReadHeapProfile(g)}
}

func transferNotes(s *wire.Stream, n *notes) {
	s.Text(&n.origin.Package)
	transferModule(s, &n.origin.Main)
	wire.List(s, &n.origin.Deps, transferModule)
	wire.List(s, &n.origin.Tags, (*wire.Stream).Text)
	s.Text(&n.origin.LinkFlags)
	s.Text(&n.origin.GODEBUG)
	wire.List(s, &n.imports, (*wire.Stream).Text)
	s.Flag(&n.self.Arg0)
	s.Flag(&n.self.Executable)
	s.Flag(&n.unprofiled)
	s.Fixed(n.code[:])
}

func transferModule(s *wire.Stream, m *modules.Module) {
	s.Text(&m.Path)
	s.Text(&m.Version)
	s.Text(&m.GoVersion)
	s.Text(&m.Replacement.Path)
	s.Text(&m.Replacement.Version)
	s.Text(&m.Sum)
}
