package engine

import (
	"reflect"
	"sync"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/internal/compiler/compile"
	"github.com/graftgo/graft/internal/object"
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

	mu      sync.Mutex
	names   map[hostName]object.Key
	sources map[string]object.Key // by path
}

type hostName struct{ path, name string }

func newHostFacts(e *Engine) *hostFacts {
	return &hostFacts{
		Facts:   image.Facts{EntryABI0: assembly.HostEntry},
		engine:  e,
		names:   make(map[hostName]object.Key),
		sources: make(map[string]object.Key),
	}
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
		// It is generic, or a mistake. There is no end to those, so they are not remembered.
		return h.source(path)
	}
	d := object.Describe("host").Text(path).Text(name).Key(h.source(path)).Flag(catalog.IsStandard(path + "." + name))
	key = h.describe(d, s).Sum()
	h.names[hostName{path, name}] = key
	return key
}

func (h *hostFacts) source(path string) object.Key {
	if _, known := h.sources[path]; !known {
		h.sources[path] = h.engine.catalog.SourceSum(path)
	}
	return h.sources[path]
}

// describe appends all that the compiler learns of s.
func (h *hostFacts) describe(d object.Description, s host.Symbol) object.Description {
	if s.Validate() != nil {
		return d // no package that mentions it will compile
	}
	d = d.Number(int64(s.Kind))
	if s.Kind != host.Untyped {
		t := s.Type()
		d = d.Text(t.PkgPath()).Text(t.String()).Number(int64(h.TypeHash(t)))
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

func (h *hostFacts) HasLinkerName(name string) bool {
	return h.CheckLinked(object.LinkedFunc, name) == nil || h.CheckLinked(object.LinkedVar, name) == nil
}

// settingsKey stands for the settings that change the code of every package.
func (e *Engine) settingsKey(cfg compile.Config) object.Key {
	d := object.Describe("settings").Flag(cfg.Guards != nil).Flag(cfg.ListUses).Flag(cfg.DescribeClosures)
	for _, p := range e.cfg.Imports {
		for _, edit := range p.Edits() {
			d = d.Text(p.Path).Text(edit)
		}
	}
	return d.Sum()
}
