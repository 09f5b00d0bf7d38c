package load

import (
	"maps"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/source/modules"
)

// An Origin says what a program was made from, as the go command records in a binary.
type Origin struct {
	Package string           // the import path of the root
	Main    modules.Module   // the root's module; zero if it has none
	Deps    []modules.Module // the others that supply a package, sorted

	Tags      []string
	LinkFlags string
	GODEBUG   string
}

func (l *loader) origin(root *unit) Origin {
	deps := make(map[string]modules.Module)
	for _, u := range l.units {
		if m := u.Module; m.Path != "" && m.Path != root.Module.Path {
			deps[m.Path] = m
		}
	}
	byPath := func(a, b modules.Module) int { return strings.Compare(a.Path, b.Path) }
	return Origin{
		Package:   root.ImportPath,
		Main:      root.Module,
		Deps:      slices.SortedFunc(maps.Values(deps), byPath),
		Tags:      l.cfg.Tags,
		LinkFlags: l.cfg.Linker.Flags,
		GODEBUG:   l.prog.GODEBUG,
	}
}
