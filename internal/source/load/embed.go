package load

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// An embedding is a variable and the //go:embed lines above it.
type embedding struct {
	spec  *ast.ValueSpec
	lines []directive
}

// embedSpec returns the variable that d applies to, given what declAt says of
// its position. It reports a mistake and returns nil if there is none.
func (c checker) embedSpec(file *ast.File, decl ast.Decl, inside bool, d directive) *ast.ValueSpec {
	spec := varAfter(d.Pos(), decl, inside)
	_, inFunc := decl.(*ast.FuncDecl)
	switch {
	case inFunc && inside:
		c.errorf(d, "go:embed cannot apply to var inside func")
	case spec == nil:
		c.errorf(d, "misplaced go:embed directive")
	case importOf(file, "embed") == nil:
		c.errorf(d, `go:embed only allowed in Go files that import "embed"`)
	case len(spec.Names) > 1:
		c.errorf(d, "go:embed cannot apply to multiple vars")
	case spec.Values != nil:
		c.errorf(d, "go:embed cannot apply to var with initializer")
	case version.Compare(c.Module.GoVersion, "go1.16") < 0:
		c.errorf(d, "go:embed requires go1.16 or later (-lang was set to %s; check go.mod)", c.Module.GoVersion)
	default:
		return spec
	}
	return nil
}

// varAfter returns the variable of decl that directly follows pos, or nil.
func varAfter(pos token.Pos, decl ast.Decl, inside bool) *ast.ValueSpec {
	gen, ok := decl.(*ast.GenDecl)
	if !ok || gen.Tok != token.VAR {
		return nil
	}
	// The line goes inside a parenthesised group, but above a lone declaration.
	isGroup := gen.Lparen.IsValid()
	if inside != isGroup {
		return nil
	}
	i := slices.IndexFunc(gen.Specs, func(s ast.Spec) bool { return s.End() > pos })
	if i < 0 || gen.Specs[i].Pos() <= pos {
		return nil
	}
	return gen.Specs[i].(*ast.ValueSpec)
}

// embed gives the variable of an embedding its files.
func (c checker) embed(e *embedding) {
	v := c.Info.Defs[e.spec.Names[0]].(*types.Var)
	isFS := types.TypeString(types.Unalias(v.Type()), nil) == "embed.FS"
	typeName := types.TypeString(v.Type(), types.RelativeTo(c.Types))
	if !isFS && !holdsBytes(v.Type()) {
		c.errorf(e.spec, "go:embed cannot apply to var of type %s", typeName)
		return
	}
	names, ok := c.embedNames(e.lines)
	if !ok {
		return
	}
	if !isFS && len(names) > 1 {
		c.errorf(e.spec, "invalid go:embed: multiple files for type %s", typeName)
		return
	}
	files, err := c.readEmbedded(names)
	if err != nil {
		c.errorf(e.spec, "%v", err)
		return
	}
	if isFS {
		files = embedTable(files)
	}
	c.setEmbed(v, files)
}

func (p *Package) setEmbed(v *types.Var, files []EmbedFile) {
	if p.Embeds == nil {
		p.Embeds = make(map[*types.Var][]EmbedFile)
	}
	p.Embeds[v] = files
}

// readEmbedded reads the files of one variable.
func (c checker) readEmbedded(names []string) ([]EmbedFile, error) {
	// Add up the sizes first, so that too much is refused before any of it is read.
	var size int64
	for _, name := range names {
		if info, err := c.tree.Stat(filepath.Join(c.Dir, name)); err == nil {
			size += info.Size()
		}
	}
	if size > maxEmbed {
		return nil, fmt.Errorf("embedded files too large: the limit is %d MB for one variable", maxEmbed>>20)
	}

	var files []EmbedFile
	for _, name := range names {
		data, err := c.readEmbeddedFile(name)
		if err == nil {
			err = c.ctx.Err()
		}
		if err != nil {
			return nil, fmt.Errorf("embed %s: %w", name, err)
		}
		files = append(files, EmbedFile{Name: name, Data: string(data)})
	}
	return files, nil
}

// embedTable returns the table of an embed.FS: the files, and the directories above them.
func embedTable(files []EmbedFile) []EmbedFile {
	table := files
	listed := make(map[string]bool)
	for _, file := range files {
		for dir := path.Dir(file.Name); dir != "." && !listed[dir]; dir = path.Dir(dir) {
			listed[dir] = true
			table = append(table, EmbedFile{Name: dir + "/"})
		}
	}
	// embed.FS finds a directory's entries by binary search, so they must be together.
	slices.SortFunc(table, func(a, b EmbedFile) int {
		x := strings.TrimSuffix(a.Name, "/")
		y := strings.TrimSuffix(b.Name, "/")
		return cmp.Or(cmp.Compare(path.Dir(x), path.Dir(y)), cmp.Compare(path.Base(x), path.Base(y)))
	})
	return table
}

// holdsBytes reports whether t is a kind of string or of byte slice.
func holdsBytes(t types.Type) bool {
	if slice, ok := t.Underlying().(*types.Slice); ok {
		return types.Identical(slice.Elem().Underlying(), types.Typ[types.Byte])
	}
	return types.Identical(t.Underlying(), types.Typ[types.String])
}

// embedNames returns the files that the lines' patterns match, as sorted
// slash-separated paths from the package's directory.
func (c checker) embedNames(lines []directive) (names []string, ok bool) {
	all := make(map[string]bool)
	ok = true
	for _, d := range lines {
		parsed, _ := ast.ParseDirective(d.Pos(), d.Text)
		patterns, err := parsed.ParseArgs()
		if err != nil || len(patterns) == 0 {
			c.errorf(d, "%v", cmp.Or(err, errors.New("usage: //go:embed pattern [pattern...]")))
			ok = false
		}
		for _, p := range patterns {
			files, err := c.matchEmbedded(p.Arg)
			if err != nil {
				c.errorAt(p.Pos, "pattern %s: %v", p.Arg, err)
				ok = false
			}
			for _, name := range files {
				all[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(all)), ok
}
