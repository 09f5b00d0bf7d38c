package load

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/module"
)

// An embedding is a variable and the //go:embed lines above it.
type embedding struct {
	spec  *ast.ValueSpec
	lines []directive
}

// embedSpec returns the variable that d applies to, given what declAt says of
// its position. It reports a mistake and returns nil if there is none.
func (c checker) embedSpec(file *ast.File, decl ast.Decl, inside bool, d directive) *ast.ValueSpec {
	var spec *ast.ValueSpec
	// Above a parenthesised group, the line belongs to no one variable.
	if gen, ok := decl.(*ast.GenDecl); ok && gen.Tok == token.VAR && gen.Lparen.IsValid() == inside {
		i := slices.IndexFunc(gen.Specs, func(s ast.Spec) bool { return s.End() > d.Pos() })
		if i >= 0 && gen.Specs[i].Pos() > d.Pos() {
			spec = gen.Specs[i].(*ast.ValueSpec)
		}
	}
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

// embed reads the files of an embedding.
func (c checker) embed(e *embedding) {
	v := c.Info.Defs[e.spec.Names[0]].(*types.Var)
	isFS := types.TypeString(types.Unalias(v.Type()), nil) == "embed.FS"
	if !isFS && !holdsBytes(v.Type()) {
		c.errorf(e.spec, "go:embed cannot apply to var of type %s", types.TypeString(v.Type(), types.RelativeTo(c.Types)))
		return
	}
	names, ok := c.embedNames(e.lines)
	if !ok {
		return
	}
	if !isFS && len(names) > 1 {
		c.errorf(e.spec, "invalid go:embed: multiple files for type %s", types.TypeString(v.Type(), types.RelativeTo(c.Types)))
		return
	}

	var size int64
	for _, name := range names {
		if info, err := c.tree.Stat(filepath.Join(c.Dir, name)); err == nil {
			size += info.Size()
		}
	}
	if size > maxEmbed {
		c.errorf(e.spec, "embedded files too large: the limit is %d MB for one variable", maxEmbed>>20)
		return
	}

	var table []EmbedFile
	dirs := make(map[string]bool)
	for _, name := range names {
		data, err := c.tree.ReadFile(filepath.Join(c.Dir, name), maxEmbed)
		if err = cmp.Or(err, c.ctx.Err()); err != nil {
			c.errorf(e.spec, "embed %s: %v", name, err)
			return
		}
		table = append(table, EmbedFile{name, string(data)})
		for dir := path.Dir(name); isFS && dir != "." && !dirs[dir]; dir = path.Dir(dir) {
			dirs[dir] = true
			table = append(table, EmbedFile{Name: dir + "/"})
		}
	}
	// embed.FS finds a directory's entries by binary search.
	slices.SortFunc(table, func(a, b EmbedFile) int {
		x, y := strings.TrimSuffix(a.Name, "/"), strings.TrimSuffix(b.Name, "/")
		return cmp.Or(cmp.Compare(path.Dir(x), path.Dir(y)), cmp.Compare(path.Base(x), path.Base(y)))
	})
	if c.Embeds == nil {
		c.Embeds = make(map[*types.Var][]EmbedFile)
	}
	c.Embeds[v] = table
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
			files, err := c.matchEmbed(p.Arg)
			if err != nil {
				c.errorf(&ast.Ident{NamePos: p.Pos}, "pattern %s: %v", p.Arg, err)
				ok = false
			}
			for _, name := range files {
				all[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(all)), ok
}

func (c checker) matchEmbed(pattern string) ([]string, error) {
	pattern, all := strings.CutPrefix(pattern, "all:")
	if _, err := path.Match(pattern, ""); err != nil || pattern == "." || !fs.ValidPath(pattern) {
		return nil, errors.New("invalid pattern syntax")
	}
	dir, err := c.tree.Sub(c.Dir)
	if err != nil {
		return nil, err
	}
	matches, err := fs.Glob(dir, pattern)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, name := range matches {
		info, err := fs.Lstat(dir, name)
		if err != nil {
			return nil, err
		}
		kind := "file"
		if info.IsDir() {
			kind = "directory"
		}
		if why := outOfBounds(dir, name); why != "" {
			return nil, fmt.Errorf("cannot embed %s %s: %s", kind, name, why)
		}
		switch {
		case info.Mode().IsRegular():
			files = append(files, name)
		case info.IsDir():
			below, err := embedTree(dir, name, all)
			if err != nil {
				return nil, err
			}
			files = append(files, below...)
		default:
			return nil, fmt.Errorf("cannot embed irregular file %s", name)
		}
	}
	if files == nil {
		return nil, errors.New("no matching files found")
	}
	return files, nil
}

// outOfBounds says why name would not be published with the module, if so.
func outOfBounds(dir fs.FS, name string) string {
	for at := name; at != "."; at = path.Dir(at) {
		switch info, err := fs.Lstat(dir, at); {
		case isModule(dir, at):
			return "in different module"
		case at != name && err == nil && !info.IsDir():
			return "in non-directory " + at
		case unpublishable(path.Base(at)):
			return "invalid name " + path.Base(at)
		}
	}
	return ""
}

func isModule(dir fs.FS, name string) bool {
	_, err := fs.Stat(dir, path.Join(name, "go.mod"))
	return err == nil
}

func unpublishable(elem string) bool {
	return module.CheckFilePath(elem) != nil || slices.Contains([]string{".bzr", ".git", ".hg", ".svn"}, elem)
}

// embedTree returns the files below top. Hidden ones need the prefix "all:".
func embedTree(dir fs.FS, top string, all bool) (files []string, err error) {
	err = fs.WalkDir(dir, top, func(name string, e fs.DirEntry, err error) error {
		if err != nil || name == top {
			return err
		}
		bad := unpublishable(e.Name())
		skip := bad || hidden(e.Name()) && !all
		switch {
		case e.IsDir() && (skip || isModule(dir, name)):
			return fs.SkipDir
		case bad && !hidden(e.Name()):
			return fmt.Errorf("cannot embed file %s: invalid name %s", name, e.Name())
		case e.Type().IsRegular() && !skip:
			files = append(files, name)
		}
		return nil
	})
	if err == nil && files == nil {
		err = fmt.Errorf("cannot embed directory %s: contains no embeddable files", top)
	}
	return files, err
}
