// Package edit compares two versions of a package's source, declaration by declaration. It
// answers the questions that come up when a running program is to take an edit:
//
//	abridge.go   which parts of the new text need not be parsed?
//	decl.go      which declarations are there, and which are the same as before?
//	literal.go   which function literal of the new text is which of the old?
//	lines.go     where has each line gone?
//	mention.go   what does a declaration refer to?
//	frame.go     will a call of this function ever end?
//	closure.go   can this closure be kept?
//
// It reads no files and checks no types. Package load does both, in revise.go.
package edit

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/scanner"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// A Decl is one version of a top-level declaration, other than of imports.
type Decl struct {
	// Key is the same for all versions, and differs from any other in a sound package.
	Key string
	// Name is for messages: "handle", "(*Server).Close" or "type Server".
	Name string
	Node ast.Decl
	// Directives has the //go: lines before and in it that can change what it means.
	Directives string

	// These say where it stands now. Later versions of its file may have moved it.
	File string
	Line int

	// These are set once it has been checked. Objects has what the first version declares.
	Info    *types.Info
	Objects []types.Object

	text     []byte // of Node
	lines    *token.File
	mentions *mentions // made on first use
}

// Split returns the declarations of a file, and the directives that belong to none.
func Split(file *ast.File, lines *token.File, text []byte) (decls []*Decl, directives string) {
	var comments []*ast.Comment
	for _, group := range file.Comments {
		comments = append(comments, group.List...)
	}
	takeDirectives := func(end token.Pos) (taken string) {
		for ; len(comments) > 0 && comments[0].Pos() < end; comments = comments[1:] {
			if isDirective(comments[0].Text) {
				taken += comments[0].Text + "\n"
			}
		}
		return taken
	}

	directives = takeDirectives(file.Package)
	// The requirements of a script are not among the comments that the parser is sure to keep.
	for line := range bytes.Lines(text[:lines.Offset(file.Package)]) {
		if line = bytes.TrimSpace(line); bytes.HasPrefix(line, []byte("//graft:")) {
			directives += string(line) + "\n"
		}
	}
	unnamed := make(map[string]int)
	for _, node := range file.Decls {
		if gen, ok := node.(*ast.GenDecl); ok && gen.Tok == token.IMPORT {
			directives += takeDirectives(node.End())
			continue
		}
		d := &Decl{
			Node:       node,
			Directives: takeDirectives(node.End()),
			File:       lines.Name(),
			text:       text[lines.Offset(node.Pos()):lines.Offset(node.End())],
			lines:      lines,
		}
		d.Line = d.lineOf(node.Pos())
		d.Name = nameOf(node)
		d.Key = withoutStar(d.Name)
		if names := Names(node); d.Name == "init" || len(names) == 0 || names[0].Name == "_" {
			unnamed[d.Name]++
			d.Key = fmt.Sprint(d.Name, " ", unnamed[d.Name], " of ", d.File)
		}
		decls = append(decls, d)
	}
	return decls, directives + takeDirectives(file.FileEnd)
}

// withoutStar lets a method keep its key if its receiver becomes a pointer.
func withoutStar(name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(name, "(*", ""), ")", "")
}

// isDirective reports whether a comment can change what code that is never inlined does.
func isDirective(comment string) bool {
	verb, _, _ := strings.Cut(comment, " ")
	if strings.HasPrefix(verb, "//graft:") {
		return true // it says which modules a script has
	}
	return strings.HasPrefix(verb, "//go:") && verb != "//go:noinline" && verb != "//go:generate" && verb != "//go:fix"
}

// Names returns the names that a declaration declares.
func Names(node ast.Decl) (names []*ast.Ident) {
	if fn, ok := node.(*ast.FuncDecl); ok {
		return []*ast.Ident{fn.Name}
	}
	for _, spec := range node.(*ast.GenDecl).Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			names = append(names, spec.Name)
		case *ast.ValueSpec:
			names = append(names, spec.Names...)
		}
	}
	return names
}

func nameOf(node ast.Decl) string {
	if gen, ok := node.(*ast.GenDecl); ok {
		if len(gen.Specs) == 0 {
			return gen.Tok.String() + " ()"
		}
		return gen.Tok.String() + " " + Names(gen)[0].Name
	}
	fn := node.(*ast.FuncDecl)
	if fn.Recv.NumFields() == 0 {
		return fn.Name.Name
	}
	recv, _, _ := strings.Cut(types.ExprString(ast.Unparen(fn.Recv.List[0].Type)), "[")
	if strings.HasPrefix(recv, "*") {
		recv = "(" + recv + ")"
	}
	return recv + "." + fn.Name.Name
}

