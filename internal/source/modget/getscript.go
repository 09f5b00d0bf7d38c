package modget

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/graftgo/graft/internal/source/modfetch"
	"github.com/graftgo/graft/internal/source/script"
	"github.com/graftgo/graft/internal/source/srcfs"
)

// GetScript is [Getter.Get] for the //graft:require lines of the named file.
func (g Getter) GetScript(ctx context.Context, name string, r Request) error {
	defer modfetch.KeepAlive()()
	file, imports, err := readScript(name)
	if err != nil {
		return err
	}
	if len(r.Args) > 0 {
		imports = nil
	}
	e, err := g.scriptEditor(ctx, name, file, r.Args)
	if err != nil {
		return err
	}
	started := maps.Clone(e.roots)
	before, err := e.selected(ctx, r.Args)
	if err != nil {
		return err
	}
	if _, _, err := e.get(ctx, r, imports, before.Versions); err != nil {
		return err
	}

	// A script names only the modules that were asked for. The rest are found when it runs.
	old, versions := make(map[string]string), make(map[string]string)
	for _, line := range file.Lines {
		old[line.Path] = line.Version.Version
	}
	for path, v := range e.roots {
		switch {
		case e.found[path] || old[path] != "" && v != started[path]:
			versions[path] = v
		case old[path] != "":
			versions[path] = old[path] // which may be a query
		}
	}
	edited := file.Edit(versions)
	if !bytes.Equal(edited, file.Text) {
		if err := modfetch.Rewrite(ctx, modfetch.Edit{Name: name, Old: file.Text, New: edited}); err != nil {
			return err
		}
	}
	e.warn(ctx)
	e.report(old, versions)
	return nil
}

func readScript(name string) (file *script.File, imports []string, err error) {
	text, err := srcfs.Tree{}.ReadFile(name, srcfs.MaxText)
	if err != nil {
		return nil, nil, err
	}
	syntax := parseImports(script.Source(text))
	if !syntax.Package.IsValid() {
		return nil, nil, fmt.Errorf("%s is not a Go file: it has no package clause", name)
	}
	file, err = script.Parse(name, text)
	return file, importPaths(syntax), err
}

// scriptEditor returns an editor that requires what a script does, at the versions that it runs with.
func (g Getter) scriptEditor(ctx context.Context, name string, file *script.File, args []string) (*editor, error) {
	abs, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	memo := g.scriptMemo(abs, file.Lines)
	memo.read()
	e, err := g.newEditor(ctx, filepath.Dir(abs), blankFile(), []byte(memo.GoSum))
	if err != nil {
		return nil, err
	}
	// A line that an argument is about to change need not be a good one.
	lines := slices.DeleteFunc(slices.Clone(file.Lines), func(line script.Line) bool { return overrides(args, line.Path) })
	return e, e.requireLines(ctx, lines, memo.Named)
}
