package outline

import (
	"bytes"
	"encoding/binary"
	"go/token"
	"iter"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/object"
)

// A Package is an outline within one program, where its references lead somewhere. The
// methods that walk from one package to others must not overlap any use of those.
type Package struct {
	*Outline
	imports []*Package // beside Imports; nil for a package of the host
	targets []int32    // beside Refs: the declaration in the imported package, or -1

	Demand   Demand
	selected Set // see Select

	// These serve Fingerprint.
	hostSums  []object.Key // beside Refs
	visitedBy []*Package   // beside Decls
}

// Link returns o as a part of a program. Imported returns a source package that it
// imports, or nil for a package of the host. HostSum stands for all that compiled code
// may assume of one of the host's names.
func Link(o *Outline, imported func(path string) *Package, hostSum func(path, name string) object.Key) *Package {
	p := &Package{
		Outline:  o,
		imports:  make([]*Package, len(o.Imports)),
		targets:  make([]int32, len(o.Refs)),
		hostSums: make([]object.Key, len(o.Refs)),
		Demand:   Demand{Live: newSet(len(o.Decls)), Public: newSet(len(o.Decls))},
		selected: newSet(len(o.Decls)),
	}
	for i, imp := range o.Imports {
		p.imports[i] = imported(imp.Path)
	}
	for i, ref := range o.Refs {
		if from := p.imports[ref.Import]; from != nil {
			p.targets[i] = from.lookup(ref.Name)
		} else {
			p.targets[i] = -1
			p.hostSums[i] = hostSum(o.Imports[ref.Import].Path, ref.Name)
		}
	}
	return p
}

// lookup returns the declaration of a name, or -1. For a mistake in case only it returns
// the one that was meant, which go/types suggests if it can see it.
func (o *Outline) lookup(name string) int32 {
	i, found := slices.BinarySearchFunc(o.Names, name, func(n Name, name string) int { return strings.Compare(n.Name, name) })
	if !found {
		i = slices.IndexFunc(o.Names, func(n Name) bool { return len(n.Name) == len(name) && strings.EqualFold(n.Name, name) })
	}
	if i < 0 {
		return -1
	}
	return o.Names[i].Decl
}

// A node is a declaration of some package.
type node struct {
	pkg  *Package
	decl int32
}

// resolve returns what a mention in p leads to. It reports false if that is no source.
func (p *Package) resolve(m Mention) (node, bool) {
	if m >= 0 {
		return node{p, int32(m)}, true
	}
	return node{p.imports[p.Refs[^m].Import], p.targets[^m]}, p.targets[^m] >= 0
}

// allRefs yields a mention of each name that p's source takes from its imports.
func (p *Package) allRefs(yield func(Mention) bool) {
	for i := range p.Refs {
		if !yield(^Mention(i)) {
			return
		}
	}
}

// exported yields a mention of each name that p exports.
func (p *Package) exported(yield func(Mention) bool) {
	for _, n := range p.Names {
		if token.IsExported(n.Name) && !yield(Mention(n.Decl)) {
			return
		}
	}
}

// walk calls enter for each declaration that some mentions in p lead to, and goes on
// through the shown part of each for which it returns true. It calls leave for each
// reference on the way that leads to no source.
func (p *Package) walk(start iter.Seq[Mention], enter func(node) bool, leave func(from *Package, ref Mention)) {
	var work []node
	follow := func(from *Package, m Mention) {
		n, ok := from.resolve(m)
		switch {
		case !ok:
			leave(from, ^m)
		case enter(n):
			work = append(work, n)
		}
	}
	for m := range start {
		follow(p, m)
	}
	for len(work) > 0 {
		n := work[len(work)-1]
		work = work[:len(work)-1]
		d := &n.pkg.Decls[n.decl]
		for _, m := range d.Mentions[:d.NumShown] {
			follow(n.pkg, m)
		}
	}
}

// Fingerprint stands for all that p's source can see of its imports. While it and the source
// stay the same, p checks and lowers as it did. It may be called only once.
func (p *Package) Fingerprint() (sum object.Key) {
	// The checksums are added up, so the order of the walk does not matter.
	var low, high uint64
	add := func(k *object.Key) {
		low += binary.LittleEndian.Uint64(k[:8])
		high += binary.LittleEndian.Uint64(k[8:])
	}
	enter := func(n node) bool {
		if n.pkg.visitedBy == nil {
			n.pkg.visitedBy = make([]*Package, len(n.pkg.Decls))
		}
		if n.pkg.visitedBy[n.decl] == p {
			return false
		}
		n.pkg.visitedBy[n.decl] = p
		add(&n.pkg.Decls[n.decl].Sum)
		return true
	}
	p.walk(p.allRefs, enter, func(from *Package, ref Mention) { add(&from.hostSums[ref]) })
	binary.LittleEndian.PutUint64(sum[:8], low)
	binary.LittleEndian.PutUint64(sum[8:], high)
	return sum
}

