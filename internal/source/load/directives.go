package load

import (
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"iter"
	"runtime"
	"sort"
	"strings"
)

// A directive is a comment of the form //go:verb args.
type directive struct {
	*ast.Comment
	verb, args string
}

// directives yields the directives of a file, in order.
func directives(file *ast.File) iter.Seq[directive] {
	return func(yield func(directive) bool) {
		for _, group := range file.Comments {
			for _, c := range group.List {
				text, ok := strings.CutPrefix(c.Text, "//go:")
				if !ok {
					continue
				}
				end := strings.IndexAny(text+" ", " \t")
				if !yield(directive{c, text[:end], strings.TrimSpace(text[end:])}) {
					return
				}
			}
		}
	}
}

// pragmaOf returns zero for a verb that is not a function's pragma.
func pragmaOf(verb string) Pragma {
	switch verb {
	case "noinline":
		return NoInline
	case "noescape":
		return NoEscape
	case "nosplit":
		return NoSplit
	case "norace":
		return NoRace
	case "nocheckptr":
		return NoCheckPtr
	case "uintptrescapes":
		return UintptrEscapes
	}
	return 0
}

// readDirectives applies the directives of a file that has been type-checked.
// Like gc, it passes over verbs that it does not know.
func (c checker) readDirectives(file *ast.File) {
	var embeds []*embedding
	for d := range directives(file) {
		decl, inside := declAt(file, d.Pos())
		pragma := pragmaOf(d.verb)
		switch {
		case pragma != 0:
			fn, ok := decl.(*ast.FuncDecl)
			if ok && !inside {
				c.addPragma(fn, pragma)
			} else {
				c.errorf(d, "misplaced compiler directive")
			}
		case d.verb == "build" && d.Pos() > file.Package:
			c.errorf(d, "misplaced compiler directive")
		case d.verb == "cgo_import_dynamic" && runtime.GOOS == "linux":
			// Elsewhere x/sys/unix has many such lines, and most programs reach none of them.
			c.refuseDynamicImport(d)
			return
		case d.verb == "linkname":
			c.linkname(file, d)
		case d.verb == "embed":
			spec := c.embedSpec(file, decl, inside, d)
			if spec != nil {
				embeds = addEmbedLine(embeds, spec, d)
			}
		}
	}
	for _, e := range embeds {
		c.embed(e)
	}
}

// refuseDynamicImport reports a //go:cgo_import_dynamic line, unless the package has an
// error already. Such lines come by the dozen, and one says enough.
func (c checker) refuseDynamicImport(d directive) {
	if c.unit.errs == nil {
		c.errorf(d, "//go:cgo_import_dynamic is not supported: it needs the system's dynamic linker%s", c.importChain())
	}
}

// listFuncs fills in p.Funcs, but for the pragmas.
func (p *Package) listFuncs() {
	p.Funcs = make(map[*types.Func]Func)
	for _, file := range p.Files {
		sharesLoopVars := p.SharesLoopVars(file)
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok {
				p.Funcs[p.funcOf(fn)] = Func{Syntax: fn, Bodyless: fn.Body == nil, SharesLoopVars: sharesLoopVars}
			}
		}
	}
}

func (p *Package) funcOf(decl *ast.FuncDecl) *types.Func { return p.Info.Defs[decl.Name].(*types.Func) }

func (p *Package) addPragma(decl *ast.FuncDecl, pragma Pragma) {
	fn := p.Funcs[p.funcOf(decl)]
	fn.Pragmas |= pragma
	p.Funcs[p.funcOf(decl)] = fn
}

// addEmbedLine adds d to the embedding of spec. If that exists it is the last, since
// the lines of one variable are together.
func addEmbedLine(embeds []*embedding, spec *ast.ValueSpec, d directive) []*embedding {
	if len(embeds) == 0 || embeds[len(embeds)-1].spec != spec {
		embeds = append(embeds, &embedding{spec: spec})
	}
	last := embeds[len(embeds)-1]
	last.lines = append(last.lines, d)
	return embeds
}

// declAt returns the declaration that pos lies inside, or else the next one.
func declAt(file *ast.File, pos token.Pos) (decl ast.Decl, inside bool) {
	i := sort.Search(len(file.Decls), func(i int) bool { return file.Decls[i].End() > pos })
	if i == len(file.Decls) || pos < file.Package {
		return nil, false
	}
	return file.Decls[i], file.Decls[i].Pos() < pos
}

// linkname records a //go:linkname line in c.Linknames.
func (c checker) linkname(file *ast.File, d directive) {
	args := strings.Fields(d.args)
	switch {
	case len(args) != 1 && len(args) != 2:
		c.errorf(d, "usage: //go:linkname localname [linkname]")
		return
	case !c.cfg.Unsafe:
		c.errorf(d, "//go:linkname was not granted: it needs Config.Unsafe")
		return
	case importOf(file, "unsafe") == nil:
		c.errorf(d, `//go:linkname only allowed in Go files that import "unsafe"`)
		return
	case len(args) == 1:
		args = append(args, c.Path+"."+args[0])
	case strings.Contains(args[1], "[") && strings.Contains(args[1], "]"):
		c.errorf(d, "//go:linkname reference of an instantiation is not allowed")
		return
	}
	obj := c.Types.Scope().Lookup(args[0])
	switch obj.(type) {
	case *types.Func, *types.Var:
		if _, ok := c.Linknames[obj]; ok {
			c.errorf(d, "duplicate //go:linkname for %s", args[0])
		}
		if c.Linknames == nil {
			c.Linknames = make(map[types.Object]string)
		}
		c.Linknames[obj] = args[1]
	default:
		// gc lets this pass in older modules.
		if version.Compare(c.Module.GoVersion, "go1.18") >= 0 {
			c.errorf(d, "//go:linkname must refer to declared function or variable")
		}
	}
}
