package modules

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/mod/module"
)

// A depth says how far the requirement graph is read below a module. Whatever it
// is, the module's go.mod is read and its requirements take part in the selection.
type depth int

const (
	// shallow stops there, unless that go.mod is too old to be complete.
	shallow depth = iota

	// asMain also reads the go.mod of each requirement, as for a main module.
	asMain

	// deep reads everything below, whatever each go.mod says.
	deep
)

// A graphReader walks the requirement graph, selecting versions as it goes.
type graphReader struct {
	*Workspace
	queue []visit
	seen  map[visit]bool // a module is visited again if it is reached at another depth
}

// A visit is a module whose go.mod is to be read, and how far to go below it.
type visit struct {
	module module.Version
	depth  depth
}

// readGraph selects versions from the whole requirement graph.
func (w *Workspace) readGraph(ctx context.Context) error {
	w.selected = make(map[string]string)
	g := &graphReader{Workspace: w, seen: make(map[visit]bool)}
	err := g.read(ctx)
	if err != nil {
		w.selected = nil
	}
	w.complete = err == nil
	return err
}

// read walks the graph until the selection is stable. Selecting a later version than a
// main module names can add to the queue, so that may take several rounds.
func (g *graphReader) read(ctx context.Context) error {
	for _, main := range g.mains {
		g.follow(g.requirements(main.file), main.GoVersion, asMain)
	}
	for len(g.queue) > 0 {
		if err := g.drain(ctx); err != nil {
			return err
		}
		if g.workFile != "" {
			g.revisitRaised()
			continue
		}
		if err := g.updateRoots(); err != nil {
			return err
		}
	}
	return nil
}

// drain reads the go.mod of each module in the queue, and of those that this adds to it.
func (g *graphReader) drain(ctx context.Context) error {
	for len(g.queue) > 0 {
		level := g.queue
		g.queue = nil
		g.prefetch(ctx, level)
		for _, at := range level {
			s, err := g.summary(ctx, at.module)
			if err != nil {
				return err
			}
			g.follow(s.requires, "go"+s.goLine, at.depth)
		}
	}
	return nil
}

// follow takes in the requirements of a go.mod that was reached at the given depth.
func (g *graphReader) follow(requires []module.Version, goVersion string, d depth) {
	for _, m := range requires {
		g.raise(m)
		switch {
		case d == deep || !prunes(goVersion):
			g.push(m, deep)
		case d == asMain:
			g.push(m, shallow)
		}
	}
}

// push queues a visit, unless that has been done before.
func (g *graphReader) push(m module.Version, d depth) {
	if g.settings.OpenStore == nil && g.main(m.Path) != nil && g.actual(m).Version != "" {
		return // with no store, the member's own go.mod has to speak for its published version
	}
	v := visit{module: m, depth: d}
	if !g.seen[v] {
		g.seen[v] = true
		g.queue = append(g.queue, v)
	}
}

// raised returns the selected version of m's module, if that is later than m.
func (g *graphReader) raised(m module.Version) (module.Version, bool) {
	v, ok := g.selected[m.Path]
	return module.Version{Path: m.Path, Version: v}, ok && v != m.Version
}

// updateRoots does what the go command does when the graph selects a later version
// than go.mod names: it reads the graph as if go.mod named that one.
func (g *graphReader) updateRoots() error {
	for _, m := range g.roots() {
		later, ok := g.raised(m)
		if !ok {
			continue
		}
		if g.lazy() && !slices.Contains(g.roots(), later) {
			// Packages may have been taken from the earlier version by now.
			return fmt.Errorf("updates to go.mod needed: its requirements select %v, not %s; to update it:\n\tgo mod tidy", later, m.Version)
		}
		g.push(later, shallow)
	}
	return nil
}

// revisitRaised is updateRoots for a workspace. Each member's go.mod is complete
// only for the versions that it names. Where the workspace selects a later one, that
// may import packages which no member has heard of, so it is read like a member itself,
// and the same goes for what it requires.
func (g *graphReader) revisitRaised() {
	requires := g.roots()
	for v := range g.seen {
		if v.depth != asMain {
			continue
		}
		if _, superseded := g.raised(v.module); superseded {
			requires = append(requires, v.module)
		} else {
			requires = append(requires, g.summaries[v.module].requires...)
		}
	}
	module.Sort(requires) // so that the first error is always the same
	for _, m := range requires {
		if later, ok := g.raised(m); ok {
			g.push(later, asMain)
		}
	}
}
