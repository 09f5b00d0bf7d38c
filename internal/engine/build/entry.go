package build

import (
	"github.com/graftgo/graft/internal/compiler/summary"
	"github.com/graftgo/graft/internal/object/codec"
	"github.com/graftgo/graft/internal/object/wire"
	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/source/outline"
)

// An entry is a compiled package, as the cache has it.
type entry struct {
	// What it was made from, besides its key.
	inputs []load.Input
	demand outline.Demand
	uses   []summary.Use

	hasInitCode bool
	summary     summary.Summary
	object      []byte // an object.Package; as bytes it is smaller, and the collector need not scan it
}

func transferEntry(s *wire.Stream, e *entry) {
	wire.List(s, &e.inputs, func(s *wire.Stream, in *load.Input) {
		wire.Number(s, &in.Kind)
		s.Text(&in.Name)
		codec.Key(s, &in.Sum)
	})
	s.Blob((*[]byte)(&e.demand.Live))
	s.Blob((*[]byte)(&e.demand.Public))
	wire.List(s, &e.uses, func(s *wire.Stream, use *summary.Use) {
		s.Text(&use.Path)
		codec.Key(s, &use.Sum)
		s.Blob(&use.Records)
	})
	s.Flag(&e.hasInitCode)
	s.Blob((*[]byte)(&e.summary))
	s.Blob(&e.object)
}
