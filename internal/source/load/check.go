package load

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"runtime"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/source/modules"
)

// checkAll checks the units, which are in dependency order. Those that do not depend on
// each other are checked side by side.
//
// The host's packages must not be in use once the load has returned. So even when
// the context ends, it waits until each check has stopped. Only a refusal by the
// watchdog returns early, and the command then exits.
func (l *loader) checkAll(units []*unit) error {
	ticks := l.watchTicks()

	// This goroutine's stack has grown already, so it is the cheapest place to check the
	// last unit. But it is not free to if it must run the watchdog, and a check that can
	// be cancelled needs a goroutine of its own to end.
	checkLastHere := ticks == nil && l.ctx.Done() == nil
	slots := make(chan struct{}, runtime.GOMAXPROCS(0))
	for i, u := range units {
		if checkLastHere && i == len(units)-1 {
			l.checkWhenReady(u, slots)
		} else {
			go l.checkWhenReady(u, slots)
		}
	}

	var errs ErrorList
	for _, u := range units {
		if err := l.wait(u.checked, ticks); err != nil {
			return err
		}
		errs = append(errs, u.errs...)
	}
	if errs != nil {
		return errs
	}
	return l.ctx.Err()
}

// checkWhenReady checks u once its imports are done and the semaphore has a free slot.
// It skips a unit with a broken import, whose errors would only follow from those.
func (l *loader) checkWhenReady(u *unit, slots chan struct{}) {
	defer close(u.checked)
	for _, dep := range u.imports {
		<-dep.checked
		u.broken = u.broken || dep.broken
	}
	slots <- struct{}{}
	defer func() { <-slots }()

	skip := u.broken || l.ctx.Err() != nil
	u.broken = true // it stays so if the check is skipped, or interruptingSizes ends it
	if !skip {
		GrowStack()
		l.check(u)
		u.broken = u.errs != nil
	}
}

// A checker applies all the rules to one unit.
type checker struct {
	*loader
	*unit
}

func (c checker) errorf(at ast.Node, format string, args ...any) {
	c.errorAt(at.Pos(), format, args...)
}

func (c checker) errorAt(pos token.Pos, format string, args ...any) {
	c.unit.errs = append(c.unit.errs, c.prog.Errorf(pos, format, args...))
}

// check type-checks u and applies gc's further rules. It leaves any errors in u.errs.
func (l *loader) check(u *unit) {
	c := checker{l, u}
	defer func() {
		// If go/types panics after it has reported a mistake, the mistake is the
		// likely cause, and the better report.
		cause := recover()
		if cause != nil && u.errs == nil {
			u.errs = ErrorList{c.internalError(cause, u.Info)}
		}
	}()

	nothingEarlier := func(string) types.Object { return nil }
	c.checkTypeSizes(nothingEarlier)
	if u.errs != nil {
		return
	}
	c.checkTypes()
	if u.errs != nil {
		c.blameCgo()
		return
	}

	c.listFuncs()
	for _, s := range u.files {
		c.readDirectives(s.ast)
	}
	c.setStrings()
	c.checkBodies()
	c.noteAssembly()
	c.checkVariables(u.Types.Scope())
	if l.cfg.Main && u.Path == "main" && u.Types.Scope().Lookup("main") == nil {
		c.errorf(u.Files[0].Name, "function main is undeclared in the main package")
		c.blameCgo()
	}
}

// Import implements types.Importer. Every import is ready by now.
func (c checker) Import(path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	return c.imported(path), nil
}

// imported returns the host or source package at path, or nil for unsafe.
func (c checker) imported(path string) *types.Package {
	if pkg := cmp.Or(c.host[path], c.skeletons[path]); pkg != nil {
		return pkg
	}
	if u := c.units[path]; u != nil {
		return u.Types
	}
	return nil
}

// newInfo returns the maps for a package of so many nodes. Sizing the two large
// ones in advance saves growing them step by step.
func newInfo(size int) *types.Info {
	return &types.Info{
		Types:        make(map[ast.Expr]types.TypeAndValue, size/2),
		Defs:         make(map[*ast.Ident]types.Object),
		Uses:         make(map[*ast.Ident]types.Object, size/4),
		Implicits:    make(map[ast.Node]types.Object),
		Selections:   make(map[*ast.SelectorExpr]*types.Selection),
		Instances:    make(map[*ast.Ident]types.Instance),
		FileVersions: make(map[*ast.File]string),
	}
}

