package modules

import (
	"errors"
	"fmt"
	"go/version"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/graftgo/graft/internal/source/srcfs"
)

// A vendorList is a vendor directory and what its modules.txt says.
type vendorList struct {
	dir       string // empty if the workspace is not vendored
	workspace bool   // made by "go work vendor"
	strict    bool   // a package that is not listed does not count

	// Both are nil if there is no modules.txt, as in a directory put together
	// by hand. A replacement of all versions of a module has a key without one.
	modules  map[module.Version]*vendorModule
	packages map[string]*vendorModule // by import path
}

// A vendorModule is one module's entry in modules.txt.
type vendorModule struct {
	module.Version
	replacement module.Version
	goLine      string
	explicit    bool // a main module required it by name
	hasPackages bool
}

// usesVendor reports whether a vendor directory takes the place of the module cache.
// One that is stale counts: resolving an import will report that.
func (w *Workspace) usesVendor() bool {
	vendor, err := w.vendored()
	return err != nil || vendor.dir != ""
}

// vendored returns the vendor directory that takes the place of the module cache.
// If there is none, the result's dir is empty.
func (w *Workspace) vendored() (*vendorList, error) {
	if w.vendor == nil {
		list, err := w.findVendor()
		if err != nil {
			return nil, err
		}
		w.vendor = list
	}
	return w.vendor, nil
}

// findVendor decides whether to use a vendor directory, and reads and checks its list if so.
func (w *Workspace) findVendor() (*vendorList, error) {
	none := new(vendorList)
	if !w.InModule() {
		return none, nil
	}
	dir := filepath.Join(w.root, "vendor")

	// An fs.FS has no cache, so there the directory counts whatever the version.
	automatic := w.settings.Mod == "" && w.tree.IsDir(dir) && (w.vendorsByDefault() || !w.tree.IsOS())
	if !automatic && w.settings.Mod != "vendor" {
		return none, nil
	}
	list, err := readVendor(w.tree, dir)
	if err != nil {
		return nil, err
	}
	if automatic && list.workspace != (w.workFile != "") {
		return none, nil // it serves one module of this workspace, or the reverse
	}
	// Since Go 1.23 the go command finds only the packages that are listed.
	list.strict = w.tree.IsOS() && list.modules != nil && version.Compare(w.goVersion, "go1.23") >= 0
	return list, w.checkVendor(list)
}

// vendorsByDefault reports whether the go line is there and says 1.14 or later.
// Since that release a vendor directory is used unasked, and modules.txt says
// enough to be checked in full.
func (w *Workspace) vendorsByDefault() bool {
	stated := w.workFile != "" || w.mains[0].file.Go != nil
	return stated && version.Compare(w.goVersion, "go1.14") >= 0
}

// readVendor reads modules.txt, in which each module has the form
//
//	# example.com/m v1.2.3 => example.com/fork v1.2.4
//	## explicit; go 1.21
//	example.com/m/pkg
func readVendor(tree srcfs.Tree, dir string) (*vendorList, error) {
	list := &vendorList{dir: dir}
	data, err := tree.ReadText(filepath.Join(dir, "modules.txt"))
	if errors.Is(err, fs.ErrNotExist) {
		return list, nil
	}
	if err != nil {
		return nil, err
	}
	list.modules = make(map[module.Version]*vendorModule)
	list.packages = make(map[string]*vendorModule)
	m := new(vendorModule) // takes the lines before the first heading
	for line := range strings.Lines(string(data)) {
		line = strings.TrimSpace(line)
		if heading, ok := strings.CutPrefix(line, "# "); ok {
			m = list.addModule(heading)
			continue
		}
		if notes, ok := strings.CutPrefix(line, "## "); ok {
			list.annotate(m, notes)
			continue
		}
		if line != "" {
			list.packages[line] = m
			m.hasPackages = true
		}
	}
	return list, nil
}

