// Package modules maps import paths to directories, as the go command does:
// through go.work, go.mod, a vendor directory and the module cache. It reads
// as little as it can, writes nothing, and knows nothing of the network.
package modules

import (
	"context"
	"errors"
	"fmt"
	"go/version"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/graftgo/graft/internal/srcfs"
)

// Settings are what the go command takes from its flags and environment. The
// zero value finds only the modules that lie in the tree itself.
type Settings struct {
	Mod  string // the -mod flag: "", "readonly", "vendor" or "mod"
	Work string // GOWORK: "", "auto", "off" or a file name

	// OpenStore is called when a module that is not in the tree is first
	// needed. It is given the names of the go.sum files that apply.
	OpenStore func(sumFiles []string) (Store, error)
}

// A Store supplies published modules, checked against go.sum.
type Store interface {
	GoMod(ctx context.Context, m module.Version) ([]byte, error)
	Dir(ctx context.Context, m module.Version) (string, error)
}

// A Module is the source of some packages.
type Module struct {
	Path      string
	GoVersion string // the language version, such as "go1.21"
}

// A local module is one of the workspace's own, a "main module".
type local struct {
	Module
	dir  string
	file *modfile.File
}

// A Workspace is the main modules and what they require. It is not safe for
// concurrent use.
type Workspace struct {
	tree     srcfs.Tree
	settings Settings
	start    string // the directory it was opened for

	mains    []*local // none outside any module
	workFile string   // empty without a go.work
	goLine   string   // the go version of go.work, or else of go.mod
	godebug  []*modfile.Godebug

	replace map[module.Version]module.Version // a key without a version covers all
	exclude map[module.Version]bool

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
	w := &Workspace{
		tree:      tree,
		settings:  settings,
		start:     dir,
		replace:   make(map[module.Version]module.Version),
		exclude:   make(map[module.Version]bool),
		summaries: make(map[module.Version]*summary),
	}
	switch settings.Work {
	case "off":
	case "", "auto":
		if root, ok := tree.FindUp(dir, "go.work"); ok {
			return w, w.readWork(filepath.Join(root, "go.work"))
		}
	default:
		if !filepath.IsAbs(settings.Work) {
			return nil, errors.New("invalid GOWORK: not an absolute path")
		}
		return w, w.readWork(settings.Work)
	}
	root, ok := tree.FindUp(dir, "go.mod")
	if !ok {
		return w, nil
	}
	main, err := w.readMain(root)
	if err != nil {
		return nil, err
	}
	w.goLine, w.godebug = main.GoVersion, main.file.Godebug
	return w, nil
}

// InModule reports whether there is a main module.
func (w *Workspace) InModule() bool { return len(w.mains) > 0 }

// GoVersion returns the version that governs the GODEBUG defaults, such as
// "go1.21". It is empty outside any module.
func (w *Workspace) GoVersion() string { return w.goLine }

// Godebug returns the godebug lines of go.work, or else of go.mod.
func (w *Workspace) Godebug() []*modfile.Godebug { return w.godebug }

func (w *Workspace) readWork(name string) error {
	data, err := w.tree.ReadText(name)
	if err != nil {
		return err
	}
	file, err := modfile.ParseWork(name, data, nil)
	if err != nil {
		return err
	}
	w.workFile, w.godebug, w.goLine = name, file.Godebug, "go1.18"
	if file.Go != nil {
		if w.goLine, err = language(name, file.Go.Version); err != nil {
			return err
		}
	}
	dir := filepath.Dir(name)
	for _, use := range file.Use {
		if _, err := w.readMain(join(dir, use.Path)); err != nil {
			return fmt.Errorf("cannot load module %s listed in go.work file: %w", use.Path, err)
		}
	}

	// What go.work replaces, it replaces whatever the modules say.
	overridden := make(map[string]bool)
	for _, r := range file.Replace {
		overridden[r.Old.Path] = true
	}
	for _, main := range w.mains {
		for _, r := range main.file.Replace {
			if overridden[r.Old.Path] {
				delete(w.replace, r.Old)
			} else if to := target(main.dir, r); len(w.mains) > 1 && w.replace[r.Old] != to {
				return fmt.Errorf("conflicting replacements for %v:\n\t%v\n\t%v", r.Old, to, w.replace[r.Old])
			}
		}
	}
	for _, r := range file.Replace {
		w.replace[r.Old] = target(dir, r)
	}
	return nil
}

// readMain adds the module in dir to the main modules.
func (w *Workspace) readMain(dir string) (*local, error) {
	name := filepath.Join(dir, "go.mod")
	data, err := w.tree.ReadText(name)
	if err != nil {
		return nil, err
	}
	file, err := modfile.Parse(name, data, nil)
	if err != nil {
		return nil, err
	}
	if file.Module == nil {
		return nil, fmt.Errorf("%s: missing module declaration", name)
	}
	main := &local{Module{Path: file.Module.Mod.Path}, dir, file}
	if main.GoVersion, err = language(name, goLine(file)); err != nil {
		return nil, err
	}
	if w.main(main.Path) != nil {
		return nil, fmt.Errorf("module %s appears multiple times in workspace", main.Path)
	}
	for _, r := range file.Replace {
		w.replace[r.Old] = target(dir, r)
	}
	for _, x := range file.Exclude {
		w.exclude[x.Mod] = true
	}
	w.mains = append(w.mains, main)
	return main, nil
}

// main returns the main module with the given path, or nil.
func (w *Workspace) main(path string) *local {
	for _, m := range w.mains {
		if m.Path == path {
			return m
		}
	}
	return nil
}

// target returns what a replace line of a file in dir stands for: a module, or
// a directory, which has no version.
func target(dir string, r *modfile.Replace) module.Version {
	if r.New.Version == "" {
		return module.Version{Path: join(dir, r.New.Path)}
	}
	return r.New
}

// actual returns the module or directory that holds the source of m.
func (w *Workspace) actual(m module.Version) module.Version {
	if r, ok := w.replace[m]; ok {
		return r
	}
	if r, ok := w.replace[module.Version{Path: m.Path}]; ok {
		return r
	}
	return m
}

func (w *Workspace) openStore(m module.Version) (Store, error) {
	if w.store != nil {
		return w.store, nil
	}
	if w.settings.OpenStore == nil {
		return nil, fmt.Errorf("module %v is not in the file system; to add it:\n\tgo mod vendor", m)
	}
	var sums []string
	if w.workFile != "" {
		sums = append(sums, w.workFile+".sum")
	}
	for _, main := range w.mains {
		sums = append(sums, filepath.Join(main.dir, "go.sum"))
	}
	store, err := w.settings.OpenStore(sums)
	if err == nil {
		w.store = store
	}
	return store, err
}

func join(dir, name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}

// unstated is the version of a module that does not give one.
const unstated = "1.16"

func goLine(file *modfile.File) string {
	if file.Go == nil {
		return unstated
	}
	return file.Go.Version
}

// Latest returns the language version of the running Go release.
func Latest() string {
	// A development build is "devel go1.27-0123abc Mon Jan 2...".
	release, _, _ := strings.Cut(strings.TrimPrefix(runtime.Version(), "devel "), " ")
	return version.Lang(release)
}

// language turns the version in a go line into a language version. A later
// patch release is no obstacle, since it is the same language.
func language(who, goLine string) (string, error) {
	lang := version.Lang("go" + goLine)
	if version.Compare(lang, Latest()) > 0 {
		return "", fmt.Errorf("%s requires go >= %s (running %s)", who, goLine, runtime.Version())
	}
	return lang, nil
}
