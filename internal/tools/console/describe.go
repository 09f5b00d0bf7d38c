package console

import (
	"cmp"
	"context"
	"fmt"
	"go/ast"
	"go/build"
	"go/doc/comment"
	"go/format"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/source/goenv"
	"github.com/graftgo/graft/internal/source/modules"
	"github.com/graftgo/graft/internal/source/srcfs"
	"github.com/graftgo/graft/internal/tools/repl"
)

// Doc returns what :doc prints for a name, an import path or an expression. It runs nothing.
func (c *Console) Doc(ctx context.Context, operand string) (string, error) {
	return c.documentation(ctx, repl.Input{Name: "doc", Text: operand})
}

func (c *Console) doc(ctx context.Context, in repl.Input) error {
	text, err := c.documentation(ctx, in)
	fmt.Fprint(c.out, text)
	return err
}

func (c *Console) documentation(ctx context.Context, in repl.Input) (string, error) {
	subject, err := c.session.Lookup(ctx, in)
	if err != nil {
		return "", err
	}
	isBuiltIn := subject.Path != "" && subject.Dir == ""
	if isBuiltIn {
		subject.Dir = standardDir(subject.Path)
	}
	fset := token.NewFileSet()
	files, err := c.sourceOf(fset, subject)
	if err != nil {
		return "", err
	}

	declaration, prose := subject.Signature, ""
	for _, file := range files {
		node, doc := findDeclaration(file, subject)
		if node != nil {
			var text strings.Builder
			format.Node(&text, fset, node)
			declaration = strings.TrimSpace(text.String())
		}
		prose = cmp.Or(prose, doc.Text())
	}
	if isBuiltIn && subject.Dir == "" {
		prose = "Graft has package " + subject.Path + " without its comments."
		if modules.IsStandard(subject.Path) {
			prose += " It would take them from a Go installation, in GOROOT or on PATH."
		}
	}

	layout := comment.Printer{TextPrefix: "    ", TextCodePrefix: "        "}
	text := declaration + "\n" + string(layout.Text(new(comment.Parser).Parse(prose)))
	for _, line := range subject.Contents {
		text += line + "\n"
	}
	return text, nil
}

// standardDir returns the directory of a package in the user's Go installation, or "".
func standardDir(importPath string) string {
	dir := filepath.Join(goenv.Root(), "src", importPath)
	if !filepath.IsAbs(dir) || !(srcfs.Tree{}).IsDir(dir) {
		return ""
	}
	return dir
}

// sourceOf parses the files that may declare subject. Those of a package are read afresh, as the cache keeps no comments.
func (c *Console) sourceOf(fset *token.FileSet, subject repl.Subject) (files []*ast.File, err error) {
	const mode = parser.ParseComments | parser.SkipObjectResolution
	if subject.Source != "" {
		file, err := parser.ParseFile(fset, "", "package main\n\n"+subject.Source, mode)
		return []*ast.File{file}, err
	}
	if subject.Dir == "" {
		return nil, nil
	}

	settings := build.Default
	settings.BuildTags = c.tags
	settings.CgoEnabled = false
	pkg, err := settings.ImportDir(subject.Dir, 0)
	if err != nil {
		return nil, err
	}
	for _, name := range pkg.GoFiles {
		name = filepath.Join(subject.Dir, name)
		text, err := srcfs.Tree{}.ReadText(name)
		if err != nil {
			return nil, err
		}
		file, err := parser.ParseFile(fset, name, text, mode)
		if err != nil {
			return nil, err
		}
		if subject.Path != repl.BuiltinPath {
			ast.FileExports(file)
		}
		files = append(files, file)
	}
	return files, nil
}

// findDeclaration returns the declaration of subject in file, without body or comment, and the comment.
// The declaration is nil if there is none, or if the signature says as much.
func findDeclaration(file *ast.File, subject repl.Subject) (ast.Node, *ast.CommentGroup) {
	if subject.Name == "" {
		return nil, file.Doc
	}
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			isFunc := decl.Recv == nil && subject.Member == "" && decl.Name.Name == subject.Name
			isMethod := decl.Recv != nil && decl.Name.Name == subject.Member && receiverName(decl) == subject.Name
			if isFunc || isMethod {
				return &ast.FuncDecl{Recv: decl.Recv, Name: decl.Name, Type: decl.Type}, decl.Doc
			}
		case *ast.GenDecl:
			if node, doc := findSpec(decl, subject); node != nil || doc != nil {
				return node, doc
			}
		}
	}
	return nil, nil
}

func findSpec(decl *ast.GenDecl, subject repl.Subject) (ast.Node, *ast.CommentGroup) {
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.ValueSpec:
			if hasName(spec.Names, subject.Name) {
				return nil, cmp.Or(spec.Doc, spec.Comment, decl.Doc)
			}
		case *ast.TypeSpec:
			if spec.Name.Name != subject.Name {
				continue
			}
			if subject.Member != "" {
				return nil, fieldComment(spec.Type, subject.Member)
			}
			bare := *spec
			bare.Doc = nil
			return &ast.GenDecl{TokPos: spec.Pos(), Tok: token.TYPE, Specs: []ast.Spec{&bare}}, cmp.Or(spec.Doc, decl.Doc)
		}
	}
	return nil, nil
}

// fieldComment returns the comment on a field of a struct, or on a method of an interface.
func fieldComment(typ ast.Expr, name string) *ast.CommentGroup {
	var fields []*ast.Field
	switch typ := typ.(type) {
	case *ast.StructType:
		fields = typ.Fields.List
	case *ast.InterfaceType:
		fields = typ.Methods.List
	}
	for _, field := range fields {
		if hasName(field.Names, name) {
			return cmp.Or(field.Doc, field.Comment)
		}
	}
	return nil
}

func hasName(names []*ast.Ident, name string) bool {
	return slices.ContainsFunc(names, func(id *ast.Ident) bool { return id.Name == name })
}

// receiverName returns the T of a receiver such as *T[E], which is its type's first identifier.
func receiverName(method *ast.FuncDecl) string {
	for _, field := range method.Recv.List {
		for n := range ast.Preorder(field.Type) {
			if id, ok := n.(*ast.Ident); ok {
				return id.Name
			}
		}
	}
	return ""
}
