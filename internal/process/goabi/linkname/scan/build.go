package scan

import (
	"go/build"
	"go/build/constraint"
	"io"
	"maps"
	"slices"
	"strings"
)

// A Platform is an operating system and an architecture.
type Platform struct{ OS, Arch string }

// matchesName reports whether the suffixes of a file's name, as in
// sys_linux_amd64.s, allow it on p.
func (p Platform) matchesName(name string) bool {
	noConstraint := func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("package p")), nil }
	ctx := build.Context{GOOS: p.OS, GOARCH: p.Arch, OpenFile: noConstraint}
	match, _ := ctx.MatchFile(".", name)
	return match
}

// A Build is the files that one platform and one set of build tags select.
type Build struct {
	tree  *Tree
	tags  map[string]bool
	named map[string][]*file // those whose names suit the platform, by import path
}

// Build returns the build for p. The tags include those of the release and of
// the experiments that are on.
func (t *Tree) Build(p Platform, tags []string) *Build {
	b := &Build{tree: t, named: make(map[string][]*file)}
	b.tags = map[string]bool{p.OS: true, p.Arch: true, "unix": p.OS != "windows", "gc": true}
	for _, tag := range tags {
		b.tags[tag] = true
	}
	for pkg, files := range t.packages {
		b.named[pkg] = slices.DeleteFunc(slices.Clone(files), func(f *file) bool { return !p.matchesName(f.name) })
	}
	return b
}

// files returns the selected files of a package.
func (b *Build) files(pkg string) []*file {
	var files []*file
	for _, f := range b.named[pkg] {
		needsCgo := slices.Contains(f.imports, "C")
		if needsCgo && !b.tags["cgo"] {
			continue
		}
		if f.constraint == nil || f.constraint.Eval(func(tag string) bool { return b.tags[tag] }) {
			files = append(files, f)
		}
	}
	return files
}

// Packages returns the import paths of the packages in b, sorted.
func (b *Build) Packages() []string {
	isEmpty := func(pkg string) bool { return b.files(pkg) == nil }
	return slices.DeleteFunc(slices.Sorted(maps.Keys(b.named)), isEmpty)
}

// Linked returns the packages that a program links if it imports root.
func (b *Build) Linked(root string) map[string]bool {
	linked := make(map[string]bool)
	var visit func(pkg string)
	visit = func(pkg string) {
		if linked[pkg] {
			return
		}
		linked[pkg] = true
		for _, f := range b.files(pkg) {
			for _, imported := range f.imports {
				visit(imported)
			}
		}
	}
	visit("runtime")
	visit(root)
	return linked
}

// Variants returns the builds that differ from b in one tag that a user can set.
// The key is the term of a build constraint that rules the variant out, such
// as "!race".
func (b *Build) Variants() map[string]*Build {
	mentioned := map[string]bool{"cgo": true}
	for _, files := range b.named {
		for _, f := range files {
			collectTags(f.constraint, mentioned)
		}
	}
	variants := make(map[string]*Build)
	for tag := range mentioned {
		if isFixed(tag) {
			continue
		}
		variant := *b
		variant.tags = maps.Clone(b.tags)
		variant.tags[tag] = !b.tags[tag]
		if b.tags[tag] {
			variants[tag] = &variant
		} else {
			variants["!"+tag] = &variant
		}
	}
	return variants
}

func collectTags(x constraint.Expr, tags map[string]bool) {
	if x == nil {
		return
	}
	// Eval asks about every tag, whatever the answers are.
	x.Eval(func(tag string) bool {
		tags[tag] = true
		return false
	})
}

// isFixed reports whether the platform and the toolchain decide a tag.
func isFixed(tag string) bool {
	namesPlatform := !Platform{}.matchesName("x_" + tag + ".go")
	if namesPlatform && !strings.Contains(tag, ".") || strings.HasPrefix(tag, "go1.") {
		return true
	}
	return slices.Contains([]string{"unix", "gc", "gccgo", "ignore", "compiler_bootstrap", "cmd_go_bootstrap"}, tag)
}