// Select adds what is needed for checking p to the skeletons of the packages below it. It
// passes the names that this needs of the host to useHost, some of them more than once.
func (p *Package) Select(useHost func(path, name string)) { p.selectFrom(p.allRefs, useHost) }

// SelectExported is Select for an importer that uses all that p exports, and may mention the rest by mistake.
func (p *Package) SelectExported(useHost func(path, name string)) {
	p.selectFrom(p.exported, useHost)
	for _, n := range p.Names {
		p.selected.add(n.Decl) // what is new here is not shown; see UnshownNames
	}
}

func (p *Package) selectFrom(start iter.Seq[Mention], useHost func(path, name string)) {
	enter := func(n node) bool { return n.pkg.selected.add(n.decl) }
	p.walk(start, enter, func(from *Package, ref Mention) {
		if r := from.Refs[ref]; from.imports[r.Import] == nil {
			useHost(from.Imports[r.Import].Path, r.Name)
		}
	})
}

// A Demand says which declarations of a package a program needs.
type Demand struct {
	// Live has those that the program can reach. Whatever they mention in other packages is public there.
	Live Set
	// Public has those that the code of other packages may refer to. They must be compiled
	// even if the package's own code does not reach them.
	Public Set
}

// Equal reports whether d and other are the same.
func (d Demand) Equal(other Demand) bool {
	return bytes.Equal(d.Live, other.Live) && bytes.Equal(d.Public, other.Public)
}

// NeedInitialisers adds what initialising p reaches to the demands of p and the packages below it.
func (p *Package) NeedInitialisers() {
	for i := range p.Decls {
		if p.Decls[i].IsRoot {
			need(node{p, int32(i)}, false)
		}
	}
}

// NeedAll is NeedInitialisers for all of p's declarations.
func (p *Package) NeedAll() {
	for i := range p.Decls {
		need(node{p, int32(i)}, false)
	}
}

// NeedExported is NeedInitialisers for an importer that uses all that p exports.
func (p *Package) NeedExported() {
	for m := range p.exported {
		need(node{p, int32(m)}, true)
	}
}

// NeedDemand is NeedInitialisers for what another program has demanded of the same outline.
func (p *Package) NeedDemand(d Demand) {
	for i := range int32(len(p.Decls)) {
		if d.Live.has(i) {
			need(node{p, i}, d.Public.has(i))
		}
	}
}

// need makes a declaration live, and public if that is asked for, along with all that follows.
func need(root node, public bool) {
	type item struct {
		node
		public bool
	}
	for work := []item{{root, public}}; len(work) > 0; {
		it := work[len(work)-1]
		work = work[:len(work)-1]
		becomesLive := it.pkg.Demand.Live.add(it.decl)
		becomesPublic := it.public && it.pkg.Demand.Public.add(it.decl)
		if !becomesLive && !becomesPublic {
			continue
		}
		d := &it.pkg.Decls[it.decl]
		for i, m := range d.Mentions {
			if n, ok := it.pkg.resolve(m); ok {
				// Importers come to refer to what a public declaration shows, as well as to itself.
				isShown := it.public && int32(i) < d.NumShown
				work = append(work, item{n, isShown || n.pkg != it.pkg})
			}
		}
	}
}

// PublicNames yields the names that p's demand makes public.
func (p *Package) PublicNames() iter.Seq[string] {
	return p.names(func(decl int32) bool { return p.Demand.Public.has(decl) })
}

// DeadTypes yields the names of the types that the program cannot reach.
func (p *Package) DeadTypes() iter.Seq[string] {
	return p.names(func(decl int32) bool { return p.Decls[decl].Keyword == token.TYPE && !p.Demand.Live.has(decl) })
}

func (p *Package) names(wanted func(decl int32) bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, n := range p.Names {
			if wanted(n.Decl) && !yield(n.Name) {
				return
			}
		}
	}
}

// A Set has a bit for each declaration of a package.
type Set []byte

func newSet(n int) Set { return make(Set, (n+7)/8) }

func (s Set) has(i int32) bool { return s[i/8]&(1<<(i%8)) != 0 }

// add reports whether i is new.
func (s Set) add(i int32) bool {
	isNew := !s.has(i)
	s[i/8] |= 1 << (i % 8)
	return isNew
}