// Func returns the declaration of a function or a method, or nil for any other.
func (d *Decl) Func() *ast.FuncDecl {
	fn, _ := d.Node.(*ast.FuncDecl)
	return fn
}

// Moved returns by how many lines d has moved since it was parsed.
func (d *Decl) Moved() int { return d.Line - d.lines.PositionFor(d.Node.Pos(), false).Line }

// lineOf returns the line that pos had when d was parsed.
func (d *Decl) lineOf(pos token.Pos) int { return d.lines.PositionFor(pos, false).Line }

// LineNow returns the line on which a position in d stands now.
func (d *Decl) LineNow(pos token.Pos) int { return d.lineOf(pos) + d.Moved() }

// DropFile lets go of the text of the rest of d's file.
func (d *Decl) DropFile() { d.text = bytes.Clone(d.text) }

// SameText reports whether two declarations have the same bytes.
func SameText(a, b *Decl) bool { return bytes.Equal(a.text, b.text) }

// SameOwnCode reports whether two declarations differ only in comments, in layout, and in the
// bodies of their function literals.
func SameOwnCode(a, b *Decl) bool { return a.ownCode(a.Node) == b.ownCode(b.Node) }

// SameSignature reports whether two functions are written alike up to their bodies, which they must have.
func SameSignature(a, b *Decl) bool {
	return a.code(a.Node.Pos(), a.Func().Body.Pos()) == b.code(b.Node.Pos(), b.Func().Body.Pos())
}

// ownCode returns the code of a node without the bodies of the literals in it.
func (d *Decl) ownCode(node ast.Node) string {
	var own strings.Builder
	from := node.Pos()
	for _, lit := range Literals(node) {
		own.WriteString(d.code(from, lit.Body.Lbrace+1))
		from = lit.Body.Rbrace
	}
	return own.String() + d.code(from, node.End())
}

// code returns the tokens of a part of d, in a form that does not depend on its layout.
func (d *Decl) code(from, to token.Pos) string {
	text := d.text[from-d.Node.Pos() : to-d.Node.Pos()]
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(text)), text, nil, 0)
	var code []byte
	separator := "" // held back, since one before a closing bracket comes and goes with a line break
	for {
		_, tok, literal := s.Scan()
		switch tok {
		case token.EOF:
			return string(code)
		case token.SEMICOLON, token.COMMA:
			code = append(code, separator...)
			separator = tok.String()
			continue
		case token.RBRACE, token.RPAREN, token.RBRACK:
			separator = ""
		}
		if literal == "" {
			literal = tok.String()
		}
		code = append(append(append(code, separator...), literal...), 0)
		separator = ""
	}
}

// SameLocalTypes maps each type that the new version of a declaration declares in its functions
// to the one that the old version has for it. Values of the old types live on, so the new code
// must take those for its own. One type may be made of another, so if any has changed, all are new.
func SameLocalTypes(before, after *Decl) map[*types.TypeName]*types.TypeName {
	old := before.localTypes()
	same := make(map[*types.TypeName]*types.TypeName)
	current := after.localTypes()
	for name, list := range current {
		if old[name] == nil {
			continue
		}
		if !slices.EqualFunc(old[name], list, isSpeltAlike) {
			return nil
		}
		for i, obj := range list {
			same[obj] = old[name][i]
		}
	}
	// A local type is spelt like the package's own of that name, so it may neither start nor cease to hide one.
	for _, locals := range []map[string][]*types.TypeName{old, current} {
		for name, list := range locals {
			if (old[name] == nil || current[name] == nil) && list[0].Pkg().Scope().Lookup(name) != nil {
				return nil
			}
		}
	}
	return same
}

func isSpeltAlike(a, b *types.TypeName) bool {
	spell := func(obj *types.TypeName) string {
		return fmt.Sprint(obj.IsAlias(), types.Unalias(obj.Type()), obj.Type().Underlying())
	}
	return spell(a) == spell(b)
}

// localTypes returns the types that are declared within d, by name.
func (d *Decl) localTypes() map[string][]*types.TypeName {
	found := make(map[string][]*types.TypeName)
	for n := range ast.Preorder(d.Node) {
		if spec, ok := n.(*ast.TypeSpec); ok && spec.Name.Name != "_" {
			found[spec.Name.Name] = append(found[spec.Name.Name], d.Info.Defs[spec.Name].(*types.TypeName))
		}
	}
	return found
}
