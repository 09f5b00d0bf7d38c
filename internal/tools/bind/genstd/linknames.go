package main

import (
	"context"
	"fmt"
	"go/version"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/process/goabi/linkname/scan"
	"github.com/graftgo/graft/internal/tools/bind"
)

// This file decides in which table each symbol that is open to go:linkname
// belongs, and under which build constraint. See package linkname.

// The table that every host links has the packages that coreRoot needs, as
// Graft itself needs them too.
const (
	corePart = "core"
	coreRoot = "fmt"
)

// An openSymbol is a symbol in the subpackage of linkname that holds it.
type openSymbol struct {
	part string
	scan.Symbol
}

// An availability says in which builds of one release a symbol is open.
type availability struct {
	platforms []platform
	terms     map[string]bool // of a build constraint, which must all hold
	imports   map[string]bool // public packages that link the definition
}

// openSymbols is what one release leaves open.
type openSymbols map[openSymbol]*availability

func writeLinknames(ctx context.Context) error {
	var all []openSymbols
	roots := make(map[string]bool)
	for _, r := range releases {
		open, err := scanRelease(ctx, r, roots)
		if err != nil {
			return err
		}
		all = append(all, open)
	}
	return writeLinknameFiles(linknameLayers(all), slices.Sorted(maps.Keys(roots)))
}

// scanRelease returns what r leaves open, and adds the first elements of its
// import paths to roots.
func scanRelease(ctx context.Context, r release, roots map[string]bool) (openSymbols, error) {
	var targets []scan.Platform
	for _, plat := range platforms {
		targets = append(targets, scan.Platform{OS: plat.os, Arch: plat.arch})
	}
	loader := &bind.Loader{Dir: os.TempDir()}
	var tree *scan.Tree
	open := make(openSymbols)
	for i, plat := range platforms {
		const format = `{{context.GOROOT}}|{{join context.ReleaseTags " "}} {{join context.ToolTags " "}}`
		out, _, err := loader.Go(ctx, plat.env(r.toolchain), "list", "-f", format, "unsafe")
		if err != nil {
			return nil, err
		}
		goroot, tags, _ := strings.Cut(string(out), "|")
		if tree == nil {
			tree, err = scan.Read(goroot, targets)
			if err != nil {
				return nil, err
			}
		}
		build := tree.Build(targets[i], strings.Fields(tags))
		open.add(plat, build)
		for _, pkg := range build.Packages() {
			root, _, _ := strings.Cut(pkg, "/")
			roots[root] = true
		}
	}
	return open, nil
}

// add records the symbols of one platform.
func (open openSymbols) add(plat platform, build *scan.Build) {
	variants := build.Variants()
	for pkg, home := range homes(build) {
		symbols := build.Open(pkg)
		if home.part != corePart {
			// These are the kernels of ciphers and checksums, which Go 1.27 closes.
			maps.DeleteFunc(symbols, func(_ string, s scan.Symbol) bool { return s.Unmarked })
		}
		if len(symbols) == 0 {
			continue
		}
		for _, s := range symbols {
			a := open[openSymbol{home.part, s}]
			if a == nil {
				a = &availability{terms: make(map[string]bool), imports: make(map[string]bool)}
				open[openSymbol{home.part, s}] = a
			}
			a.platforms = append(a.platforms, plat)
			a.imports[home.via] = true
		}
		for term, variant := range variants {
			linked := home.via == pkg || variant.Linked(home.via)[pkg]
			remaining := variant.Open(pkg)
			for name, s := range symbols {
				other, remains := remaining[name]
				if !linked || !remains || s.ABI0 && !other.ABI0 {
					open[openSymbol{home.part, s}].terms[term] = true
				}
			}
		}
	}
}

// A home is the table for the symbols of a package, and what that must import
// so that the package is linked.
type home struct{ part, via string }

