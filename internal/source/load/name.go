package load

import (
	"path/filepath"
	"slices"

	"golang.org/x/mod/module"

	"github.com/graftgo/graft/internal/source/modules"
)

// The path of a package is the prefix of its symbols, and so is what errors, stacks and
// profiles call it. It also qualifies the package's unexported names, so two packages in
// a program must never share one. This file chooses the path of the root.

// clashPrefix goes before the root's path if another package has that path.
const clashPrefix = "_/"

// reservedPaths are taken even if the host does not grant them. The runtime, go/types or
// the compiler gives a package at one of these special treatment.
var reservedPaths = []string{"C", "embed", "reflect", "runtime", "syscall", "unsafe"}

// nameRoot gives an import path to a root that has been read, if it has none for lack of
// a go.mod. The path is the name in its package clause. A command goes by the name of its
// directory, if it has one, as the executable would.
func (l *loader) nameRoot(root *unit) {
	if root.ImportPath != "" {
		return
	}
	path := root.name
	if path == "main" || path == "" { // a syntax error leaves the name empty
		path = filepath.Base(root.Dir)
		if module.CheckImportPath(path) != nil {
			path = "main"
		}
	}
	if l.isTaken(path, root) {
		path = clashPrefix + path
	}
	delete(l.units, root.ImportPath)
	root.ImportPath = path
	root.Path = path
	l.units[path] = root
}

// isTaken reports whether path stands for some other package than the root.
func (l *loader) isTaken(path string, root *unit) bool {
	if l.cfg.Host.Has(path) || slices.Contains(reservedPaths, path) {
		return true
	}
	if path == "main" && l.tree.IsOS() {
		return true // by the main package of a test
	}
	// Even if the import leads nowhere, that is the mistake to report, and not a cycle.
	for _, s := range root.files {
		if importOf(s.ast, path) != nil {
			return true
		}
	}
	_, err := l.ws.Resolve(l.ctx, path)
	return err != modules.ErrNotFound
}

// avoidMentionedPath changes the root's path if the host has a package there that it does not
// grant, but whose types its other packages mention. That is known only after importHost.
func (l *loader) avoidMentionedPath(root *unit) {
	host, ok := l.cfg.Host.(mentioningImporter)
	if ok && root.Path != "main" && host.Mentions(root.Path) {
		root.Path = clashPrefix + root.Path
	}
}