// checkTypes runs go/types on the unit.
func (c checker) checkTypes() {
	size := 0
	for _, s := range c.files {
		size += s.nodes
	}
	c.Info = newInfo(size)
	config := &types.Config{
		Importer:  c,
		GoVersion: c.Module.GoVersion,
		Sizes:     interruptingSizes{types.SizesFor("gc", runtime.GOARCH), c.ctx},
		Error:     func(err error) { c.typeError(err.(types.Error)) },
	}
	c.watch.active.Add(1)
	defer c.watch.active.Add(-1)
	c.Types = types.NewPackage(c.Path, "")
	c.cfg.checkFiles(types.NewChecker(config, c.prog.Fset, c.Types, c.Info), c.Files)
}

// checkFiles runs a checker that reports its errors to a function.
func (c *Config) checkFiles(check *types.Checker, files []*ast.File) {
	if c.CheckFiles != nil {
		c.CheckFiles(check, files)
	} else {
		_ = check.Files(files)
	}
}

// typeError records an error of go/types in the form that gc gives it.
func (c checker) typeError(err types.Error) {
	e := c.prog.Errorf(err.Pos, "%s", err.Msg)

	// A message that starts with a tab continues the one before, with a position of its own.
	if detail, continues := strings.CutPrefix(e.Msg, "\t"); continues && c.unit.errs != nil {
		e.Msg = detail
		last := c.unit.errs[len(c.unit.errs)-1]
		last.Msg += "\n\t" + e.Error()
		return
	}
	if strings.Contains(e.Msg, " requires go1.") && strings.HasSuffix(e.Msg, " or later") {
		e.Msg += c.versionHint(err.Pos)
	}
	c.unit.errs = append(c.unit.errs, e)
}

// versionHint says what set the language version that applies at pos, if anything did.
func (c checker) versionHint(pos token.Pos) string {
	i := fileIndex(c.Files, pos)
	switch {
	case i < 0:
		return ""
	case c.Files[i].GoVersion != "":
		return " (file declares //go:build " + c.Files[i].GoVersion + ")"
	case c.Module.GoVersion != modules.Latest():
		return " (-lang was set to " + c.Module.GoVersion + "; check go.mod)"
	}
	return ""
}

// fileIndex returns the index of the file that holds pos, or -1.
func fileIndex(files []*ast.File, pos token.Pos) int {
	return slices.IndexFunc(files, func(file *ast.File) bool {
		return file.FileStart <= pos && pos <= file.FileEnd
	})
}

// blameCgo replaces errors with their likely cause: a name is missing because
// the file that declares it imports "C".
func (c checker) blameCgo() {
	for _, e := range c.unit.errs {
		if c.cgo != nil && (strings.Contains(e.Msg, "undefined") || strings.Contains(e.Msg, "undeclared")) {
			c.unit.errs = ErrorList{c.refuseCgo(c.unit)}
			return
		}
		for _, dep := range c.imports {
			if dep.cgo != nil && strings.HasPrefix(e.Msg, "undefined: "+dep.name+".") {
				c.unit.errs = ErrorList{c.refuseCgo(dep)}
				return
			}
		}
	}
}

// checkBodies reports the functions that nothing implements. As in gc, any .s
// file in the package puts that off until the program reaches one: an empty file is an old way
// to let a package declare functions for go:linkname.
func (c checker) checkBodies() {
	for _, file := range c.Files {
		for _, decl := range file.Decls {
			fn, ok := decl.(*ast.FuncDecl)
			if !ok {
				continue
			}
			_, linked := c.Linknames[c.Info.Defs[fn.Name]]
			switch {
			case fn.Body != nil && c.Funcs[c.funcOf(fn)].Pragmas&NoEscape != 0:
				c.errorf(fn.Name, "can only use //go:noescape with external func implementations")
			case fn.Body == nil && !linked && fn.Name.Name != "_" && c.assembly == nil:
				c.errorf(fn.Name, "missing function body")
			}
		}
	}
}
