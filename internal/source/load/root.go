package load

import (
	"fmt"
	"strings"

	"github.com/graftgo/graft/internal/source/modules"
)

// This file turns a [Target] into a workspace and the root's unit.

// CommandLine is the import path of a package made of named files.
const CommandLine = "command-line-arguments"

// commandLineLocation returns the location of a package that is made of named files or of text.
func commandLineLocation(dir string) modules.Location {
	return modules.Location{
		ImportPath: CommandLine,
		Dir:        dir,
		Module:     modules.Module{GoVersion: modules.Latest()},
	}
}

// openRoot opens the workspace and returns the target's unit, as yet unparsed.
func (l *loader) openRoot(t Target) (*unit, error) {
	l.target = t
	if err := l.selectNamed(t); err != nil {
		return nil, err
	}
	if err := l.openStandalone(t); err != nil {
		return nil, err
	}
	if l.isScript {
		return l.newUnit(commandLineLocation(t.From), nil), nil
	}
	if t.Version == "" {
		if err := l.openWorkspace(t); err != nil {
			return nil, err
		}
	}
	if t.Files != nil {
		return l.openFiles(t)
	}
	loc, err := l.locate(t)
	if err != nil {
		return nil, err
	}
	if l.cfg.Host.Has(loc.ImportPath) {
		// Two packages of one path would share their unexported names.
		loc.ImportPath = clashPrefix + loc.ImportPath
	}
	return l.newUnit(loc, nil), nil
}

// openWorkspace sets l.ws. Like the go command, it uses the working directory's workspace
// if the target belongs to that. The go command refuses any other target; here it gets
// the workspace that it lies in.
func (l *loader) openWorkspace(t Target) (err error) {
	if t.namedFromElsewhere() {
		l.ws, err = modules.Open(l.tree, t.WorkDir, l.cfg.Modules)
		if err == nil && l.ws.Has(t.From) {
			return nil
		}
	}
	l.ws, err = modules.Open(l.tree, t.From, l.cfg.Modules)
	if err != nil && t.Files != nil && l.cfg.Modules.ModFile != "" && t.WorkDir != "" {
		// -modfile is meant for the working directory's module.
		l.ws, err = modules.Open(l.tree, t.WorkDir, l.cfg.Modules)
	}
	return err
}

// locate finds a target that is a directory or an import path.
func (l *loader) locate(t Target) (modules.Location, error) {
	if t.Import != "" {
		if l.cfg.Host.Has(t.Import) {
			return modules.Location{}, fmt.Errorf("package %s is built in and has no source here", t.Import)
		}
		return l.resolve(t.Import)
	}
	if importPath, ok := l.ws.ImportPath(t.From); ok {
		return l.ws.Import(l.ctx, importPath, t.From)
	}
	return l.ws.Locate()
}

// openFiles is openRoot for named files. They use the module that they lie in,
// so that a script works from anywhere, or else the working directory's.
func (l *loader) openFiles(t Target) (*unit, error) {
	dirPath, inModule := l.ws.ImportPath(t.From)
	if !inModule && t.namedFromElsewhere() {
		ws, err := modules.Open(l.tree, t.WorkDir, l.cfg.Modules)
		if err != nil {
			return nil, err
		}
		l.ws = ws
	}
	u := l.newUnit(commandLineLocation(t.From), nil)
	u.dirPath = dirPath
	return u, nil
}

// readRoot reads the root of a program, as opposed to that of a test.
func (l *loader) readRoot(root *unit, t Target) error {
	if t.Files == nil {
		return l.readDir(root, false)
	}
	for _, name := range t.Files {
		if strings.HasSuffix(name, "_test.go") {
			return fmt.Errorf("cannot run *_test.go files (%s)", shorten(name))
		}
	}
	return l.readNamed(root)
}
