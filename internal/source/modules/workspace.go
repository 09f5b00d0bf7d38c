// Package modules maps import paths to directories, as the go command does:
// through go.work, go.mod, a vendor directory and the module cache. It reads
// as little as it can, writes nothing, and knows nothing of the network.
//
//	w, err := modules.Open(tree, dir, settings)     // reads go.work and the main modules' go.mod
//	loc, err := w.Resolve(ctx, "example.com/m/pkg") // reads the rest only if it must
//
// Published modules come from a [Store], which only the command has. Without one,
// everything must lie in the tree. The terms are those of the Go Modules Reference.
package modules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/graftgo/graft/internal/source/srcfs"
)

// Settings are what the go command takes from its flags and environment. The
// zero value finds only the modules that lie in the tree itself.
type Settings struct {
	Mod     string            // the -mod flag: "", "readonly", "vendor" or "mod"
	ModFile string            // the -modfile flag, as an absolute name
	Overlay map[string]string // the -overlay flag; see [srcfs.OS]
	Work    string            // GOWORK: "", "auto", "off" or a file name

	// OpenStore is called when a module that is not in the tree is first needed.
	OpenStore func(Sums) (Store, error)

	// KeepAlive, if set, lets a store's downloads share their connections until end is called.
	KeepAlive func() (end func())

	// Standalone, if set, serves the programs that need no go.mod.
	Standalone Standalone
}

// Sums says where the checksums of published modules are.
type Sums struct {
	Tree  srcfs.Tree
	Files []string // go.sum files, which need not exist
	Add   bool     // a missing checksum is no error, and goes into the first file
}

// A Store supplies published modules, checked against go.sum.
type Store interface {
	GoMod(ctx context.Context, m module.Version) ([]byte, error)

	// Dir returns the directory that holds m's source, and its checksum.
	Dir(ctx context.Context, m module.Version) (dir, sum string, err error)
}

// A Module is the source of some packages.
type Module struct {
	Path      string
	Version   string // empty for a main module
	GoVersion string // the language version, such as "go1.21"

	Replacement module.Version // what a replace line puts in its place, if any
	Sum         string         // of the source, if that came from the store
}

// A mainModule is one of the workspace's own modules, as opposed to a dependency.
type mainModule struct {
	Module
	dir     string
	modFile string // its go.mod, or what -modfile puts in the place of that
	file    *modfile.File
}

// A Workspace is the main modules and what they require. It is not safe for
// concurrent use.
type Workspace struct {
	tree     srcfs.Tree
	settings Settings
	start    string // the directory it was opened for

	mains    []*mainModule // none outside any module
	workFile string        // empty without a go.work

	// These are of go.work, or else of go.mod.
	root      string // its directory
	goVersion string // such as "go1.21"
	godebug   []*modfile.Godebug

	replace     replacements // of the main modules
	workReplace replacements // of go.work, which come first
	exclude     map[module.Version]bool

	// The rest is filled in on demand.
	vendor    *vendorList
	store     Store
	summaries map[module.Version]*summary
	selected  map[string]string // the version of each module path
	complete  bool              // selected covers the whole graph
}

// Open returns the workspace that the directory belongs to. To be outside any
// module is not an error.
func Open(tree srcfs.Tree, dir string, settings Settings) (*Workspace, error) {
	switch settings.Mod {
	case "", "readonly", "vendor", "mod":
	default:
		return nil, fmt.Errorf("-mod=%s not supported (can be '', 'mod', 'readonly', or 'vendor')", settings.Mod)
	}
	w := newWorkspace(tree, dir, settings)
	workFile, err := findWorkFile(tree, dir, settings.Work)
	if err != nil {
		return nil, err
	}
	if workFile != "" {
		err = w.readWork(workFile)
	} else {
		err = w.readSoleModule(dir)
	}
	if err != nil {
		return nil, err
	}
	return w, nil
}

func newWorkspace(tree srcfs.Tree, dir string, settings Settings) *Workspace {
	return &Workspace{
		tree:        tree,
		settings:    settings,
		start:       dir,
		replace:     make(replacements),
		workReplace: make(replacements),
		exclude:     make(map[module.Version]bool),
		summaries:   make(map[module.Version]*summary),
	}
}

// findWorkFile returns the go.work file that applies in dir under a setting of GOWORK, or "".
func findWorkFile(tree srcfs.Tree, dir, gowork string) (string, error) {
	switch gowork {
	case "off":
		return "", nil
	case "", "auto":
		root, ok := tree.FindUp(dir, "go.work")
		if !ok {
			return "", nil
		}
		return filepath.Join(root, "go.work"), nil
	}
	if !filepath.IsAbs(gowork) {
		return "", errors.New("invalid GOWORK: not an absolute path")
	}
	return gowork, nil
}

