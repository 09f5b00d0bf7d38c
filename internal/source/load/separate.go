package load

import (
	"cmp"
	"errors"
	"go/types"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/source/outline"
)

// This file checks the packages of a program one at a time, each against the skeletons of
// its imports. So only those need be checked that must be compiled, and the syntax of each
// can go once it has been. The steps are:
//
//	nodes := g.Separate(...)          each has a key, by which earlier work on it can be found
//	g.SetDemands(...)                 what each must compile
//	g.Prepare(nodes that may be checked)
//	node.Check()                      side by side, each after its imports

// A separableImporter is an Importer whose packages can be readied for checks that overlap with compiling.
type separableImporter interface {
	PackageName(path string) string
	// ImportNames is Import for files that use only the given names.
	ImportNames(path string, names []string) (*types.Package, error)
	// Settle does the work that would otherwise be put off until the compiler asks.
	Settle()
}

// Process says what the separate checking of packages must know about the host.
type Process interface {
	// Fingerprint stands for all that compiled code may assume of a name in a host package.
	Fingerprint(path, name string) object.Key
	// HasLinkerName reports whether go:linkname can reach a function or variable of that name.
	HasLinkerName(name string) bool
}

// ErrInseparable says that a program can be checked only as a whole.
var ErrInseparable = errors.New("the packages cannot be checked apart")

// A Node is a source package of a [Graph].
type Node struct {
	Path    string
	Imports []*Node
	IsRoot  bool
	// Rank is its place in the order of positions.
	Rank int
	// Key stands for all that checking and lowering it depends on, apart from its [Input] files,
	// its demand, and the settings of the engine.
	Key object.Key

	g      *Graph
	unit   *unit
	linked *outline.Package

	sharedNames []string // see [Program.SharedNames]
	skeleton    func() (*skeleton, error)
}

// Separate returns the packages of a graph that was read with a [Store], each after its imports.
// The error may be [ErrInseparable].
func (g *Graph) Separate(process Process) ([]*Node, error) {
	l := g.l
	var nodes []*Node
	for _, u := range g.order {
		if u.outline == nil {
			u.key = u.contentKey(u.files)
			u.outline = outline.New(l.outlineSource(u))
		}
		n := &Node{Path: u.Path, IsRoot: u == g.root, Rank: u.rank, g: g, unit: u}
		n.skeleton = sync.OnceValues(n.checkSkeleton)
		for _, dep := range u.imports {
			n.Imports = append(n.Imports, dep.node)
		}
		n.linked = outline.Link(u.outline, l.linkedOutline, process.Fingerprint)
		u.node = n
		nodes = append(nodes, n)
	}

	if slices.ContainsFunc(nodes, (*Node).hasClashingImports) {
		return nil, ErrInseparable // checking the whole program reports it
	}

	// Whether the host has a package at the root's path shows only once its types are declared.
	if root := g.root; root != nil && root.Path != "main" {
		if err := g.Prepare(nodes); err != nil {
			return nil, err
		}
		l.avoidMentionedPath(root)
		root.node.Path = root.Path
	}
	l.prefixes = make(map[string]bool)
	for _, u := range l.units {
		l.prefixes[object.Prefix(u.Path)] = true
	}
	shareLinknames(nodes, process)
	for _, n := range nodes {
		n.Key = n.key()
	}
	return nodes, nil
}

// linkedOutline returns the outline of the source package at path, or nil for one of the host.
func (l *loader) linkedOutline(path string) *outline.Package {
	if _, isHost := l.host[path]; isHost || path == "unsafe" {
		return nil
	}
	return l.units[path].node.linked
}

