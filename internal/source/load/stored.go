package load

import (
	"path/filepath"
	"slices"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/wire"
	"github.com/graftgo/graft/internal/source/goenv"
	"github.com/graftgo/graft/internal/source/outline"
)

// With a [Store], a package that the root imports is parsed only if the store has no outline
// for its files. Whether its syntax is needed after all shows later, when it is known what
// must be compiled. Then it is parsed, perhaps for the second time.

// A Store keeps what has been worked out from source for later loads. It is safe for
// concurrent use, and may lose anything.
type Store interface {
	Get(object.Key) (data []byte, ok bool)
	Put(key object.Key, data []byte)
}

// maxKeptSource is how many bytes of source keep their syntax once they have an outline.
// Syntax is ten times as large, so for the rest of a large program it is better parsed again.
const maxKeptSource = 8 << 20

// readDependency reads a package that is imported, and all that it imports in turn.
func (l *loader) readDependency(u *unit) error {
	if l.cfg.Store == nil {
		if err := l.readDir(u, false); err != nil {
			return err
		}
		l.readImports(u)
		return nil
	}

	if err := l.identify(u); err != nil {
		return err
	}
	if stored := l.storedOutline(u); stored != nil {
		u.name = stored.Name
		l.size.Add(int64(stored.Size))
		if err := l.readOutlinedImports(u, stored); err != nil {
			return err
		}
		isRenamed := func(imp outline.Import) bool { return l.packageName(imp.Path) != imp.Name }
		if !slices.ContainsFunc(stored.Imports, isRenamed) {
			u.outline = stored
			return nil
		}
		if err := l.needSyntax(u); err != nil {
			return err
		}
	} else {
		if err := l.needSyntax(u); err != nil {
			return err
		}
		l.readImports(u)
	}
	if !l.failed() {
		l.startOutline(u)
	}
	return nil
}

// identify sets u.key. It reads the files, unless they have been published.
func (l *loader) identify(u *unit) (err error) {
	if u.Module.Sum == "" || l.cfg.Modules.Overlay != nil || l.rewrites(u) {
		u.unparsed, err = l.selectFiles(u, false)
		u.unparsed = l.rewrite(u, u.unparsed)
		u.key = u.contentKey(u.unparsed)
		return err
	}

	u.isPublished = true
	// The checksum names the files. Their sizes and times show if someone has edited the module cache.
	d := u.describe().Text(u.Module.Sum).Flag(l.cfg.Assembly)
	for _, tags := range [][]string{l.cfg.Tags, goenv.ToolTags()} {
		d = d.Number(int64(len(tags)))
		for _, tag := range tags {
			d = d.Text(tag)
		}
	}
	entries, err := l.tree.ReadDir(u.Dir)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if !l.isSourceFile(u.Dir, e, false) {
			continue
		}
		info, err := l.tree.Stat(filepath.Join(u.Dir, e.Name()))
		if err != nil {
			return err
		}
		d = d.Text(e.Name()).Number(info.Size()).Number(info.ModTime().UnixNano())
	}
	u.key = d.Sum()
	return nil
}

func (u *unit) describe() object.Description {
	return object.Describe("source").Text(u.ImportPath).Text(u.Dir).Text(u.Module.GoVersion)
}

// contentKey returns the key of a package that has the given Go files, and u's assembly.
func (u *unit) contentKey(files []*source) object.Key {
	d := u.describe().Text("") // in place of a module's checksum
	for _, s := range slices.Concat(files, u.assembly) {
		d = d.Text(s.name).Key(object.KeyOf(s.text))
	}
	return d.Sum()
}

func (l *loader) storedOutline(u *unit) *outline.Outline {
	data, ok := l.cfg.Store.Get(u.key)
	if !ok {
		return nil
	}
	o, ok := wire.Decode(data, outline.Transfer)
	if !ok {
		return nil
	}
	return o
}

// readOutlinedImports is readImports for a package that has not been parsed.
func (l *loader) readOutlinedImports(u *unit, o *outline.Outline) error {
	u.onStack = true
	defer func() { u.onStack = false }()
	for _, imp := range o.Imports {
		if l.ctx.Err() != nil {
			return nil
		}
		importErr := l.addImport(u, imp.Path)
		if importErr == nil {
			continue
		}
		// Only the syntax says where the import is.
		if err := l.needSyntax(u); err != nil {
			return err
		}
		l.errs = append(l.errs, l.importErrors(u.firstImport(imp.Path), importErr)...)
	}
	return nil
}

// packageName returns the name of a package that has been imported.
func (l *loader) packageName(path string) string {
	_, isHost := l.host[path]
	switch {
	case path == "unsafe":
		return path
	case isHost:
		return l.cfg.Host.(separableImporter).PackageName(path)
	case l.units[path] != nil:
		return l.units[path].name
	}
	return ""
}

// outlineSource returns what u's outline is made from. Its imports must have been read.
func (l *loader) outlineSource(u *unit) outline.Source {
	names := make(map[string]string)
	for _, path := range u.importPaths {
		names[path] = l.packageName(path)
	}
	src := outline.Source{
		Path:        u.Path,
		HasAssembly: u.assembly != nil,
		Name:        u.name,
		GoVersion:   u.Module.GoVersion,
		NameOf:      func(path string) string { return names[path] },
	}
	for _, s := range u.files {
		src.Files = append(src.Files, outline.SourceFile{Syntax: s.ast, Lines: s.pos, Text: s.text})
	}
	return src
}

// startOutline makes and stores the outline of u, while the loader goes on to the next package.
func (l *loader) startOutline(u *unit) {
	src := l.outlineSource(u)
	for _, s := range u.files {
		l.keptSource += len(s.text)
	}
	if l.keptSource > maxKeptSource {
		u.dropSyntax()
	}
	// An error in an importer is blamed on a file that imports "C", which only parsing finds.
	isStored := u.cgo == nil

	l.outliners <- struct{}{}
	l.outlining.Go(func() {
		defer func() { <-l.outliners }()
		u.outline = outline.New(src)
		if isStored {
			l.cfg.Store.Put(u.key, wire.Encode(u.outline, outline.Transfer))
		}
	})
}

// dropSyntax lets go of u's syntax. Files that have been published can be read again.
// Any other may be edited meanwhile, so the text that made u's key is kept.
func (u *unit) dropSyntax() {
	u.Files = nil
	if u.isPublished {
		u.files = nil
		u.assembly = nil
	}
	for _, s := range u.files {
		*s = source{name: s.name, text: s.text, pos: s.pos}
	}
}

// needSyntax sees to it that u has been read and parsed. Calls for different units may overlap.
func (l *loader) needSyntax(u *unit) (err error) {
	switch {
	case u.Files != nil:
		return nil
	case u.files != nil:
		l.parse(u.files)
		err = l.ctx.Err()
	case u.unparsed != nil:
		err = l.parsePackage(u, u.unparsed)
		u.unparsed = nil
	default:
		err = l.readDir(u, false)
	}
	if err == nil {
		u.listSyntax()
	}
	return err
}
