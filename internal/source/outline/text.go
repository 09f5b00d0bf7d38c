package outline

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/scanner"
	"go/token"
	"iter"
	"strings"

	"github.com/graftgo/graft/internal/object"
)

// showExported gives a text to each declaration that the exported names lead to through
// shown parts. No importer can come to need any other.
func (b *builder) showExported() {
	var work []Mention
	for _, name := range b.Names {
		if token.IsExported(name.Name) {
			work = append(work, Mention(name.Decl))
		}
	}
	for i := 0; i < len(work); i++ {
		if m := work[i]; m >= 0 && b.Decls[m].Text == "" {
			d := &b.Decls[m]
			b.show(d, &b.drafts[m])
			work = append(work, d.Mentions[:d.NumShown]...)
		}
	}
	for i := range b.Decls {
		if d := &b.Decls[i]; d.Text == "" {
			d.NumShown = 0
			d.LocalTypesBefore = 0
			d.LocalTypes = 0
		}
	}
}

// show sets the text and the checksum of d.
func (b *builder) show(d *Decl, draft *draft) {
	file := b.Source.Files[d.File]
	text := file.withCuts(draft.node, draft.cuts)
	position := lineDirective(file.Lines.Position(draft.node.Pos()))

	// Generic code is compiled by its importers, so its positions end up in their tables. Those
	// of anything else serve only error messages, and to move it or its comments changes nothing.
	sum := object.Describe("declaration").Text(b.Path).Text(b.Source.Name)
	if fn, ok := draft.node.(*ast.FuncDecl); ok && IsGeneric(fn) {
		sum = sum.Text(position).Text(b.GoVersion).Text(file.Syntax.GoVersion).Text(string(text))
	} else {
		tokens := tokensOf(text)
		sum = sum.Text(string(tokens))
		if hasComment := bytes.Contains(text, []byte("//")) || bytes.Contains(text, []byte("/*")); hasComment {
			text = tokens
		}
	}
	if d.LocalTypes == 0 {
		d.LocalTypesBefore = 0
	}
	sum = sum.Number(int64(d.Keyword)).Text(draft.pragmas).Number(int64(d.LocalTypesBefore))
	for _, m := range d.Mentions[:d.NumShown] {
		if m < 0 {
			sum = sum.Text(b.Imports[b.Refs[^m].Import].Path).Text(b.Refs[^m].Name)
		}
	}
	d.Sum = sum.Sum()

	keyword := ""
	if _, isSpec := draft.node.(ast.Spec); isSpec {
		keyword = d.Keyword.String() + "\n"
	}
	d.Text = draft.pragmas + keyword + position + string(text)
}

// withCuts returns the text of n, given the cuts within it, in order.
func (f SourceFile) withCuts(n ast.Node, cuts []cut) (text []byte) {
	from := f.Lines.Offset(n.Pos())
	for _, c := range cuts {
		text = append(text, f.Text[from:f.Lines.Offset(c.from)]...)
		text = append(text, c.text...)
		from = f.Lines.Offset(c.to)
	}
	return append(text, f.Text[from:f.Lines.Offset(n.End())]...)
}

// lineDirective returns the line that gives what follows it the position p.
func lineDirective(p token.Position) string {
	name := strings.ReplaceAll(p.Filename, "\n", " ")
	if p.Column == 0 { // the source has a directive of its own, without a column
		return fmt.Sprintf("//line %s:%d\n", name, p.Line)
	}
	return fmt.Sprintf("//line %s:%d:%d\n", name, p.Line, p.Column)
}

// tokensOf returns text without its comments, and with one space after each token.
func tokensOf(text []byte) []byte {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(text)), text, nil, 0)
	tokens := make([]byte, 0, 2*len(text))
	for {
		_, tok, literal := s.Scan()
		switch {
		case tok == token.EOF:
			return tokens
		case literal == "":
			literal = tok.String()
		}
		tokens = append(tokens, literal...)
		tokens = append(tokens, ' ')
	}
}

// Skeleton returns Go files that have the selected declarations of p, as they are shown,
// and the paths of the packages that those files import.
func (p *Package) Skeleton() (files [][]byte, imports []string) {
	imported := make([]bool, len(p.Imports))
	localTypes := int32(0)
	for from := 0; from < len(p.Decls); {
		file := p.Decls[from].File
		var decls []byte
		used := make([]bool, len(p.Imports))
		for ; from < len(p.Decls) && p.Decls[from].File == file; from++ {
			if p.selected.has(int32(from)) && p.Decls[from].Text != "" {
				decls = p.appendDecl(decls, int32(from), used, &localTypes)
			}
		}
		if decls != nil {
			files = append(files, append(p.fileHeader(&p.Files[file], used), decls...))
		}
		for i, imp := range p.Imports {
			if used[i] && !imported[i] {
				imported[i] = true
				imports = append(imports, imp.Path)
			}
		}
	}
	return files, imports
}

// UnshownNames yields the names that are selected, and yet not in the skeleton. Importers
// have mentioned those, although no exported name leads to them.
func (p *Package) UnshownNames() iter.Seq[string] {
	return p.names(func(decl int32) bool { return p.selected.has(decl) && p.Decls[decl].Text == "" })
}

// appendDecl appends the text of a declaration, and marks the imports that it uses.
// LocalTypes counts those of the skeleton so far.
func (p *Package) appendDecl(text []byte, index int32, used []bool, localTypes *int32) []byte {
	d := &p.Decls[index]
	if *localTypes < d.LocalTypesBefore {
		text = append(text, "func _() {\n"...)
		for ; *localTypes < d.LocalTypesBefore; *localTypes++ {
			text = fmt.Appendf(text, "type t%d struct{}\n", *localTypes)
		}
		text = append(text, "}\n"...)
	}
	*localTypes += d.LocalTypes

	for _, m := range d.Mentions[:d.NumShown] {
		if m < 0 {
			used[p.Refs[^m].Import] = true
		}
	}
	text = append(text, d.Text...)
	return append(text, '\n')
}

func (p *Package) fileHeader(file *File, used []bool) (text []byte) {
	if file.GoVersion != "" {
		text = fmt.Appendf(text, "//go:build %s\n\n", file.GoVersion)
	}
	text = fmt.Appendf(text, "package %s\n", p.Name)
	for _, spec := range file.Imports {
		if used[spec.Import] {
			text = fmt.Appendf(text, "import %s %q\n", spec.Name, p.Imports[spec.Import].Path)
		}
	}
	return text
}