// shareLinknames finds the linker names that a go:linkname line may make common to several packages.
func shareLinknames(nodes []*Node, process Process) {
	byPrefix := make(map[string]*Node)
	users := make(map[string][]*Node)
	for _, n := range nodes {
		byPrefix[object.Prefix(n.Path)] = n
		for _, name := range n.linked.Linknames {
			users[name] = append(users[name], n)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(users)) {
		sharers := slices.Compact(users[name])
		prefix, _ := object.SplitSymbol(name)
		owner := byPrefix[prefix]
		if owner != nil && !slices.Contains(sharers, owner) {
			sharers = append(sharers, owner)
		}
		if len(sharers) == 1 || owner == nil && process.HasLinkerName(name) {
			continue
		}
		for _, n := range sharers {
			n.sharedNames = append(n.sharedNames, name)
		}
	}
}

func (n *Node) key() object.Key {
	cfg := n.g.l.cfg
	d := object.Describe("package").Key(n.unit.key).Key(n.linked.Fingerprint()).Text(n.Path)
	d = d.Flag(n.IsRoot).Flag(cfg.Main && n.Path == "main").Flag(cfg.Unsafe).Flag(cfg.Assembly)
	for _, imp := range n.linked.Imports {
		d = d.Text(imp.Name).Flag(n.g.l.linkedOutline(imp.Path) == nil)
	}
	d = d.Number(int64(len(n.sharedNames)))
	for _, name := range n.sharedNames {
		d = d.Text(name)
	}
	for _, symbol := range slices.Sorted(maps.Keys(cfg.Linker.Strings)) {
		if strings.HasPrefix(symbol, n.Path+".") {
			d = d.Text(symbol).Text(cfg.Linker.Strings[symbol])
		}
	}
	return d.Sum()
}

// SetDemands works out what each package must compile. Earlier returns what has been compiled
// of a package with the same key, or nil. That counts as needed too, so that an entry in a
// cache only ever grows, and so that its imports still have all that it refers to.
func (g *Graph) SetDemands(earlier func(*Node) *outline.Demand) {
	for _, u := range g.order {
		p := u.node.linked
		// Assembly and go:linkname reach declarations that no Go code mentions.
		if u == g.root || u.outline.HasAssembly || p.Linknames != nil || u.node.sharedNames != nil {
			p.NeedAll()
		}
		p.NeedInitialisers()
		if g.root == nil {
			p.NeedExported()
		}
		if d := earlier(u.node); d != nil {
			p.NeedDemand(*d)
		}
	}
}

// Demand returns what [Graph.SetDemands] has found for n.
func (n *Node) Demand() outline.Demand { return n.linked.Demand }

// Prepare readies the skeletons and the host's packages for checking any of the given
// nodes. It must not overlap a check.
func (g *Graph) Prepare(nodes []*Node) error {
	names := make(map[string]map[string]bool)
	useHost := func(path, name string) {
		if names[path] == nil {
			names[path] = make(map[string]bool)
		}
		names[path][name] = true
	}
	for _, n := range nodes {
		n.linked.Select(useHost)
	}
	if g.root == nil {
		for _, u := range g.order {
			u.node.linked.SelectExported(useHost)
		}
	}
	importer := g.l.cfg.Host.(separableImporter)
	for _, path := range g.HostImports {
		pkg, err := importer.ImportNames(path, slices.Sorted(maps.Keys(names[path])))
		if err != nil {
			return ErrInseparable // checking the whole program reports that at an import
		}
		g.l.host[path] = pkg
	}
	importer.Settle()
	return nil
}

// A Checked is a package that has been checked by itself.
type Checked struct {
	// The root of Program is the package, and is the only one of its Packages.
	*Program
	// HasInitCode is needed for [Graph.InitOrder].
	HasInitCode bool

	unit *unit
}

// Check checks the package, whose imports must be free of mistakes. If the context ends,
// it may end the calling goroutine.
func (n *Node) Check() (*Checked, error) {
	l := n.g.l
	if err := l.needSyntax(n.unit); err != nil {
		return nil, err
	}
	// Only this copy keeps the syntax and the types, so they go when the caller is done with them.
	u := n.unit.takeSyntax()
	imported, err := n.importSkeletons(u, u.importPaths)
	if err != nil {
		return nil, err
	}
	l.check(u)
	if u.errs != nil {
		return nil, cmp.Or(l.ctx.Err(), error(u.errs))
	}

	prog := &Program{
		Fset:        l.prog.Fset,
		Packages:    []*Package{u.Package},
		Root:        u.Package,
		Imported:    withImports(imported),
		Prefixes:    l.prefixes,
		SharedNames: n.sharedNames,
	}
	for _, path := range u.importPaths {
		if l.host[path] != nil {
			prog.HostImports = append(prog.HostImports, path)
		}
	}
	n.applyDemand(prog)
	return &Checked{Program: prog, HasInitCode: u.hasInitCode(), unit: u}, nil
}

// takeSyntax returns a unit like u that is yet to be checked, and leaves u without syntax.
func (u *unit) takeSyntax() *unit {
	taken := &unit{
		Package:     &Package{Path: u.Path, Files: u.Files},
		Location:    u.Location,
		name:        u.name,
		assembly:    u.assembly,
		cgo:         u.cgo,
		importer:    u.importer,
		imports:     u.imports,
		importPaths: u.importPaths,
		inputs:      new(inputLog),
	}
	for _, s := range u.files {
		taken.files = append(taken.files, new(*s))
	}
	u.dropSyntax()
	return taken
}

// applyDemand tells the compiler what n's demand is, in the terms of go/types.
func (n *Node) applyDemand(prog *Program) {
	pkg := prog.Root
	scope := pkg.Types.Scope()
	for name := range n.linked.PublicNames() {
		obj := scope.Lookup(name)
		prog.Public = append(prog.Public, obj)
		if named, ok := obj.Type().(*types.Named); ok && named.Obj() == obj {
			for method := range named.Methods() {
				if method.Name() != "_" {
					prog.Public = append(prog.Public, method)
				}
			}
		}
	}
	pkg.Unreachable = make(map[*types.TypeName]bool)
	for name := range n.linked.DeadTypes() {
		pkg.Unreachable[scope.Lookup(name).(*types.TypeName)] = true
	}
}

// Wait waits until done is closed, while packages are being checked. It returns early if
// that passes the limits of the command; see [Config.Load].
func (g *Graph) Wait(done <-chan struct{}) error { return g.l.wait(done, g.l.watchTicks()) }

// DropSkeletons frees the skeletons, once no more of the graph's packages will be checked.
func (g *Graph) DropSkeletons() {
	if g.root == nil {
		return // the fragments of an Incremental will need them
	}
	for _, u := range g.order {
		u.node.skeleton = nil
	}
}

// InitOrder returns the nodes in the order of [Program.Packages], given [Checked.HasInitCode] of each.
func (g *Graph) InitOrder(hasInitCode func(*Node) bool) (nodes []*Node) {
	for _, u := range inLinkerOrder(g.order, func(u *unit) bool { return hasInitCode(u.node) }) {
		nodes = append(nodes, u.node)
	}
	return nodes
}