// homes returns the home of each package that a program can link.
func homes(build *scan.Build) map[string]home {
	homes := make(map[string]home)
	for pkg := range build.Linked(coreRoot) {
		homes[pkg] = home{corePart, coreRoot}
	}
	var rest []string
	for _, pkg := range build.Packages() {
		if _, inCore := homes[pkg]; !inCore && public(pkg) && groupOf(pkg) != nil {
			homes[pkg] = home{groupOf(pkg).name, pkg}
			rest = append(rest, pkg)
		}
	}
	// An internal package goes with the smallest public one that needs it.
	linked := make(map[string]map[string]bool)
	for _, pkg := range rest {
		linked[pkg] = build.Linked(pkg)
	}
	slices.SortStableFunc(rest, func(a, b string) int { return len(linked[a]) - len(linked[b]) })
	for _, via := range rest {
		for pkg := range linked[via] {
			if _, placed := homes[pkg]; !placed {
				homes[pkg] = homes[via]
			}
		}
	}
	// GOFIPS140 replaces these by a snapshot with other import paths.
	maps.DeleteFunc(homes, func(pkg string, _ home) bool { return strings.HasPrefix(pkg, "crypto/internal/fips140") })
	return homes
}

// A linknameLayer is the symbols of one part that have the same build constraint.
type linknameLayer struct {
	part       string
	name       string // says what the constraint does, in words that suit a file's name
	constraint string
	imports    map[string]bool
	symbols    []scan.Symbol
}

// linknameLayers sorts the symbols of all releases into layers.
func linknameLayers(all []openSymbols) []*linknameLayer {
	layers := make(map[string]*linknameLayer)
	for i, open := range all {
		for s, a := range open {
			// A symbol is listed once if every release has it in the same builds.
			differs := func(other openSymbols) bool { return other[s] == nil || other[s].name() != a.name() }
			name := a.name()
			first, last := 0, len(releases)-1
			if slices.ContainsFunc(all, differs) {
				name = strings.ReplaceAll(version.Lang(releases[i].toolchain), ".", "") + "-" + name
				first, last = i, i
			} else if i > 0 {
				continue
			}
			key := s.part + "/" + name
			if layers[key] == nil {
				layers[key] = &linknameLayer{
					part:       s.part,
					name:       name,
					constraint: releaseRange(first, last) + " && " + a.constraint(),
					imports:    make(map[string]bool),
				}
			}
			layers[key].symbols = append(layers[key].symbols, s.Symbol)
			maps.Copy(layers[key].imports, a.imports)
		}
	}
	var sorted []*linknameLayer
	for _, key := range slices.Sorted(maps.Keys(layers)) {
		slices.SortFunc(layers[key].symbols, func(a, b scan.Symbol) int { return strings.Compare(a.Name, b.Name) })
		sorted = append(sorted, layers[key])
	}
	return sorted
}

// releaseRange returns the build constraint for releases[first] to releases[last].
func releaseRange(first, last int) string {
	var minor int
	fmt.Sscanf(releases[last].toolchain, "go1.%d", &minor)
	return fmt.Sprintf("%s && !go1.%d", version.Lang(releases[first].toolchain), minor+1)
}

// name returns a description such as "linux-darwin.arm64-norace".
func (a *availability) name() string {
	var words []string
	for _, plat := range a.platforms {
		isMissing := func(other platform) bool { return other.os == plat.os && !slices.Contains(a.platforms, other) }
		if slices.ContainsFunc(platforms, isMissing) {
			words = append(words, plat.os+"."+plat.arch)
		} else if !slices.Contains(words, plat.os) {
			words = append(words, plat.os)
		}
	}
	if len(a.platforms) == len(platforms) {
		words = []string{"all"}
	}
	for _, term := range slices.Sorted(maps.Keys(a.terms)) {
		words = append(words, strings.NewReplacer("!", "no", "goexperiment.", "", "_", "").Replace(term))
	}
	return strings.Join(words, "-")
}

func (a *availability) constraint() string {
	var targets []string
	for _, plat := range a.platforms {
		targets = append(targets, plat.os+" && "+plat.arch)
	}
	// Android also satisfies "linux", and iOS "darwin".
	terms := []string{"(" + strings.Join(targets, " || ") + ")", "!android", "!ios"}
	return strings.Join(append(terms, slices.Sorted(maps.Keys(a.terms))...), " && ")
}
