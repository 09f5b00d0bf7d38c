package outline

import (
	"cmp"
	"go/ast"
	"go/token"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/graftgo/graft/internal/object"
)

// A Source is a package that has been parsed without a mistake.
type Source struct {
	Path, Name  string
	GoVersion   string
	Files       []SourceFile
	HasAssembly bool
	NameOf      func(importPath string) string // the name of a package that it imports
}

// A SourceFile is one of its files. The syntax must have the comments if any is a directive.
type SourceFile struct {
	Syntax *ast.File
	Lines  *token.File
	Text   []byte
}

// A builder is the state of New.
type builder struct {
	Source
	*Outline
	drafts []draft // beside Decls

	declOf   map[string]int32
	importOf map[string]int32
	refOf    map[Ref]int32
}

// A draft is the syntax of a Decl.
type draft struct {
	node    ast.Node // a FuncDecl, a Spec, or the GenDecl of a group
	pragmas string   // the lines above a function that importers must know of
	cuts    []cut
}

// New returns the outline of a package.
func New(src Source) *Outline {
	// Local types are numbered in order of position.
	byPosition := func(a, b SourceFile) int { return cmp.Compare(a.Lines.Base(), b.Lines.Base()) }
	src.Files = slices.SortedFunc(slices.Values(src.Files), byPosition)

	b := &builder{
		Source:   src,
		Outline:  &Outline{Name: src.Name, HasAssembly: src.HasAssembly},
		declOf:   make(map[string]int32),
		importOf: make(map[string]int32),
		refOf:    make(map[Ref]int32),
	}
	for _, file := range src.Files {
		b.addFile(file)
	}
	for _, name := range slices.Sorted(maps.Keys(b.declOf)) {
		b.Names = append(b.Names, Name{Name: name, Decl: b.declOf[name]})
	}
	b.findMentions()
	b.showExported()
	return b.Outline
}

// addFile lists the imports and the declarations of a file.
func (b *builder) addFile(source SourceFile) {
	syntax := source.Syntax
	b.Size += len(source.Text)
	file := File{GoVersion: syntax.GoVersion}
	for _, spec := range syntax.Imports {
		index := b.addImport(spec)
		name := b.Imports[index].Name
		if spec.Name != nil {
			name = spec.Name.Name
		}
		file.Imports = append(file.Imports, ImportSpec{Name: name, Import: index})
	}
	b.Outline.Files = append(b.Outline.Files, file)

	directives := b.readDirectives(syntax)
	for _, decl := range syntax.Decls {
		// A pragma belongs to the declaration that follows it.
		pragmas := ""
		for len(directives) > 0 && directives[0].Pos() < decl.End() {
			if directives[0].Pos() < decl.Pos() {
				pragmas += directives[0].Text + "\n"
			}
			directives = directives[1:]
		}
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			b.addFunc(decl, pragmas)
		case *ast.GenDecl:
			b.addSpecs(decl)
		}
	}
}

// addImport returns the index in Imports of what spec imports.
func (b *builder) addImport(spec *ast.ImportSpec) int32 {
	path, _ := strconv.Unquote(spec.Path.Value)
	index, known := b.importOf[path]
	if !known {
		index = int32(len(b.Imports))
		b.importOf[path] = index
		b.Imports = append(b.Imports, Import{Path: path, Name: b.NameOf(path)})
	}
	return index
}

// readDirectives notes the go:linkname lines of a file, and returns the pragmas that
// change how a function is called or inlined.
func (b *builder) readDirectives(file *ast.File) (pragmas []*ast.Comment) {
	for _, group := range file.Comments {
		for _, c := range group.List {
			if !strings.HasPrefix(c.Text, "//go:") {
				continue
			}
			words := strings.Fields(c.Text)
			switch words[0] {
			case "//go:linkname":
				target := words[len(words)-1]
				if len(words) == 2 { // the line only marks a name of the package's own
					target = object.Prefix(b.Path) + "." + target
				}
				b.Linknames = append(b.Linknames, target)
			case "//go:noinline", "//go:uintptrescapes":
				pragmas = append(pragmas, c)
			}
		}
	}
	return pragmas
}

func (b *builder) addFunc(decl *ast.FuncDecl, pragmas string) {
	isInit := decl.Recv == nil && decl.Name.Name == "init"
	b.addDecl(token.FUNC, draft{node: decl, pragmas: pragmas}, isInit)
	if decl.Recv == nil && !isInit {
		b.declare(decl.Name)
	}
}

func (b *builder) addSpecs(decl *ast.GenDecl) {
	isGroup := decl.Tok == token.CONST && dependsOnOrder(decl)
	if isGroup {
		b.addDecl(token.CONST, draft{node: decl}, false)
	}
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			b.addDecl(token.TYPE, draft{node: spec}, false)
			b.declare(spec.Name)
		case *ast.ValueSpec:
			if !isGroup {
				b.addDecl(decl.Tok, draft{node: spec}, decl.Tok == token.VAR && spec.Values != nil)
			}
			b.declare(spec.Names...)
		}
	}
}

// dependsOnOrder reports whether some constant of a declaration uses iota, or repeats the one before.
func dependsOnOrder(decl *ast.GenDecl) bool {
	for n := range ast.Preorder(decl) {
		switch n := n.(type) {
		case *ast.ValueSpec:
			if n.Values == nil {
				return true
			}
		case *ast.Ident:
			if n.Name == "iota" {
				return true
			}
		}
	}
	return false
}

func (b *builder) addDecl(keyword token.Token, d draft, isRoot bool) {
	b.Decls = append(b.Decls, Decl{Keyword: keyword, File: int32(len(b.Outline.Files) - 1), IsRoot: isRoot})
	b.drafts = append(b.drafts, d)
}

// declare gives names to the latest declaration.
func (b *builder) declare(names ...*ast.Ident) {
	for _, name := range names {
		if name.Name != "_" {
			b.declOf[name.Name] = int32(len(b.Decls) - 1)
		}
	}
}

// methods returns the declarations of the methods of each type, by its own.
func (b *builder) methods() map[int32][]Mention {
	methods := make(map[int32][]Mention)
	for i, d := range b.drafts {
		fn, ok := d.node.(*ast.FuncDecl)
		if !ok || fn.Recv.NumFields() == 0 || fn.Name.Name == "_" {
			continue
		}
		if owner, ok := b.baseType(fn.Recv.List[0].Type); ok {
			methods[owner] = append(methods[owner], Mention(i))
		}
	}
	return methods
}

// baseType returns the declaration of the type that a receiver names, perhaps through aliases.
func (b *builder) baseType(t ast.Expr) (decl int32, ok bool) {
	for aliases := 0; aliases <= len(b.Decls); { // more would be a cycle
		switch e := t.(type) {
		case *ast.ParenExpr:
			t = e.X
		case *ast.StarExpr:
			t = e.X
		case *ast.IndexExpr:
			t = e.X
		case *ast.IndexListExpr:
			t = e.X
		case *ast.Ident:
			decl, ok = b.declOf[e.Name]
			spec, isType := b.drafts[decl].node.(*ast.TypeSpec)
			if !ok || !isType || !spec.Assign.IsValid() {
				return decl, ok
			}
			t = spec.Type
			aliases++
		default:
			return 0, false
		}
	}
	return 0, false
}
