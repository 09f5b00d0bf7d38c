// Package bind writes Go source that describes a package to Graft, for the
// command "graft bind". The generator of package std is built on it too.
//
// A binding is a variable of type *host.Package. What the host compiles becomes a symbol
// that refers to it, which also makes the linker keep it:
//
//	{Name: "Open", Kind: host.Func, Value: api.Open},
//
// Generic declarations have no compiled form, so their text is copied (source.go).
//
// It runs the go command, which is fine for a tool used by go:generate. Nothing
// that runs in a host needs it.
package bind

import (
	"cmp"
	"context"
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Config says what to generate. The zero value suits go:generate.
type Config struct {
	// Dir is the directory that the output is for, and in which the go
	// command looks for the package. The default is the current one.
	Dir string

	// Package is the name in the output's package clause. The default is
	// $GOPACKAGE, else the name of the package in Dir, else "main".
	Package string

	// Var is the name of the *host.Package variable that the output declares.
	// The default for a package named api is ApiPackage.
	Var string
}

// A Result is a generated binding.
type Result struct {
	Source  []byte    // a formatted Go file
	Name    string    // of the package that it describes
	Skipped []Skipped // the exported declarations that it lacks

	// Requires lists the packages whose generic declarations are used by this
	// one's. The host must grant those too.
	Requires []string
}

// Skipped is a declaration that could not be bound.
type Skipped struct {
	Pos    token.Position
	Name   string
	Reason string
}

func (s Skipped) String() string {
	return fmt.Sprintf("%s: skipped %s, which %s", s.Pos, s.Name, s.Reason)
}

// Generate returns the binding of the one package that matches pattern, as the
// go command would build it in the current environment.
func Generate(ctx context.Context, pattern string, cfg Config) (*Result, error) {
	loader := &Loader{Dir: cfg.Dir, Bodies: true}
	pkgs, err := loader.Load(ctx, nil, pattern)
	if err != nil {
		return nil, err
	}
	if len(pkgs) != 1 {
		return nil, fmt.Errorf("%s matches %d packages, and a binding is for one", pattern, len(pkgs))
	}
	p := pkgs[0]
	switch {
	case p.Name == "main":
		return nil, fmt.Errorf("%s is a program, not an importable package", p.Path)
	case p.Standard:
		return nil, fmt.Errorf("%s is in the standard library, which github.com/graftgo/graft/std provides", p.Path)
	}

	f := &File{Package: cfg.Package}
	if f.Package == "" {
		f.Package = defaultPackage(ctx, loader)
	}
	if f.Package == p.Name && sameDir(cmp.Or(cfg.Dir, "."), p.Dir) {
		// The binding goes in the very package that it describes.
		f.Path = p.Path
		f.Reserved = func(name string) bool { return p.Types.Scope().Lookup(name) != nil }
	}
	name := cmp.Or(cfg.Var, capitalize(p.Name)+"Package")
	for _, id := range []string{f.Package, name} {
		if !token.IsIdentifier(id) {
			return nil, fmt.Errorf("%q is not an identifier", id)
		}
	}
	if f.Reserved != nil && f.Reserved(name) {
		return nil, fmt.Errorf("package %s already declares %s", p.Path, name)
	}

	src, err := extractSource(loader.Fset, p)
	if err != nil {
		return nil, err
	}
	writeBinding(f, name, p, src)
	text, err := f.Bytes()
	if err != nil {
		return nil, err
	}
	return &Result{Source: text, Name: p.Name, Skipped: src.skipped, Requires: src.requires}, nil
}

func capitalize(name string) string {
	first, size := utf8.DecodeRuneInString(name)
	return string(unicode.ToUpper(first)) + name[size:]
}

// defaultPackage returns the default for [Config.Package].
func defaultPackage(ctx context.Context, loader *Loader) string {
	if name := os.Getenv("GOPACKAGE"); name != "" {
		return name
	}
	out, _, _ := loader.Go(ctx, nil, "list", "-e", "-f", "{{.Name}}")
	return cmp.Or(strings.TrimSpace(string(out)), "main")
}

func sameDir(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// writeBinding declares the named variable, which describes p.
func writeBinding(f *File, name string, p *Package, src *source) {
	host := f.Import(hostPath, "host")
	writeDoc(f, name, p, src)
	f.Printf("var %s = &%s.Package{", name, host)

	symbols := slices.DeleteFunc(Symbols(p.Types), func(s Symbol) bool { return src.declares[s.Name] })
	writeSymbols(f, p.Types, symbols)
	if len(symbols) == 0 && f.Path != p.Path {
		f.Import(p.Path, "_") // so that its initialisers still run
	}
	if src.files != nil {
		f.Printf("Source: func() []%s.File {\nreturn []%[1]s.File{", host)
		for _, file := range src.files {
			f.Printf("{Name: %q, Text: %s},", filepath.Base(file.name), quote(file.text))
		}
		f.Printf("}\n},")
	}
	if len(src.needs) > 0 {
		f.Printf("Needs: []*%s.Package{", host)
		writeNeeds(f, src.needs)
		f.Printf("},")
	}
	f.Printf("}")
}

// writeDoc writes the doc comment of the named variable.
func writeDoc(f *File, name string, p *Package, src *source) {
	f.Printf("// %s makes %s importable by loaded code.", name, p.Path)
	if src.requires != nil {
		f.Printf("//\n// Its generic declarations work only if these are importable too: %s.", strings.Join(src.requires, ", "))
	}
	if src.skipped != nil {
		f.Printf("//\n// It lacks:")
		for _, s := range src.skipped {
			f.Printf("//   - %s, which %s", s.Name, s.Reason)
		}
	}
}

// writeNeeds writes a partial description of each package, with only the names that are needed.
func writeNeeds(f *File, needs map[*types.Package]map[string]bool) {
	byPath := func(a, b *types.Package) int { return cmp.Compare(a.Path(), b.Path()) }
	for _, pkg := range slices.SortedFunc(maps.Keys(needs), byPath) {
		symbols := slices.DeleteFunc(Symbols(pkg), func(s Symbol) bool { return !needs[pkg][s.Name] })
		f.Printf("{")
		writeSymbols(f, pkg, symbols)
		f.Printf("},")
	}
}

// writeSymbols writes the fields of a host.Package that name it and its symbols.
func writeSymbols(f *File, pkg *types.Package, symbols []Symbol) {
	f.Printf("Path: %q,\nName: %q,", pkg.Path(), pkg.Name())
	if len(symbols) > 0 {
		host := f.Import(hostPath, "host")
		table := f.Table(pkg.Path(), pkg.Name(), symbols)
		f.Printf("Symbols: func() []%s.Symbol {\nreturn %s\n},", host, table)
	}
}

// quote returns a Go expression for text that keeps its lines readable: raw strings,
// joined by the backquotes that those cannot hold.
func quote(text string) string {
	var parts []string
	for i, part := range strings.Split(text, "`") {
		if i > 0 {
			parts = append(parts, strconv.Quote("`"))
		}
		parts = append(parts, "`"+part+"`")
	}
	return strings.Join(parts, " + ")
}
