package engine

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/internal/compiler/compile"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/image"
	"github.com/graftgo/graft/internal/source/hostpkg"
)

// The keys of a cache stand for the executable, but a host decides what it exports only as
// it runs. One executable may give two engines different things under one name. So the key of
// a package also covers what the host has under each name that the package mentions.

// hostFacts is the build.Process of an engine. It is safe for concurrent use.
type hostFacts struct {
	image.Facts
	engine *Engine

	source object.Key // see hostpkg.Catalog.SourceSum

	mu    sync.Mutex
	names map[hostName]object.Key
}

type hostName struct{ path, name string }

func newHostFacts(e *Engine) *hostFacts {
	h := &hostFacts{
		Facts:  image.Facts{EntryABI0: assembly.HostEntry},
		engine: e,
		names:  make(map[hostName]object.Key),
	}
	h.source = e.catalog.SourceSum(h.describe)
	return h
}

func (h *hostFacts) Fingerprint(path, name string) object.Key {
	h.mu.Lock()
	defer h.mu.Unlock()
	key, known := h.names[hostName{path, name}]
	if known {
		return key
	}
	catalog := h.engine.catalog
	s, isCompiled := catalog.Symbol(path, name)
	if !isCompiled {
		return object.Key{} // it is a mistake, or else generic and so part of h.source
	}
	d := object.Describe("host").Text(path).Text(name).Flag(catalog.IsStandard(path + "." + name))
	key = h.describe(d, s).Sum()
	h.names[hostName{path, name}] = key
	return key
}

// describe appends all that the compiler learns of s.
func (h *hostFacts) describe(d object.Description, s host.Symbol) object.Description {
	if s.Validate() != nil {
		return d // no package that mentions it will compile
	}
	d = d.Number(int64(s.Kind))
	if s.Kind != host.Untyped {
		d = h.describeType(d, s.Type())
	}
	value := reflect.ValueOf(s.Value)
	switch s.Kind {
	case host.Func:
		name, static := h.CodeName(value)
		return d.Text(name).Flag(static).Flag(h.IsPermanent(value))
	case host.Var:
		return d.Flag(h.IsPermanent(value))
	case host.Type:
		return d
	}
	return d.Text(value.Type().String()).Text(hostpkg.ConstantText(s))
}

// describeType appends what tells t from any other type, in any process of this executable.
func (h *hostFacts) describeType(d object.Description, t reflect.Type) object.Description {
	d = d.Text(t.PkgPath()).Text(t.String()).Number(int64(h.TypeHash(t)))
	descriptor := goabi.TypeOf(t)
	switch {
	case descriptor.IsCompiledIn():
		return d
	case t.Name() != "" || t.Kind() == reflect.Interface:
		// Loaded code has made it. In another process, other source may have made one that has
		// the same name and hash, but not the same fields.
		return d.Number(processID).Number(int64(descriptor.Addr()))
	}
	for _, part := range partsOf(t) {
		d = h.describeType(d, part)
	}
	return d
}

// processID is all but sure to differ from that of any other process.
var processID = rand.Int64()

// partsOf returns the types that a type literal, other than an interface, is made of.
func partsOf(t reflect.Type) (parts []reflect.Type) {
	switch t.Kind() {
	case reflect.Struct:
		for f := range t.Fields() {
			parts = append(parts, f.Type)
		}
		return parts
	case reflect.Func:
		return slices.AppendSeq(slices.Collect(t.Ins()), t.Outs())
	case reflect.Map:
		return []reflect.Type{t.Key(), t.Elem()}
	}
	return []reflect.Type{t.Elem()}
}

func (h *hostFacts) HasLinkerName(name string) bool {
	return h.CheckLinked(object.LinkedFunc, name) == nil || h.CheckLinked(object.LinkedVar, name) == nil
}

// settingsKey stands for the settings that change the code of every package.
func (e *Engine) settingsKey(cfg compile.Config) object.Key {
	d := object.Describe("settings").Flag(cfg.Guards != nil).Flag(cfg.ListUses).Flag(cfg.DescribeClosures)
	d = d.Flag(e.cfg.SharesGlobals).Key(e.hostFacts().source)
	for _, p := range e.cfg.Imports {
		for _, edit := range p.Edits() {
			d = d.Text(p.Path).Text(edit)
		}
	}
	return d.Sum()
}