// readSoleModule makes the module that dir lies in, if any, the only main module.
func (w *Workspace) readSoleModule(dir string) error {
	root, ok := Root(w.tree, dir)
	if !ok {
		if w.settings.ModFile != "" {
			return errors.New("cannot find main module, but -modfile was set: it does not set the module's root directory")
		}
		return nil
	}
	w.root = root
	modFile := cmp.Or(w.settings.ModFile, filepath.Join(root, "go.mod"))
	main, err := w.readMain(root, modFile)
	if err != nil {
		return err
	}
	w.goVersion = main.GoVersion
	w.godebug = main.file.Godebug
	return nil
}

// Root returns the top directory of the module that dir lies in. As in the go
// command, a go.mod in the system's temporary directory itself does not count: it
// would capture everyone's scratch files.
func Root(tree srcfs.Tree, dir string) (string, bool) {
	root, ok := tree.FindUp(dir, "go.mod")
	isTempDir := tree.IsOS() && root == filepath.Clean(os.TempDir())
	return root, ok && !isTempDir
}

// InModule reports whether there is a main module.
func (w *Workspace) InModule() bool { return len(w.mains) > 0 }

// GoVersion returns the version that governs the GODEBUG defaults, such as
// "go1.21". It is empty outside any module.
func (w *Workspace) GoVersion() string { return w.goVersion }

// Godebug returns the godebug lines of go.work, or else of go.mod.
func (w *Workspace) Godebug() []*modfile.Godebug { return w.godebug }

// readWork reads the named go.work file and the modules that it uses.
func (w *Workspace) readWork(name string) error {
	if w.settings.ModFile != "" {
		return errors.New("-modfile cannot be used in workspace mode")
	}
	data, err := w.tree.ReadText(name)
	if err != nil {
		return err
	}
	file, err := modfile.ParseWork(name, data, nil)
	if err != nil {
		return err
	}
	w.workFile = name
	w.root = filepath.Dir(name)
	w.godebug = file.Godebug
	w.goVersion = "go1.18" // the release that brought workspaces
	if file.Go != nil {
		w.goVersion, err = languageVersion(name, file.Go.Version)
		if err != nil {
			return err
		}
	}
	for _, r := range file.Replace {
		w.workReplace[r.Old] = r.New
	}
	for _, use := range file.Use {
		dir := srcfs.Join(w.root, use.Path)
		if _, err := w.readMain(dir, filepath.Join(dir, "go.mod")); err != nil {
			return fmt.Errorf("cannot load module %s listed in go.work file: %w", use.Path, err)
		}
	}
	return nil
}

// readMain adds the module in dir, which the named file defines, to the main modules.
func (w *Workspace) readMain(dir, name string) (*mainModule, error) {
	data, err := w.tree.ReadText(name)
	if err != nil {
		return nil, err
	}
	file, err := modfile.Parse(name, data, nil)
	if err != nil {
		return nil, err
	}
	return w.addMain(dir, name, file)
}

// addMain is readMain for a file that has been parsed.
func (w *Workspace) addMain(dir, name string, file *modfile.File) (_ *mainModule, err error) {
	if file.Module == nil {
		return nil, fmt.Errorf("%s: missing module declaration", name)
	}
	main := &mainModule{
		Module:  Module{Path: file.Module.Mod.Path},
		dir:     dir,
		modFile: name,
		file:    file,
	}
	main.GoVersion, err = languageVersion(name, goLine(file))
	if err != nil {
		return nil, err
	}
	if w.main(main.Path) != nil {
		return nil, fmt.Errorf("module %s appears multiple times in workspace", main.Path)
	}
	if err := w.addReplacements(main); err != nil {
		return nil, err
	}
	for _, x := range file.Exclude {
		w.exclude[x.Mod] = true
	}
	w.mains = append(w.mains, main)
	return main, nil
}

// main returns the main module with the given path, or nil.
func (w *Workspace) main(path string) *mainModule {
	for _, m := range w.mains {
		if m.Path == path {
			return m
		}
	}
	return nil
}

// openStore returns the store, opening it on first use. M is the module that is wanted from it.
func (w *Workspace) openStore(m module.Version) (Store, error) {
	if w.store != nil {
		return w.store, nil
	}
	if w.settings.OpenStore == nil {
		return nil, fmt.Errorf("module %v is not in the file system; to add it:\n\tgo mod vendor", m)
	}
	// What a workspace selects may be more than any of its modules does alone, so
	// their go.sum files cannot be expected to cover it.
	sums := Sums{Tree: w.tree, Add: w.settings.Mod == "mod" || w.workFile != ""}
	if w.workFile != "" {
		sums.Files = append(sums.Files, w.workFile+".sum")
	}
	for _, main := range w.mains {
		sums.Files = append(sums.Files, strings.TrimSuffix(main.modFile, ".mod")+".sum")
	}
	store, err := w.settings.OpenStore(sums)
	if err == nil {
		w.store = store
	}
	return store, err
}