// addModule reads "path [version] [=> path [version]]".
func (v *vendorList) addModule(heading string) *vendorModule {
	parse := func(text string) module.Version {
		path, version, _ := strings.Cut(strings.TrimSpace(text), " ")
		return module.Version{Path: path, Version: version}
	}
	old, replacement, _ := strings.Cut(heading, " => ")
	key := parse(old)
	if v.modules[key] == nil {
		v.modules[key] = &vendorModule{Version: key, replacement: parse(replacement), goLine: defaultGoLine}
	}
	return v.modules[key]
}

// annotate reads a line such as "explicit; go 1.21".
func (v *vendorList) annotate(m *vendorModule, notes string) {
	for note := range strings.SplitSeq(notes, ";") {
		word, rest, _ := strings.Cut(strings.TrimSpace(note), " ")
		switch word {
		case "go":
			m.goLine = rest
		case "explicit":
			m.explicit = true
		case "workspace":
			v.workspace = true
		}
	}
}

// checkVendor catches a go.mod or go.work that was changed after vendoring, since
// the program would quietly run the old code.
func (w *Workspace) checkVendor(list *vendorList) error {
	if list.modules == nil {
		return nil
	}
	problems := slices.Concat(w.staleRequirements(list), w.staleReplacements(list))
	if len(problems) == 0 {
		return nil
	}
	slices.Sort(problems)
	verb := "mod"
	if w.workFile != "" {
		verb = "work"
	}
	return fmt.Errorf("inconsistent vendoring in %s:\n\t%s\n\tto sync the vendor directory, run: go %s vendor",
		w.root, strings.Join(slices.Compact(problems), "\n\t"), verb)
}

// staleRequirements compares the require lines with the list.
func (w *Workspace) staleRequirements(list *vendorList) (problems []string) {
	vendoredPaths := make(map[string]bool)
	for _, m := range list.modules {
		if m.hasPackages {
			vendoredPaths[m.Path] = true
		}
	}
	required := make(map[module.Version]bool)
	for _, main := range w.mains {
		for _, r := range main.file.Require {
			required[r.Mod] = true

			// An old list has only the modules that supply packages.
			if list.modules[r.Mod] == nil && (w.vendorsByDefault() || vendoredPaths[r.Mod.Path]) {
				problems = append(problems, fmt.Sprintf("%v is required in go.mod, but is not in vendor/modules.txt", r.Mod))
			}
		}
	}
	for key, m := range list.modules {
		if m.explicit && m.hasPackages && !required[key] {
			problems = append(problems, fmt.Sprintf("%v is marked as explicit in vendor/modules.txt, but no go.mod requires it", key))
		}
	}
	return problems
}

// staleReplacements compares the replace lines with the list. Even one for a module
// that supplies no package counts, as its requirements may select other versions.
func (w *Workspace) staleReplacements(list *vendorList) (problems []string) {
	keys := slices.Collect(maps.Keys(list.modules))
	if w.vendorsByDefault() {
		keys = slices.AppendSeq(keys, maps.Keys(w.replace))
		keys = slices.AppendSeq(keys, maps.Keys(w.workReplace))
	}
	describe := func(replacement module.Version) string {
		if replacement.Path == "" {
			return "not replaced"
		}
		return "replaced by " + replacement.String()
	}
	for _, key := range keys {
		var listed module.Version
		if m := list.modules[key]; m != nil {
			listed = m.replacement
		}
		current := w.replacement(key)
		if current != listed {
			problem := fmt.Sprintf("%v is %s, but vendor/modules.txt has it as %s", key, describe(current), describe(listed))
			problems = append(problems, problem)
		}
	}
	return problems
}

// resolve finds a package in the vendor directory.
func (v *vendorList) resolve(tree srcfs.Tree, importPath string) (Location, error) {
	loc := moduleless(importPath, filepath.Join(v.dir, importPath))
	m := v.packages[importPath]
	if !tree.HasGoFiles(loc.Dir) || m == nil && v.strict {
		return Location{}, ErrNotFound
	}
	if m == nil {
		return loc, nil
	}
	lang, err := languageVersion("module "+m.Path, m.goLine)
	loc.Module = Module{
		Path:        m.Path,
		Version:     m.Version.Version,
		GoVersion:   lang,
		Replacement: m.replacement,
	}
	return loc, err
}
